package shell

import (
	"slices"

	"github.com/lockstep/lockstep/internal/filetree"
)

var programFolders = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// NewFiles returns a fresh root with the usual folders, devices and programs.
func NewFiles() *filetree.Files {
	files := filetree.NewFiles(func(folder, name string) bool {
		return programs[name] != nil && (folder == "/bin" || folder == "/usr/bin")
	})
	// An empty disk has room, so none of this fails.
	for _, dir := range slices.Concat(programFolders, []string{"/tmp", "/var/tmp", "/var/log", "/var/run", "/run", "/etc", "/root", "/home", "/mnt", "/dev/shm"}) {
		_, _ = files.MakeFolders(dir)
	}
	for _, dir := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		at, _ := files.Find(dir, false)
		at.Inode.SetPerm(0o777)
	}
	for _, name := range []string{"null", "zero", "random", "urandom", "stdin", "stdout", "stderr"} {
		at, _ := files.Locate("/dev/"+name, false)
		_, _ = at.Create(filetree.DeviceMode, name)
	}
	return files
}

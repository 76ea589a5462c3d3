package host

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// The folders of volumes lie beside those of the processes, whose names have no underscore.
const volumesFolder = "_volumes"

// ownVolume is relative to the simulation's folder.
func ownVolume(process, at string) string {
	sum := sha256.Sum256([]byte(at))
	return filepath.Join(volumesFolder, hostname(process), hex.EncodeToString(sum[:8]))
}

// prepareContainer gives a process an empty folder, and writes its volumes.
func (s *Simulation) prepareContainer(start link.Start) (mounts []conductor.Mount, err error) {
	name := hostname(start.Process)
	if err := errors.Join(os.RemoveAll(filepath.Join(s.dir, name)), os.RemoveAll(filepath.Join(s.dir, volumesFolder, name))); err != nil {
		return nil, err
	}
	folders := []string{start.Container.WorkDir}
	for _, volume := range start.Container.Volumes {
		from, err := s.writeVolume(start.Process, volume)
		if err != nil {
			return nil, fmt.Errorf("the volume at %s of %s: %w", volume.At, start.Process, err)
		}
		mounts = append(mounts, conductor.Mount{At: path.Join("/", volume.At), From: filepath.Join("..", from)})
		folders = append(folders, volume.At)
	}
	// So that they are listed in their parents.
	for _, folder := range folders {
		if err := os.MkdirAll(filepath.Join(s.dir, name, path.Join("/", folder)), 0o700); err != nil {
			return nil, err
		}
	}
	for _, at := range slices.Sorted(maps.Keys(start.Container.Programs)) {
		program := start.Container.Programs[at]
		executable := cmp.Or(s.recipe.Executables[Build{program, start.Version}], s.recipe.Executables[Build{Program: program}])
		mounts = append(mounts, conductor.Mount{At: at, From: executable.Path})
		if err := link.WriteFiles(filepath.Join(s.dir, name), map[string][]byte{at[1:]: nil}); err != nil {
			return nil, err
		}
	}
	return mounts, nil
}

func sharedVolume(number int) string { return filepath.Join(volumesFolder, fmt.Sprint("_", number)) }

// readVolume returns the small files of a shared volume, and a mark for each copy of a program.
func (s *Simulation) readVolume(number int) map[string][]byte {
	const largest = 1 << 20
	files := map[string][]byte{}
	dir := filepath.Join(s.dir, sharedVolume(number))
	// The reader takes the volume for incomplete anyway.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || len(content) <= largest {
			files[name] = content
			return err
		}
		if program := s.programWith(content); program != "" {
			files[name] = []byte(link.ProgramMark + program)
			// It is mounted from now on, and each fork would copy it.
			return os.WriteFile(filepath.Join(dir, name), files[name], 0o600)
		}
		return nil
	})
	return files
}

// programWith returns the first, by name, whose executable has this content, or "".
func (s *Simulation) programWith(content []byte) (program string) {
	for build, executable := range s.recipe.Executables {
		if info, err := os.Stat(executable.Path); err != nil || !executable.InPods || info.Size() != int64(len(content)) {
			continue
		}
		if own, _ := os.ReadFile(executable.Path); bytes.Equal(own, content) && (program == "" || build.Program < program) {
			program = build.Program
		}
	}
	return program
}

// writeVolume returns what to mount, relative to the simulation's folder.
func (s *Simulation) writeVolume(process string, volume link.Volume) (string, error) {
	folder := ownVolume(process, volume.At)
	if volume.Shared != 0 {
		folder = sharedVolume(volume.Shared)
	}
	dir, part := filepath.Join(s.dir, folder), path.Join("/", volume.SubPath)
	if volume.Shared == 0 && part == "/" {
		return folder, project(dir, volume.Files)
	}
	if _, err := os.Stat(dir); err != nil {
		if err := link.WriteFiles(dir, volume.Files); err != nil {
			return "", err
		}
	}
	if _, err := os.Lstat(dir + part); err == nil {
		return folder + part, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return folder + part, root.MkdirAll(part[1:], 0o700)
}

func (s *Simulation) project(update link.Project) error {
	for _, volume := range update.Volumes {
		if err := project(filepath.Join(s.dir, ownVolume(update.Process, volume.At)), volume.Files); err != nil {
			return fmt.Errorf("the volume at %s of %s: %w", volume.At, update.Process, err)
		}
	}
	s.virtual.Nudge(hostname(update.Process))
	return nil
}

// project replaces a folder's files as the kubelet does, since programs watch for just that: each is a link
// through ..data, which is switched to a new folder before the old one is removed.
func project(dir string, files map[string][]byte) error {
	const current, next = "..data", "..data_tmp"
	old, _ := os.Readlink(filepath.Join(dir, current)) // there is none at first
	count, _ := strconv.Atoi(strings.TrimPrefix(old, ".."))
	fresh := fmt.Sprint("..", count+1)
	if err := link.WriteFiles(filepath.Join(dir, fresh), files); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = errors.Join(root.Symlink(fresh, next), root.Rename(next, current))
	wanted, _ := os.ReadDir(filepath.Join(dir, fresh)) // it has just been written
	for _, entry := range wanted {
		if _, missing := root.Lstat(entry.Name()); missing != nil {
			err = errors.Join(err, root.Symlink(path.Join(current, entry.Name()), entry.Name()))
		}
	}
	if old == "" {
		return err
	}
	before, _ := fs.ReadDir(root.FS(), old) // the program may have removed it
	for _, entry := range before {
		if _, dropped := root.Lstat(path.Join(fresh, entry.Name())); dropped != nil {
			err = errors.Join(err, root.RemoveAll(entry.Name()))
		}
	}
	// In order, because a listing's is the file system's own, and watchers would see it.
	for _, entry := range before {
		err = errors.Join(err, root.RemoveAll(path.Join(old, entry.Name())))
	}
	return errors.Join(err, root.RemoveAll(old))
}

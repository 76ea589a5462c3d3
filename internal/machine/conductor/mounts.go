package conductor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Mount shows a process a folder or a file at a path of its own. It is not a sandbox.
type Mount struct {
	// At is clean and absolute.
	At string
	// From is a path of the machine, or one relative to the process's folder. Forks get copies only of
	// what lies in the simulation's folder, and find them only by a relative path.
	From string
}

// machinePaths mean the same to every process.
var machinePaths = []string{os.DevNull, "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc/self/exe"}

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// resolve returns the clean and absolute path that the process means. It follows links itself, because the
// kernel would look for their targets on the machine.
func (p *process) resolve(path string, followsLast bool) string {
	at := "/"
	if !filepath.IsAbs(path) {
		at = p.WorkDir
	}
	for links := 0; path != ""; {
		var name string
		name, path, _ = strings.Cut(path, "/")
		if name == "" || name == "." {
			continue
		}
		parent := at
		if at = filepath.Join(at, name); path == "" && !followsLast || links == maxLinks || slices.Contains(machinePaths, at) {
			continue
		}
		target, err := os.Readlink(p.outside(at))
		if err != nil {
			continue
		}
		if links, at, path = links+1, parent, strings.TrimSuffix(target+"/"+path, "/"); filepath.IsAbs(target) {
			at = "/"
		}
	}
	return at
}

// forKernel turns a resolved path into one for the process's system calls, whose real working directory
// is always its folder.
func (p *process) forKernel(resolved string) string {
	if slices.Contains(machinePaths, resolved) {
		return resolved
	}
	mount, inside := p.mountOf(resolved)
	if mount.From == "/" && p.copies.has(inside) {
		return filepath.Join(p.Copies, inside)
	}
	return filepath.Join(mount.From, inside)
}

func (p *process) mountOf(resolved string) (best Mount, inside string) {
	if p.Alias != nil {
		resolved = p.Alias(resolved)
	}
	best, inside = Mount{From: "."}, resolved
	for _, m := range p.Mounts {
		if rest, ok := under(m.At, resolved); ok && len(m.At) > len(best.At) {
			best, inside = m, rest
		}
	}
	return best, inside
}

// outside is where the conductor finds a resolved path.
func (p *process) outside(resolved string) string { return within(p.Dir, p.forKernel(resolved)) }

// within leaves a path of the machine as it is.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// under takes clean paths.
func under(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return rest, ok && (rest == "" || rest[0] == '/')
}

// folder resolves a path that must be one.
func (p *process) folder(path string) (string, error) {
	resolved := p.resolve(path, true)
	info, err := os.Stat(p.outside(resolved))
	if err == nil && !info.IsDir() {
		err = unix.ENOTDIR
	}
	return resolved, err
}

func (p *process) changeDir(path string) answer {
	dir, err := p.folder(path)
	if path == "" {
		err = unix.ENOENT
	}
	if err != nil {
		return failure(err)
	}
	p.WorkDir = dir
	return answer{}
}

func (p *process) changeDirTo(descriptor uint64) answer {
	path, err := p.openFolder(descriptor)
	if err != nil {
		return failure(err)
	}
	return p.changeDir(path)
}

// openFolder finds the path of a descriptor again, through the mount that is nearest to it. It is empty if none leads there.
func (p *process) openFolder(descriptor uint64) (string, error) {
	opened, err := os.Readlink(p.descriptorPath(descriptor))
	if err != nil {
		return "", unix.EBADF
	}
	mounts := append([]Mount{{At: "/", From: "."}}, p.Mounts...)
	if p.copies != nil {
		mounts = append(mounts, Mount{At: "/", From: p.Copies})
	}
	var nearest, path string
	for _, m := range mounts {
		from, err := filepath.EvalSymlinks(within(p.Dir, m.From))
		rest, inside := under(from, opened)
		if err != nil || !inside || len(from) < len(nearest) {
			continue
		}
		candidate := filepath.Join(m.At, rest)
		// The machine's own folder may have been opened before it was copied.
		if leads, _ := p.mountOf(candidate); leads.From == m.From || p.outside(candidate) == filepath.Join(within(p.Dir, m.From), rest) {
			nearest, path = from, candidate
		}
	}
	return path, nil
}

func (p *process) descriptorPath(descriptor uint64) string {
	return fmt.Sprintf("/proc/%d/fd/%d", p.pid, descriptor)
}

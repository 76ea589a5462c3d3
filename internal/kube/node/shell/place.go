package shell

import (
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// place is where a path leads.
type place struct {
	path       string // without links
	parent     *inode
	inode      *inode // nil if nothing is there
	readOnly   bool
	mounted    bool
	mountPoint bool
}

// These stand for what no disk holds. They are only ever reached read-only.
var (
	programFile = &inode{disk: new(disk), mode: 0o755}
	wayToMount  = &inode{disk: new(disk), mode: folderMode}
)

// find is locate for what must exist.
func (f *Files) find(name string, followLink bool) (place, error) {
	at, err := f.locate(name, followLink)
	if err == nil && at.inode == nil {
		err = syscall.ENOENT
	}
	return at, err
}

// locate follows a path, whose last name need not exist. With an error it returns how far it got.
func (f *Files) locate(name string, followLink bool) (place, error) {
	mounts := f.mountTable()
	trail := []place{place{path: "/", inode: f.root, mountPoint: true}.under(mounts)}
	if len(name) > maxPathBytes {
		return trail[0], syscall.ENAMETOOLONG
	}
	hops := 0
	for rest := components(name); len(rest) > 0; {
		here, next := trail[len(trail)-1], rest[0]
		rest = rest[1:]
		switch {
		case here.inode == nil:
			return here, syscall.ENOENT
		case !here.inode.mode.IsDir():
			return here, syscall.ENOTDIR
		case len(next) > maxNameBytes || len(here.path) > maxPathBytes:
			return here, syscall.ENAMETOOLONG
		case next == ".":
			continue
		case next == "..":
			trail = trail[:max(1, len(trail)-1)]
			continue
		}
		at := f.step(here, next, mounts)
		if at.inode == nil || at.inode.mode != linkMode || len(rest) == 0 && !followLink {
			trail = append(trail, at)
			continue
		}
		rest = append(components(at.inode.target), rest...)
		if hops++; hops > maxLinkHops || len(rest) > maxPathBytes/2 {
			return here, syscall.ELOOP
		}
		if path.IsAbs(at.inode.target) {
			trail = trail[:1]
		}
	}
	return trail[len(trail)-1], nil
}

func (f *Files) step(from place, name string, mounts map[string]mount) place {
	at := place{
		path: strings.TrimSuffix(from.path, "/") + "/" + name, parent: from.inode, inode: from.inode.child(name),
		readOnly: from.readOnly, mounted: from.mounted,
	}.under(mounts)
	if at.inode != nil {
		return at
	}
	if f.hasPrograms && programs[name] != nil && (from.path == "/bin" || from.path == "/usr/bin") {
		at.inode, at.readOnly = programFile, true
	}
	for mountPoint := range mounts {
		if strings.HasPrefix(mountPoint, at.path+"/") {
			at.inode, at.readOnly = wayToMount, true
		}
	}
	return at
}

func (p place) under(mounts map[string]mount) place {
	if m, ok := mounts[p.path]; ok {
		p.inode, p.readOnly, p.mounted, p.mountPoint = m.inode, m.readOnly, true, true
	}
	return p
}

func (p place) create(mode fs.FileMode, target string) (*inode, error) {
	switch {
	case p.inode != nil:
		return nil, syscall.EEXIST
	case p.readOnly:
		return nil, syscall.EROFS
	case len(target) > maxPathBytes:
		return nil, syscall.ENAMETOOLONG
	}
	return p.parent.ensure(path.Base(p.path), mode, strings.Clone(target))
}

func (p place) changeable() error {
	switch {
	case p.mountPoint:
		return syscall.EBUSY
	case p.readOnly:
		return syscall.EROFS
	}
	return nil
}

// remove removes a file or an empty folder.
func (p place) remove() error {
	if err := p.changeable(); err != nil {
		return err
	}
	defer p.parent.lock()()
	if len(p.inode.children) > 0 {
		return syscall.ENOTEMPTY
	}
	p.parent.detach(path.Base(p.path)).unlink()
	return nil
}

func (p place) rename(to place) error {
	for _, end := range []place{p, to} {
		if err := end.changeable(); err != nil {
			return err
		}
	}
	if p.parent.disk != to.parent.disk {
		return syscall.EXDEV
	}
	defer p.parent.lock()()
	switch old := to.parent.children[path.Base(to.path)]; {
	case p.parent.children[path.Base(p.path)] != p.inode || to.parent.removed:
		return syscall.ENOENT
	case old == p.inode:
		return nil
	case p.inode.holds(to.parent):
		return syscall.EINVAL
	case old != nil && old.mode.IsDir() != p.inode.mode.IsDir():
		return syscall.EISDIR
	case old != nil && len(old.children) > 0:
		return syscall.ENOTEMPTY
	}
	to.parent.detach(path.Base(to.path)).unlink()
	to.parent.attach(path.Base(to.path), p.parent.detach(path.Base(p.path)))
	return nil
}

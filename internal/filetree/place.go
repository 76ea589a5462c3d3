package filetree

import (
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// Place is where a path leads.
type Place struct {
	Path       string // without links
	parent     *Inode
	Inode      *Inode // nil if nothing is there
	ReadOnly   bool
	mountPoint bool
}

// These stand for what no disk holds. They are only ever reached read-only.
var (
	ProgramFile = &Inode{disk: new(Disk), Mode: 0o755, perm: 0o755}
	wayToMount  = &Inode{disk: new(Disk), Mode: FolderMode, perm: 0o755}
)

// Find is Locate for what must exist.
func (f *Files) Find(name string, followLink bool) (Place, error) {
	at, err := f.Locate(name, followLink)
	if err == nil && at.Inode == nil {
		err = syscall.ENOENT
	}
	return at, err
}

// Locate follows a path, whose last name need not exist. With an error it returns how far it got.
func (f *Files) Locate(name string, followLink bool) (Place, error) {
	mounts := f.mountTable()
	trail := []Place{Place{Path: "/", Inode: f.root, ReadOnly: f.readOnly, mountPoint: true}.under(mounts)}
	if len(name) > MaxPathBytes {
		return trail[0], syscall.ENAMETOOLONG
	}
	hops := 0
	for rest := components(name); len(rest) > 0; {
		here, next := trail[len(trail)-1], rest[0]
		rest = rest[1:]
		switch {
		case here.Inode == nil:
			return here, syscall.ENOENT
		case !here.Inode.Mode.IsDir():
			return here, syscall.ENOTDIR
		case len(next) > MaxNameBytes || len(here.Path) > MaxPathBytes:
			return here, syscall.ENAMETOOLONG
		case next == ".":
			continue
		case next == "..":
			trail = trail[:max(1, len(trail)-1)]
			continue
		}
		at := f.step(here, next, mounts)
		if at.Inode == nil || at.Inode.Mode != LinkMode || len(rest) == 0 && !followLink {
			trail = append(trail, at)
			continue
		}
		rest = append(components(at.Inode.Target), rest...)
		if hops++; hops > maxLinkHops || len(rest) > MaxPathBytes/2 {
			return here, syscall.ELOOP
		}
		if path.IsAbs(at.Inode.Target) {
			trail = trail[:1]
		}
	}
	return trail[len(trail)-1], nil
}

func (f *Files) step(from Place, name string, mounts map[string]mount) Place {
	at := Place{
		Path: strings.TrimSuffix(from.Path, "/") + "/" + name, parent: from.Inode, Inode: from.Inode.child(name),
		ReadOnly: from.ReadOnly,
	}.under(mounts)
	if at.Inode != nil {
		return at
	}
	if f.isProgram != nil && f.isProgram(from.Path, name) {
		at.Inode, at.ReadOnly = ProgramFile, true
	}
	for mountPoint := range mounts {
		if strings.HasPrefix(mountPoint, at.Path+"/") {
			at.Inode, at.ReadOnly = wayToMount, true
		}
	}
	return at
}

func (p Place) under(mounts map[string]mount) Place {
	if m, ok := mounts[p.Path]; ok {
		p.Inode, p.ReadOnly = m.inode, m.readOnly
		p.mountPoint = true
	}
	return p
}

// IsWayToMount reports whether it is a folder that was made up, within a read-only mount, to lead to another.
func (p Place) IsWayToMount() bool { return p.Inode == wayToMount }

// Folder returns the folder that has it, which is nil for the root.
func (p Place) Folder() *Inode { return p.parent }

// Disk returns the disk that holds what is there, or would hold it.
func (p Place) Disk() *Disk {
	if p.Inode == nil {
		return p.parent.disk
	}
	return p.Inode.disk
}

// Create makes an inode where there is none.
func (p Place) Create(mode fs.FileMode, target string) (*Inode, error) {
	switch {
	case p.Inode != nil:
		return nil, syscall.EEXIST
	case p.ReadOnly:
		return nil, syscall.EROFS
	case len(target) > MaxPathBytes:
		return nil, syscall.ENAMETOOLONG
	}
	return p.parent.ensure(path.Base(p.Path), mode, strings.Clone(target))
}

func (p Place) changeable() error {
	switch {
	case p.mountPoint:
		return syscall.EBUSY
	case p.ReadOnly:
		return syscall.EROFS
	}
	return nil
}

// Remove removes a file or an empty folder.
func (p Place) Remove() error {
	if err := p.changeable(); err != nil {
		return err
	}
	defer p.parent.lock()()
	if len(p.Inode.children) > 0 {
		return syscall.ENOTEMPTY
	}
	p.parent.detach(path.Base(p.Path)).unlink()
	return nil
}

// Rename moves what is there, within one disk.
func (p Place) Rename(to Place) error {
	for _, end := range []Place{p, to} {
		if err := end.changeable(); err != nil {
			return err
		}
	}
	if p.parent.disk != to.parent.disk {
		return syscall.EXDEV
	}
	defer p.parent.lock()()
	switch old := to.parent.children[path.Base(to.Path)]; {
	case p.parent.children[path.Base(p.Path)] != p.Inode || to.parent.removed:
		return syscall.ENOENT
	case old == p.Inode:
		return nil
	case p.Inode.holds(to.parent):
		return syscall.EINVAL
	case old != nil && old.Mode.IsDir() != p.Inode.Mode.IsDir():
		return syscall.EISDIR
	case old != nil && len(old.children) > 0:
		return syscall.ENOTEMPTY
	}
	to.parent.detach(path.Base(to.Path)).unlink()
	to.parent.attach(path.Base(to.Path), p.parent.detach(path.Base(p.Path)))
	return nil
}

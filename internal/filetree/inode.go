package filetree

import (
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"
)

// What one tree may hold.
const (
	maxDiskBytes     = 32 << 20
	inodeBytes       = 1 << 10
	MaxNameBytes     = 255
	MaxPathBytes     = 4 << 10
	maxUnlinkedBytes = 64 << 10
	maxLinkHops      = 40
)

// The modes that inodes are made with.
const (
	FolderMode = fs.ModeDir | 0o755
	FileMode   = fs.FileMode(0o644)
	LinkMode   = fs.ModeSymlink | 0o777
	DeviceMode = fs.ModeDevice | fs.ModeCharDevice | 0o666
)

// Disk is the lock and the space that the inodes of one tree share.
type Disk struct {
	mu      sync.Mutex
	used    int
	inodes  int
	changed chan struct{}
	// incomplete says that something which is not simulated may write to it.
	incomplete bool
	// exceeded, unless nil, is called once more than limit bytes of data are written.
	exceeded func()
	limit    int64
}

// Incomplete reports whether the real disk may have more files.
func (d *Disk) Incomplete() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.incomplete
}

// MarkIncomplete is for a disk that something which is not simulated may write to.
func (d *Disk) MarkIncomplete() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.incomplete = true
}

// Watch calls exceeded, which must not use the disk, if its files ever outgrow the limit.
func (d *Disk) Watch(limit int64, exceeded func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.limit, d.exceeded = limit, exceeded
}

// Inode is a file, folder, link or device.
type Inode struct {
	disk   *Disk
	Number int
	Mode   fs.FileMode // as it was made: see Perm
	Target string      // of a link, or the name of a device

	// The disk's lock guards the rest.
	data     []byte
	children map[string]*Inode
	modified time.Time
	removed  bool
	perm     fs.FileMode
	owner    int64
}

func (d *Disk) newInode(mode fs.FileMode) *Inode {
	d.inodes++
	return &Inode{disk: d, Number: d.inodes, Mode: mode, perm: mode.Perm(), modified: time.Now()}
}

func (d *Disk) reserve(bytes int) error {
	if d.used+bytes > maxDiskBytes {
		return syscall.ENOSPC
	}
	d.used += bytes
	return nil
}

func (d *Disk) notify() {
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

// NextChange lets a follower of files wait without a timer.
func (d *Disk) NextChange() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	return d.changed
}

func (n *Inode) lock() (unlock func()) {
	n.disk.mu.Lock()
	return n.disk.mu.Unlock
}

func (n *Inode) child(name string) *Inode {
	defer n.lock()()
	return n.children[name]
}

func (n *Inode) names() []string {
	defer n.lock()()
	return slices.Collect(maps.Keys(n.children))
}

// ensure returns the child of that name, which it makes if there is none.
func (n *Inode) ensure(name string, mode fs.FileMode, target string) (*Inode, error) {
	defer n.lock()()
	return n.ensureLocked(name, mode, target)
}

func (n *Inode) ensureLocked(name string, mode fs.FileMode, target string) (*Inode, error) {
	switch child := n.children[name]; {
	case child != nil && child.Mode.Type() == mode.Type():
		return child, nil
	case child != nil:
		return nil, syscall.EEXIST
	case n.removed:
		return nil, syscall.ENOENT
	}
	if err := n.disk.reserve(inodeBytes + len(target)); err != nil {
		return nil, err
	}
	child := n.disk.newInode(mode)
	child.Target = target
	n.attach(name, child)
	return child, nil
}

func (n *Inode) attach(name string, child *Inode) {
	if n.children == nil {
		n.children = map[string]*Inode{}
	}
	// The copy keeps a short name from holding on to the long string it was cut from.
	n.children[string([]byte(name))] = child
	n.modified = time.Now()
	n.disk.notify()
}

func (n *Inode) detach(name string) *Inode {
	child := n.children[name]
	delete(n.children, name)
	n.modified = time.Now()
	n.disk.notify()
	return child
}

// release gives back the space of n and all below it.
func (n *Inode) release() {
	if n == nil || n.removed {
		return
	}
	n.removed = true
	n.disk.used -= inodeBytes + len(n.Target) + len(n.data)
	for _, child := range n.children {
		child.release()
	}
}

// unlink keeps only a small file readable through open descriptors, since its space no longer counts.
func (n *Inode) unlink() {
	if n.release(); n != nil && len(n.data) > maxUnlinkedBytes {
		n.data = nil
	}
}

func (n *Inode) holds(other *Inode) bool {
	for _, child := range n.children {
		if child.holds(other) {
			return true
		}
	}
	return n == other
}

// ReadAt returns how many bytes it copied to p.
func (n *Inode) ReadAt(p []byte, offset int) int {
	defer n.lock()()
	return copy(p, n.data[min(offset, len(n.data)):])
}

// Write writes at offset, or at the end if that is negative.
func (n *Inode) Write(p []byte, offset int) error {
	defer n.lock()()
	return n.writeLocked(p, offset)
}

func (n *Inode) writeLocked(p []byte, offset int) error {
	if n.removed {
		return nil
	}
	if offset < 0 {
		offset = len(n.data)
	}
	if growth := offset + len(p) - len(n.data); growth > 0 {
		if err := n.disk.reserve(growth); err != nil {
			return err
		}
		n.data = append(n.data, make([]byte, growth)...)
		if n.disk.exceeded != nil && int64(n.disk.used) > n.disk.limit {
			n.disk.exceeded()
		}
	}
	copy(n.data[offset:], p)
	n.modified = time.Now()
	n.disk.notify()
	return nil
}

// Replace sets the whole content in one step.
func (n *Inode) Replace(data []byte) error {
	defer n.lock()()
	if !n.removed {
		n.disk.used -= len(n.data)
		n.data = nil
	}
	return n.writeLocked(data, 0)
}

// Size is the length of a file.
func (n *Inode) Size() int {
	defer n.lock()()
	return len(n.data)
}

// Perm returns the permission bits.
func (n *Inode) Perm() fs.FileMode {
	defer n.lock()()
	return n.perm
}

// SetPerm is chmod.
func (n *Inode) SetPerm(perm fs.FileMode) {
	defer n.lock()()
	n.perm = perm
}

// Owner returns a user's ID.
func (n *Inode) Owner() int64 {
	defer n.lock()()
	return n.owner
}

// SetOwner is chown.
func (n *Inode) SetOwner(user int64) {
	defer n.lock()()
	n.owner = user
}

// Info describes n under a name.
func (n *Inode) Info(name string) fs.FileInfo {
	defer n.lock()()
	return fileInfo{name: name, size: len(n.data), modified: n.modified, mode: n.Mode.Type() | n.perm}
}

type fileInfo struct {
	name     string
	size     int
	modified time.Time
	mode     fs.FileMode
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return int64(i.size) }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

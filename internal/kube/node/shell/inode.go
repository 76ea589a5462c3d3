package shell

import (
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	folderMode = fs.ModeDir | 0o755
	fileMode   = fs.FileMode(0o644)
	linkMode   = fs.ModeSymlink | 0o777
	deviceMode = fs.ModeDevice | fs.ModeCharDevice | 0o666
)

// disk is the lock and the space that the inodes of one tree share.
type disk struct {
	mu      sync.Mutex
	used    int
	inodes  int
	changed chan struct{}
}

// inode is a file, folder, link or device.
type inode struct {
	disk   *disk
	number int
	mode   fs.FileMode
	target string // of a link, or the name of a device

	// The disk's lock guards the rest.
	data     []byte
	children map[string]*inode
	modified time.Time
	removed  bool
}

func (d *disk) newInode(mode fs.FileMode) *inode {
	d.inodes++
	return &inode{disk: d, number: d.inodes, mode: mode, modified: time.Now()}
}

func (d *disk) reserve(bytes int) error {
	if d.used+bytes > maxDiskBytes {
		return syscall.ENOSPC
	}
	d.used += bytes
	return nil
}

func (d *disk) notify() {
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

// nextChange lets a follower of files wait without a timer.
func (d *disk) nextChange() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	return d.changed
}

func (n *inode) lock() (unlock func()) {
	n.disk.mu.Lock()
	return n.disk.mu.Unlock
}

func (n *inode) child(name string) *inode {
	defer n.lock()()
	return n.children[name]
}

func (n *inode) names() []string {
	defer n.lock()()
	return slices.Collect(maps.Keys(n.children))
}

// ensure returns the child of that name, which it makes if there is none.
func (n *inode) ensure(name string, mode fs.FileMode, target string) (*inode, error) {
	defer n.lock()()
	return n.ensureLocked(name, mode, target)
}

func (n *inode) ensureLocked(name string, mode fs.FileMode, target string) (*inode, error) {
	switch child := n.children[name]; {
	case child != nil && child.mode.Type() == mode.Type():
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
	child.target = target
	n.attach(name, child)
	return child, nil
}

func (n *inode) attach(name string, child *inode) {
	if n.children == nil {
		n.children = map[string]*inode{}
	}
	// The copy keeps a short name from holding on to the long string it was cut from.
	n.children[string([]byte(name))] = child
	n.modified = time.Now()
	n.disk.notify()
}

func (n *inode) detach(name string) *inode {
	child := n.children[name]
	delete(n.children, name)
	n.modified = time.Now()
	n.disk.notify()
	return child
}

// release gives back the space of n and all below it.
func (n *inode) release() {
	if n == nil || n.removed {
		return
	}
	n.removed = true
	n.disk.used -= inodeBytes + len(n.target) + len(n.data)
	for _, child := range n.children {
		child.release()
	}
}

// unlink keeps only a small file readable through open descriptors, since its space no longer counts.
func (n *inode) unlink() {
	if n.release(); n != nil && len(n.data) > maxUnlinkedBytes {
		n.data = nil
	}
}

func (n *inode) holds(other *inode) bool {
	for _, child := range n.children {
		if child.holds(other) {
			return true
		}
	}
	return n == other
}

func (n *inode) readAt(p []byte, offset int) int {
	defer n.lock()()
	return copy(p, n.data[min(offset, len(n.data)):])
}

// write writes at offset, or at the end if that is negative.
func (n *inode) write(p []byte, offset int) error {
	defer n.lock()()
	return n.writeLocked(p, offset)
}

func (n *inode) writeLocked(p []byte, offset int) error {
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
	}
	copy(n.data[offset:], p)
	n.modified = time.Now()
	n.disk.notify()
	return nil
}

// replace sets the whole content in one step.
func (n *inode) replace(data []byte) error {
	defer n.lock()()
	if !n.removed {
		n.disk.used -= len(n.data)
		n.data = nil
	}
	return n.writeLocked(data, 0)
}

func (n *inode) info(name string) fileInfo {
	defer n.lock()()
	return fileInfo{name: name, size: len(n.data), modified: n.modified, inode: n}
}

type fileInfo struct {
	name     string
	size     int
	modified time.Time
	inode    *inode
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return int64(i.size) }
func (i fileInfo) Mode() fs.FileMode  { return i.inode.mode }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.inode.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"strings"
	"syscall"

	"github.com/lockstep/lockstep/internal/filetree"
)

// eachOperand goes on after an operand that fails.
func (c *call) eachOperand(o options, do func(name string) error) error {
	if len(o.operands) == 0 {
		return errOperands
	}
	for _, name := range o.operands {
		c.complain(do(name))
	}
	return nil
}

func touch(c *call, o options) error {
	return c.eachOperand(o, func(name string) error {
		if at, _ := c.locate(name, true); o.has("c") && at.Inode == nil {
			return nil
		}
		file, err := c.openInode(name, updating)
		if err != nil || !file.Mode.IsRegular() {
			return unless(err, syscall.EISDIR)
		}
		return file.Write(nil, 0)
	})
}

func (c *call) create(name string, mode fs.FileMode, target string) error {
	at, err := c.locate(name, false)
	if err != nil {
		return c.fileError("create", name, err)
	}
	_, err = c.createAt(at, name, mode, target)
	return err
}

func mkdir(c *call, o options) error {
	return c.eachOperand(o, func(name string) error {
		if o.has("p") {
			return c.makeFolders(name)
		}
		return c.create(name, filetree.FolderMode, "")
	})
}

func (c *call) makeFolders(name string) error {
	at, err := c.locate(name, true)
	if parent := path.Dir(path.Clean(name)); errors.Is(err, fs.ErrNotExist) && name != "" && parent != name {
		if err := c.makeFolders(parent); err != nil {
			return err
		}
		at, err = c.locate(name, true)
	}
	switch {
	case err != nil:
		return filetree.PathError("create", name, err)
	case at.Inode != nil && at.Inode.Mode.IsDir():
		return nil
	case at.Inode == nil && at.ReadOnly && c.mayHave(at.Path):
		return NotModelled("the folder " + at.Path + ", which the real container may have")
	}
	return c.create(name, filetree.FolderMode, "")
}

func rmdir(c *call, o options) error {
	return c.eachOperand(o, func(name string) error {
		at, err := c.find(name, false)
		if err != nil {
			return err
		}
		if !at.Inode.Mode.IsDir() {
			return filetree.PathError("remove", name, syscall.ENOTDIR)
		}
		return filetree.PathError("remove", name, at.Remove())
	})
}

func rm(c *call, o options) error {
	if o.has("f") && len(o.operands) == 0 {
		return nil
	}
	return c.eachOperand(o, func(name string) error {
		if at, err := c.locate(name, false); o.has("f") && (errors.Is(err, fs.ErrNotExist) || err == nil && at.Inode == nil) {
			return nil
		}
		return c.remove(name, o.has("r", "R"))
	})
}

func (c *call) remove(name string, recursive bool) error {
	at, err := c.find(name, false)
	switch {
	case err != nil:
		return err
	case at.Inode.Mode.IsDir() && !recursive:
		return filetree.PathError("remove", name, syscall.EISDIR)
	}
	if !at.ReadOnly && at.Folder() != nil {
		c.needsPermission(name, at.Folder(), mayWrite)
	}
	for _, child := range c.files().List(at) {
		c.complain(c.remove(path.Join(at.Path, child), true))
	}
	return filetree.PathError("remove", name, at.Remove())
}

// eachTransfer pairs every source with where it goes: the last operand, or into it if that is a folder.
func (c *call) eachTransfer(o options, followLink bool, do func(from, to string) error) error {
	if len(o.operands) < 2 {
		return errOperands
	}
	sources, destination := o.operands[:len(o.operands)-1], o.operands[len(o.operands)-1]
	at, err := c.locate(destination, followLink)
	intoFolder := err == nil && at.Inode != nil && at.Inode.Mode.IsDir()
	for _, source := range sources {
		switch {
		case intoFolder:
			c.complain(do(source, destination+"/"+path.Base(source)))
		case len(sources) > 1 || strings.HasSuffix(destination, "/") && !c.isFolder(source):
			return c.fileError("access", destination, syscall.ENOENT)
		default:
			c.complain(do(source, destination))
		}
	}
	return nil
}

func (c *call) isFolder(name string) bool {
	at, err := c.find(name, true)
	return err == nil && at.Inode.Mode.IsDir()
}

func mv(c *call, o options) error {
	return c.eachTransfer(o, true, func(from, to string) error {
		source, err := c.find(from, false)
		if err != nil {
			return err
		}
		destination, err := c.locate(to, false)
		if err != nil {
			return c.fileError("create", to, err)
		}
		if err := source.Rename(destination); !errors.Is(err, syscall.EXDEV) {
			return filetree.PathError("move", from, err)
		}
		if err := c.copy(from, to, copying{recursive: true}); err != nil {
			return err
		}
		return c.remove(from, true)
	})
}

type copying struct{ recursive, followLinks bool }

func cp(c *call, o options) error {
	recursive := o.has("r", "R", "a")
	how := copying{recursive: recursive, followLinks: !recursive || o.has("L")}
	return c.eachTransfer(o, true, func(from, to string) error { return c.copy(from, to, how) })
}

func (c *call) copy(from, to string, how copying) error {
	source, err := c.find(from, how.followLinks)
	if err != nil {
		return err
	}
	destination, _ := c.locate(to, true)
	switch {
	case destination.Inode == source.Inode || strings.HasPrefix(destination.Path, strings.TrimSuffix(source.Path, "/")+"/"):
		return fmt.Errorf("cannot copy %s into itself", from)
	case source.Inode == filetree.ProgramFile:
		return c.create(to, filetree.LinkMode, source.Path)
	case source.Inode.Mode == filetree.LinkMode:
		return c.create(to, filetree.LinkMode, source.Inode.Target)
	case !source.Inode.Mode.IsDir():
		err := c.copyContent(source.Path, to)
		if made, _ := c.locate(to, true); err == nil && destination.Inode == nil && made.Inode != nil {
			made.Inode.SetPerm(source.Inode.Perm() &^ fs.FileMode(c.umask))
		}
		return err
	case !how.recursive:
		return filetree.PathError("copy", from, syscall.EISDIR)
	case destination.Inode != nil && !destination.Inode.Mode.IsDir():
		return filetree.PathError("copy", to, syscall.ENOTDIR)
	}
	if err := unless(c.create(to, filetree.FolderMode, ""), fs.ErrExist); err != nil {
		return err
	}
	c.needsListing(source.Path)
	for _, child := range c.files().List(source) {
		if err := c.copy(from+"/"+child, to+"/"+child, how); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) copyContent(from, to string) error {
	r, err := c.reader(from)
	if err != nil {
		return err
	}
	w, err := c.writer(to, truncating)
	if err != nil {
		return err
	}
	return copyStream(w, r)
}

func ln(c *call, o options) error {
	if !o.has("s") {
		return NotModelled("hard links")
	}
	if len(o.operands) == 1 {
		o.operands = append(o.operands, ".")
	}
	return c.eachTransfer(o, !o.has("n"), func(target, name string) error {
		if at, err := c.locate(name, false); o.has("f") && err == nil && at.Inode != nil {
			c.complain(c.remove(name, false))
		}
		return c.create(name, filetree.LinkMode, target)
	})
}

func readlink(c *call, o options) error {
	if len(o.operands) != 1 {
		return errNotModelled
	}
	if at, err := c.locate(o.operands[0], true); err == nil && o.has("f") {
		return c.printLines(at.Path)
	}
	if at, err := c.find(o.operands[0], false); err == nil && at.Inode.Mode == filetree.LinkMode {
		return c.printLines(at.Inode.Target)
	}
	return status(1)
}

func mktemp(c *call, o options) error {
	name, mode := "/tmp/tmp.XXXXXX", filetree.FileMode
	if len(o.operands) > 0 {
		name = o.operands[0]
	}
	if o.has("d") {
		mode = filetree.FolderMode
	}
	name = fmt.Sprintf("%s%06x", strings.TrimRight(name, "X"), rand.IntN(1<<24))
	if err := c.create(name, mode, ""); err != nil {
		return err
	}
	return c.printLines(name)
}

package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"strings"
	"syscall"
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
		if at, _ := c.locate(name, true); o.has("c") && at.inode == nil {
			return nil
		}
		file, err := c.openInode(name, updating)
		if err != nil || !file.mode.IsRegular() {
			return unless(err, syscall.EISDIR)
		}
		return file.write(nil, 0)
	})
}

func (c *call) create(name string, mode fs.FileMode, target string) error {
	at, err := c.locate(name, false)
	if err == nil {
		_, err = at.create(mode, target)
	}
	return c.fileError("create", name, err)
}

func mkdir(c *call, o options) error {
	return c.eachOperand(o, func(name string) error {
		if !o.has("p") {
			return c.create(name, folderMode, "")
		}
		depth := work(1 + strings.Count(c.abs(name), "/"))
		if err := c.task.charge(depth * depth * lineWork); err != nil {
			return err
		}
		_, err := c.files().makeFolders(c.abs(name))
		return pathError("create", name, err)
	})
}

func rmdir(c *call, o options) error {
	return c.eachOperand(o, func(name string) error {
		at, err := c.find(name, false)
		if err != nil {
			return err
		}
		if !at.inode.mode.IsDir() {
			return pathError("remove", name, syscall.ENOTDIR)
		}
		return pathError("remove", name, at.remove())
	})
}

func rm(c *call, o options) error {
	if o.has("f") && len(o.operands) == 0 {
		return nil
	}
	return c.eachOperand(o, func(name string) error {
		if at, err := c.locate(name, false); o.has("f") && (errors.Is(err, fs.ErrNotExist) || err == nil && at.inode == nil) {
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
	case at.inode.mode.IsDir() && !recursive:
		return pathError("remove", name, syscall.EISDIR)
	}
	for _, child := range c.files().list(at) {
		c.complain(c.remove(path.Join(at.path, child), true))
	}
	return pathError("remove", name, at.remove())
}

// eachTransfer pairs every source with where it goes: the last operand, or into it if that is a folder.
func (c *call) eachTransfer(o options, followLink bool, do func(from, to string) error) error {
	if len(o.operands) < 2 {
		return errOperands
	}
	sources, destination := o.operands[:len(o.operands)-1], o.operands[len(o.operands)-1]
	at, err := c.locate(destination, followLink)
	intoFolder := err == nil && at.inode != nil && at.inode.mode.IsDir()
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
	return err == nil && at.inode.mode.IsDir()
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
		if err := source.rename(destination); !errors.Is(err, syscall.EXDEV) {
			return pathError("move", from, err)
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
	case destination.inode == source.inode || strings.HasPrefix(destination.path, strings.TrimSuffix(source.path, "/")+"/"):
		return fmt.Errorf("cannot copy %s into itself", from)
	case source.inode == programFile:
		return c.create(to, linkMode, source.path)
	case source.inode.mode == linkMode:
		return c.create(to, linkMode, source.inode.target)
	case !source.inode.mode.IsDir():
		return c.copyContent(source.path, to)
	case !how.recursive:
		return pathError("copy", from, syscall.EISDIR)
	}
	if err := unless(c.create(to, folderMode, ""), fs.ErrExist); err != nil {
		return err
	}
	for _, child := range c.files().list(source) {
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
		return errNotModelled
	}
	if len(o.operands) == 1 {
		o.operands = append(o.operands, ".")
	}
	return c.eachTransfer(o, !o.has("n"), func(target, name string) error {
		if at, err := c.locate(name, false); o.has("f") && err == nil && at.inode != nil {
			c.complain(c.remove(name, false))
		}
		return c.create(name, linkMode, target)
	})
}

func readlink(c *call, o options) error {
	if len(o.operands) != 1 {
		return errNotModelled
	}
	if at, err := c.locate(o.operands[0], true); err == nil && o.has("f") {
		return c.printLines(at.path)
	}
	if at, err := c.find(o.operands[0], false); err == nil && at.inode.mode == linkMode {
		return c.printLines(at.inode.target)
	}
	return status(1)
}

func mktemp(c *call, o options) error {
	name, mode := "/tmp/tmp.XXXXXX", fileMode
	if len(o.operands) > 0 {
		name = o.operands[0]
	}
	if o.has("d") {
		mode = folderMode
	}
	name = fmt.Sprintf("%s%06x", strings.TrimRight(name, "X"), rand.IntN(1<<24))
	if err := c.create(name, mode, ""); err != nil {
		return err
	}
	return c.printLines(name)
}

package shell

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/lockstep/lockstep/internal/filetree"
)

const (
	mayRead  fs.FileMode = 4
	mayWrite fs.FileMode = 2
)

// user gives up if only the image knows.
func (c *call) user() int64 {
	if c.container().User == UnknownUser {
		c.giveUp("the image's user")
	}
	return c.container().User
}

// needsPermission gives up where a group would decide, or the owner of a folder in the image. Neither is modelled.
// An image's own user is taken to have what its scripts need.
func (c *call) needsPermission(name string, file *filetree.Inode, wanted fs.FileMode) {
	user := c.container().User
	if file.Owner() == user {
		wanted <<= 6
	}
	if user > 0 && file.Perm()&wanted == 0 {
		c.giveUp(fmt.Sprintf("whether user %d may use %s", user, name))
	}
}

func (c *call) createAt(at filetree.Place, name string, mode fs.FileMode, target string) (*filetree.Inode, error) {
	if name[len(name)-1] == '/' && !mode.IsDir() {
		return nil, filetree.PathError("create", name, syscall.EISDIR)
	}
	if at.Inode == nil && !at.ReadOnly {
		c.needsPermission(name, at.Folder(), mayWrite)
	}
	file, err := at.Create(mode, target)
	if err != nil {
		return nil, c.fileError("create", name, err)
	}
	file.SetOwner(c.container().User)
	if mode.IsDir() {
		file.SetPerm(0o777 &^ fs.FileMode(c.umask))
	} else if mode.IsRegular() {
		file.SetPerm(0o666 &^ fs.FileMode(c.umask))
	}
	return file, nil
}

var symbolicMode = regexp.MustCompile(`^([ugoa]*)([-+=])([rwxX]*)$`)

// changedMode applies an argument of chmod.
func (c *call) changedMode(change string, file *filetree.Inode) (fs.FileMode, error) {
	if number, err := strconv.ParseUint(change, 8, 12); err == nil {
		return fs.FileMode(number).Perm(), nil
	}
	perm := file.Perm()
	for clause := range strings.SplitSeq(change, ",") {
		match := symbolicMode.FindStringSubmatch(clause)
		if match == nil {
			return 0, NotModelled("the mode " + change)
		}
		var who, what fs.FileMode
		for _, letter := range match[1] {
			who |= map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777}[letter]
		}
		if who == 0 {
			who = 0o777 &^ fs.FileMode(c.umask)
		}
		for _, letter := range match[3] {
			if letter != 'X' || file.Mode.IsDir() || perm&0o111 != 0 {
				what |= map[rune]fs.FileMode{'r': 0o444, 'w': 0o222, 'x': 0o111, 'X': 0o111}[letter]
			}
		}
		switch match[2] {
		case "+":
			perm |= who & what
		case "-":
			perm &^= who & what
		default:
			perm = perm&^who | who&what
		}
	}
	return perm, nil
}

func chmod(c *call, o options) error {
	return c.changeEach(o, func(change string, file *filetree.Inode) error {
		perm, err := c.changedMode(change, file)
		if err == nil {
			file.SetPerm(perm)
		}
		return err
	})
}

// chown is also chgrp. It forgets groups.
func chown(c *call, o options) error {
	return c.changeEach(o, func(change string, file *filetree.Inode) error {
		name, _, _ := strings.Cut(strings.Replace(change, "root", "0", 1), ":")
		owner, err := strconv.ParseInt(name, 10, 64)
		switch {
		case c.name() == "chgrp" || name == "":
			return nil
		case err != nil:
			return NotModelled("the user " + name)
		case c.container().User > 0 && owner != file.Owner():
			return syscall.EPERM
		}
		file.SetOwner(owner)
		return nil
	})
}

// changeEach applies the first operand to the others.
func (c *call) changeEach(o options, change func(how string, file *filetree.Inode) error) error {
	if len(o.operands) < 2 {
		return errOperands
	}
	var visit func(name string, followLink bool) error
	visit = func(name string, followLink bool) error {
		at, err := c.find(name, followLink)
		switch {
		case err != nil || at.Inode.Mode == filetree.LinkMode:
			return err
		case at.ReadOnly:
			return filetree.PathError("change", name, syscall.EROFS)
		case c.container().User > 0 && at.Inode.Owner() != c.container().User:
			return NotModelled("who owns " + name)
		}
		if o.has("R") {
			for _, child := range c.files().List(at) {
				c.complain(visit(at.Path+"/"+child, false))
			}
		}
		return change(o.operands[0], at.Inode)
	}
	return c.eachOperand(options{operands: o.operands[1:]}, func(name string) error { return visit(name, true) })
}

func id(c *call, o options) error {
	number := c.user()
	if o.has("g") {
		number = c.container().Group
	}
	switch {
	case len(o.operands) > 0 || number == UnknownUser || o.has("n") && number != 0:
		return errNotModelled
	case o.has("n"):
		return c.printLines("root")
	case o.has("u", "g"):
		return c.printLines(strconv.FormatInt(number, 10))
	}
	if err := c.printsRoughly("the user's name and groups"); err != nil {
		return err
	}
	return c.printLines(fmt.Sprintf("uid=%d", number))
}

func whoami(c *call, _ options) error {
	if c.user() != 0 {
		return NotModelled("the user's name")
	}
	return c.printLines("root")
}

package shell

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/filetree"
)

func ls(c *call, o options) error {
	slices.Sort(o.operands)
	if o.has("l", "i") || len(o.operands) > 1 && !o.has("d") && slices.ContainsFunc(o.operands, c.isFolder) {
		if err := c.printsRoughly("the layout of ls"); err != nil {
			return err
		}
	}
	if !c.busyBox() {
		c.failure = statusUsage
	}
	if len(o.operands) == 0 {
		o.operands = []string{"."}
	}
	return c.eachOperand(o, func(name string) error {
		at, err := c.find(name, !o.has("l", "d") || strings.HasSuffix(name, "/"))
		if err != nil {
			return err
		}
		if !at.Inode.Mode.IsDir() || o.has("d") {
			return c.printLines(describeFile(name, at.Inode, o))
		}
		c.needsListing(at.Path)
		var lines []string
		if len(o.operands) > 1 {
			lines = append(lines, name+":")
		}
		if o.has("l") {
			lines = append(lines, "total 0")
		}
		names := c.files().List(at)
		if o.has("a") {
			names = append([]string{".", ".."}, names...)
		}
		for _, child := range names {
			if entry, err := c.find(at.Path+"/"+child, false); err == nil && (child[0] != '.' || o.has("a", "A")) {
				lines = append(lines, describeFile(child, entry.Inode, o))
			}
		}
		return c.printLines(lines...)
	})
}

func describeFile(name string, file *filetree.Inode, o options) string {
	if o.has("l") {
		info := file.Info(name)
		mode := strings.NewReplacer("Dc", "c", "L", "l").Replace(info.Mode().String())
		name = fmt.Sprintf("%s 1 root root %d %s %s", mode, info.Size(), info.ModTime().UTC().Format("Jan _2 15:04"), name)
		if file.Mode == filetree.LinkMode {
			name += " -> " + file.Target
		}
	}
	if o.has("i") {
		name = strconv.Itoa(file.Number) + " " + name
	}
	return name
}

// search is what find looks for.
type search struct {
	tests              []func(name string, at filetree.Place) bool
	minDepth, maxDepth int
}

func parseSearch(args []string) (search, error) {
	s := search{maxDepth: filetree.MaxPathBytes}
	if len(args) > 0 && args[len(args)-1] == "-print" {
		args = args[:len(args)-1]
	}
	for pair := range slices.Chunk(args, 2) {
		option, value := pair[0], pair[len(pair)-1]
		depth, err := strconv.Atoi(value)
		switch {
		case len(pair) == 2 && option == "-name":
			s.tests = append(s.tests, func(name string, _ filetree.Place) bool {
				matches, _ := path.Match(value, path.Base(name))
				return matches
			})
		case option == "-type" && (value == "f" || value == "d" || value == "l"):
			isWanted := fileTests["-"+strings.Replace(value, "l", "L", 1)]
			s.tests = append(s.tests, func(_ string, at filetree.Place) bool { return isWanted(at) })
		case option == "-maxdepth" && err == nil:
			s.maxDepth = depth
		case option == "-mindepth" && err == nil:
			s.minDepth = depth
		default:
			return s, NotModelled("the flag " + option + " of find")
		}
	}
	return s, nil
}

func find(c *call) error {
	roots, rest := c.args[1:], []string(nil)
	if at := slices.IndexFunc(roots, func(arg string) bool { return strings.IndexAny(arg, "-!(") == 0 }); at >= 0 {
		roots, rest = roots[:at], roots[at:]
	}
	s, err := parseSearch(rest)
	if err != nil {
		return err
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	return c.eachOperand(options{operands: roots}, func(root string) error { return s.walk(c, root, 0) })
}

func (s search) walk(c *call, name string, depth int) error {
	at, err := c.find(name, false)
	if err != nil {
		return err
	}
	if at.Inode.Mode.IsDir() {
		c.needsListing(at.Path)
	}
	if depth >= s.minDepth && !slices.ContainsFunc(s.tests, func(holds func(string, filetree.Place) bool) bool { return !holds(name, at) }) {
		err = c.printLines(name)
	}
	for _, child := range c.files().List(at) {
		if err == nil && depth < s.maxDepth {
			err = s.walk(c, strings.TrimSuffix(name, "/")+"/"+child, depth+1)
		}
	}
	return err
}

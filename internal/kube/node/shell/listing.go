package shell

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

func ls(c *call, o options) error {
	if len(o.operands) == 0 {
		o.operands = []string{"."}
	}
	return c.eachOperand(o, func(name string) error {
		at, err := c.find(name, !o.has("l", "d") || strings.HasSuffix(name, "/"))
		if err != nil {
			return err
		}
		if !at.inode.mode.IsDir() || o.has("d") {
			return c.printLines(describeFile(name, at.inode, o))
		}
		var lines []string
		if len(o.operands) > 1 {
			lines = append(lines, name+":")
		}
		if o.has("l") {
			lines = append(lines, "total 0")
		}
		names := c.files().list(at)
		if o.has("a") {
			names = append([]string{".", ".."}, names...)
		}
		for _, child := range names {
			if entry, err := c.find(at.path+"/"+child, false); err == nil && (child[0] != '.' || o.has("a", "A")) {
				lines = append(lines, describeFile(child, entry.inode, o))
			}
		}
		return c.printLines(lines...)
	})
}

func describeFile(name string, file *inode, o options) string {
	if o.has("l") {
		info := file.info(name)
		mode := strings.NewReplacer("Dc", "c", "L", "l").Replace(file.mode.String())
		name = fmt.Sprintf("%s 1 root root %d %s %s", mode, info.size, info.modified.UTC().Format("Jan _2 15:04"), name)
		if file.mode == linkMode {
			name += " -> " + file.target
		}
	}
	if o.has("i") {
		name = strconv.Itoa(file.number) + " " + name
	}
	return name
}

// search is what find looks for.
type search struct {
	tests              []func(name string, at place) bool
	minDepth, maxDepth int
}

func parseSearch(args []string) (search, error) {
	s := search{maxDepth: maxPathBytes}
	if len(args) > 0 && args[len(args)-1] == "-print" {
		args = args[:len(args)-1]
	}
	for pair := range slices.Chunk(args, 2) {
		option, value := pair[0], pair[len(pair)-1]
		depth, err := strconv.Atoi(value)
		switch {
		case len(pair) == 2 && option == "-name":
			s.tests = append(s.tests, func(name string, _ place) bool {
				matches, _ := path.Match(value, path.Base(name))
				return matches
			})
		case option == "-type" && (value == "f" || value == "d" || value == "l"):
			isWanted := fileTests["-"+strings.Replace(value, "l", "L", 1)]
			s.tests = append(s.tests, func(_ string, at place) bool { return isWanted(at) })
		case option == "-maxdepth" && err == nil:
			s.maxDepth = depth
		case option == "-mindepth" && err == nil:
			s.minDepth = depth
		default:
			return s, errNotModelled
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
	if depth >= s.minDepth && !slices.ContainsFunc(s.tests, func(holds func(string, place) bool) bool { return !holds(name, at) }) {
		err = c.printLines(name)
	}
	for _, child := range c.files().list(at) {
		if err == nil && depth < s.maxDepth {
			err = s.walk(c, strings.TrimSuffix(name, "/")+"/"+child, depth+1)
		}
	}
	return err
}

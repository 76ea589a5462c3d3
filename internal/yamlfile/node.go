package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a YAML value with its aliases and merge keys expanded.
type node struct {
	line    int
	scalar  *yaml.Node
	isMap   bool
	entries []entry
	items   []*node
	// index has the place of each entry, in a map that is too large to search.
	index map[string]int
	// afterBang says that a lone ! stood before the scalar, which the parser drops.
	afterBang bool
}

type entry struct {
	key   *yaml.Node
	value *node
}

func (n *node) isList() bool { return n.scalar == nil && !n.isMap }

func (n *node) isNull() bool { return n.scalar != nil && n.scalar.ShortTag() == "!!null" }

func (n *node) entry(key string) *entry {
	i, found := n.index[key]
	if n.index == nil {
		i = slices.IndexFunc(n.entries, func(e entry) bool { return e.key.Value == key })
		found = i >= 0
	}
	if !found {
		return nil
	}
	return &n.entries[i]
}

// isBlank says that nothing at all was written, not even null.
func (n *node) isBlank() bool { return n.isNull() && n.scalar.Value == "" }

// describe names the value in a message.
func (n *node) describe() string {
	switch {
	case n.isMap:
		return "a map"
	case n.isList():
		return "a list"
	case n.isNull():
		return "empty"
	default:
		return fmt.Sprintf("%.60q", n.scalar.Value)
	}
}

// expander turns parsed YAML into nodes, within the limits on one file.
type expander struct {
	file         string
	bangs        map[position]bool
	values, size int
	// aliasLine is that of the outermost alias being expanded, which is the one to blame for a limit.
	aliasLine int
	exhausted bool
	errs      Errors
}

func (x *expander) fail(line int, format string, args ...any) {
	if len(x.errs) < maxErrors {
		x.errs = append(x.errs, Error{File: x.file, Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

func (x *expander) withinLimits(parsed *yaml.Node, depth int) bool {
	if x.exhausted {
		return false
	}
	x.values++
	x.size += len(parsed.Value)
	line := parsed.Line
	if x.aliasLine > 0 {
		line = x.aliasLine
	}
	switch {
	case depth > MaxDepth:
		x.fail(line, "values are nested deeper than the limit of %d, or an alias contains itself", MaxDepth)
	case x.values > MaxValues:
		x.fail(line, "with its aliases expanded, the file has more than the limit of %d values", MaxValues)
	case x.size > MaxExpandedSize:
		x.fail(line, "with its aliases expanded, the file is larger than the limit of %d MiB", MaxExpandedSize>>20)
	default:
		return true
	}
	x.exhausted = true
	return false
}

func (x *expander) expand(parsed *yaml.Node, depth int) *node {
	expanded := &node{line: parsed.Line}
	if !x.withinLimits(parsed, depth) {
		return expanded
	}
	switch parsed.Kind {
	case yaml.AliasNode:
		if x.aliasLine == 0 {
			x.aliasLine = parsed.Line
			defer func() { x.aliasLine = 0 }()
		}
		expanded = x.expand(parsed.Alias, depth)
		expanded.line = parsed.Line
	case yaml.MappingNode:
		expanded.isMap = true
		expanded.entries = x.expandMap(parsed, depth)
		if len(expanded.entries) > 16 {
			expanded.index = make(map[string]int, len(expanded.entries))
			for i, e := range expanded.entries {
				expanded.index[e.key.Value] = i
			}
		}
	case yaml.SequenceNode:
		for _, item := range parsed.Content {
			expanded.items = append(expanded.items, x.expand(item, depth+1))
		}
	default:
		expanded.scalar, expanded.afterBang = parsed, x.bangs[position{parsed.Line, parsed.Column}]
	}
	return expanded
}

func (x *expander) expandMap(parsed *yaml.Node, depth int) []entry {
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(parsed.Content, 2) {
		key, value := x.expand(pair[0], depth+1), x.expand(pair[1], depth+1)
		switch {
		case x.exhausted:
			return nil
		case key.scalar == nil:
			x.fail(key.line, "a key must be plain text, not %s; if this is a template, render it first", key.describe())
		case key.scalar.ShortTag() == "!!merge":
			merged = append(merged, x.mergedEntries(value)...)
		case parsed.Style == yaml.FlowStyle && key.scalar.Style == 0 && value.isBlank() && strings.Contains(key.scalar.Value, ":"):
			// The rest of it may be a Secret's value.
			name, _, _ := strings.Cut(key.scalar.Value, ":")
			x.fail(key.line, "put a space after the colon of %.60q; without one, YAML reads the value as a part of the key", name)
		case lines[key.scalar.Value] > 0:
			x.fail(key.line, "duplicate key %q; the first is on line %d", key.scalar.Value, lines[key.scalar.Value])
		default:
			lines[key.scalar.Value] = key.line
			own = append(own, entry{key.scalar, value})
		}
	}
	// A map's own keys win over merged ones, and an earlier merge over a later.
	for _, e := range merged {
		if lines[e.key.Value] == 0 {
			lines[e.key.Value] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}

func (x *expander) mergedEntries(value *node) []entry {
	sources := []*node{value}
	if value.isList() {
		sources = value.items
	}
	var entries []entry
	for _, source := range sources {
		if !source.isMap {
			x.fail(source.line, "<< merges maps, but this is %s", source.describe())
		}
		entries = append(entries, source.entries...)
	}
	return entries
}

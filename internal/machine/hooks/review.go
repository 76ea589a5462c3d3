package hooks

import (
	"context"
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reviewed has a line for each release of Go in which the hooks were read, and one for each form that a
// hooked declaration has in them. An anchor can still match in a function that now works in another way.
//
//go:embed reviewed.txt
var reviewed string

// declaration is a function or type of the standard library that has a hook in it.
type declaration struct {
	file, name string
	// first and last are its lines, counted from 1.
	first, last int
	// digest changes with its code, but not with its comments or layout.
	digest string
}

// entry is its line in reviewed.txt.
func (d declaration) entry() string { return d.file + " " + d.name + " " + d.digest }

func (d declaration) isReviewed() bool { return strings.Contains(reviewed, "\n"+d.entry()+"\n") }

// hookedDeclarations returns those of a Go whose anchors all match, in the order of files and lines.
func hookedDeclarations(goroot, arch string) ([]declaration, error) {
	var found []declaration
	byFile := hooksByFile(arch)
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		source, err := os.ReadFile(filepath.Join(goroot, "src", name))
		if err != nil {
			return nil, err
		}
		inFile, err := declarationsAround(name, source, byFile[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		found = append(found, inFile...)
	}
	return found, nil
}

func declarationsAround(file string, source []byte, hooks []hook) ([]declaration, error) {
	lines := strings.Split(string(source), "\n")
	var anchors []int
	for _, h := range hooks {
		i, err := findAnchor(lines, h.anchor)
		if err != nil {
			return nil, err
		}
		anchors = append(anchors, i+1)
	}
	positions := token.NewFileSet()
	// A newer Go may use syntax that Lockstep's own parser does not know. A declaration misread for that has an unknown digest.
	parsed, _ := parser.ParseFile(positions, file, source, parser.SkipObjectResolution|parser.AllErrors)
	var found []declaration
	for _, node := range parsed.Decls {
		start := positions.PositionFor(node.Pos(), false)
		end := positions.PositionFor(node.End(), false)
		outside := slices.DeleteFunc(slices.Clone(anchors), func(line int) bool { return start.Line <= line && line <= end.Line })
		if len(outside) < len(anchors) {
			found = append(found, declaration{file, nameOf(node), start.Line, end.Line, digest(tokens(source[start.Offset:end.Offset])...)})
		}
		anchors = outside
	}
	if len(anchors) > 0 {
		return nil, fmt.Errorf("the anchor at line %d is in no declaration", anchors[0])
	}
	return found, nil
}

func nameOf(node ast.Decl) string {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv == nil {
			return node.Name.Name
		}
		return strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*") + "." + node.Name.Name
	case *ast.GenDecl:
		if spec, isType := node.Specs[0].(*ast.TypeSpec); isType {
			return spec.Name.Name
		}
	}
	return "variables"
}

func tokens(code []byte) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	var words []string
	for {
		_, kind, literal := s.Scan()
		if kind == token.EOF {
			return words
		}
		words = append(words, kind.String(), literal)
	}
}

// checkReviewed accepts any Go, of whichever version, whose hooked declarations are all known.
func checkReviewed(goroot, arch string) error {
	declarations, err := hookedDeclarations(goroot, arch)
	if err != nil {
		return err
	}
	var changed []string
	for _, d := range declarations {
		if !d.isReviewed() {
			changed = append(changed, d.name+" in "+d.file)
		}
	}
	if len(changed) > 0 {
		return fmt.Errorf("it has changed code that they go into: %s", strings.Join(changed, ", "))
	}
	return nil
}

// wayOut ends the message about a Go that the hooks do not fit. It offers the last reviewed release of each series.
func wayOut() string {
	last := map[string]string{}
	for _, word := range strings.Fields(reviewed) {
		if series := version.Lang(word); series != "" && version.Compare(word, last[series]) > 0 {
			last[series] = word
		}
	}
	return "Upgrade Lockstep, or use a Go that it knows: set GOTOOLCHAIN=" + strings.Join(slices.Sorted(maps.Values(last)), " or GOTOOLCHAIN=")
}

// NotReviewed marks a hunk of the [Diff].
const NotReviewed = "NOT REVIEWED"

// Diff returns all that the hooks change in the Go that the go command selects, as a unified diff. Each hunk is
// a whole declaration, and says so if it has not been reviewed in this form.
func Diff(ctx context.Context, arch string) (string, error) {
	installed, err := findGo(ctx)
	if err != nil {
		return "", err
	}
	files, err := hookedFiles(installed.Root, arch)
	if err != nil {
		return "", err
	}
	declarations, err := hookedDeclarations(installed.Root, arch)
	if err != nil {
		return "", err
	}
	var changed, added strings.Builder
	byFile := hooksByFile(arch)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hooked := slices.Collect(strings.Lines(files[name]))
		if byFile[name] == nil {
			fmt.Fprintf(&added, "--- /dev/null\n+++ b/src/%s\n@@ -0,0 +1,%d @@\n+%s", name, len(hooked), strings.Join(hooked, "+"))
			continue
		}
		source, err := os.ReadFile(filepath.Join(installed.Root, "src", name))
		if err != nil {
			return "", err
		}
		original := slices.Collect(strings.Lines(string(source)))
		fmt.Fprintf(&changed, "--- a/src/%s\n+++ b/src/%[1]s\n", name)
		if i, _ := findAnchor(original, packageClause); original[i] != hooked[i] { // hookedFiles found it
			changed.WriteString(hunk(original, hooked, i+1, i+1, "imports"))
		}
		for _, d := range declarations {
			title := d.name
			if !d.isReviewed() {
				title += " " + NotReviewed
			}
			if d.file == name {
				changed.WriteString(hunk(original, hooked, d.first, d.last, title))
			}
		}
	}
	return changed.String() + added.String(), nil
}

// hunk compares line by line, since hooks keep every line's number.
func hunk(original, hooked []string, first, last int, title string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "@@ -%d,%d +%[1]d,%[2]d @@ %s\n", first, last-first+1, title)
	for i := first - 1; i < last; i++ {
		if original[i] == hooked[i] {
			text.WriteString(" " + original[i])
		} else {
			text.WriteString("-" + original[i] + "+" + hooked[i])
		}
	}
	return text.String()
}

// Accept returns the content of reviewed.txt with the Go that the go command selects added to it.
func Accept(ctx context.Context, content string) (string, error) {
	installed, err := findGo(ctx)
	if err != nil {
		return "", err
	}
	lines := strings.Split(strings.TrimSpace(content), "\n")
	lines = append(lines, installed.Version)
	for _, arch := range []string{"amd64", "arm64"} {
		declarations, err := hookedDeclarations(installed.Root, arch)
		if err != nil {
			return "", err
		}
		for _, d := range declarations {
			lines = append(lines, d.entry())
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n") + "\n", nil
}

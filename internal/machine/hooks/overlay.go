package hooks

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// added holds the files that the standard library gains. Those in _std keep their path below it.
//
//go:embed all:_std guest/*.go
var added embed.FS

const (
	guestImport   = "internal/guest"
	packageClause = "package "
)

// overlay maps paths below GOROOT/src to their hooked content.
type overlay map[string]string

func hooksByFile(arch string) map[string][]hook {
	byFile := map[string][]hook{}
	for _, h := range allHooks {
		name := strings.ReplaceAll(h.file, "ARCH", arch)
		byFile[name] = append(byFile[name], h)
	}
	return byFile
}

// hookedFiles applies the hooks to copies of the files in goroot.
func hookedFiles(goroot, arch string) (overlay, error) {
	byFile := hooksByFile(arch)
	files := overlay{}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		source, err := os.ReadFile(filepath.Join(goroot, "src", name))
		if err != nil {
			return nil, err
		}
		if files[name], err = insert(string(source), byFile[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, files.addNewFiles()
}

// insert puts each hook on the line of its anchor, so that stack traces keep their line numbers.
func insert(source string, hooks []hook) (string, error) {
	original := strings.Split(source, "\n")
	lines := strings.Split(source, "\n")
	if slices.ContainsFunc(hooks, func(h hook) bool { return strings.Contains(h.code, "guest.") }) {
		hooks = append([]hook{{anchor: packageClause, where: after, code: `import "` + guestImport + `"`}}, hooks...)
	}
	for _, h := range hooks {
		i, err := findAnchor(original, h.anchor)
		if err != nil {
			return "", err
		}
		code, _, _ := strings.Cut(lines[i], " //")
		switch {
		case h.where == before:
			lines[i] = h.code + "; " + code
		case strings.HasSuffix(code, "{"):
			lines[i] = code + " " + h.code + ";"
		default:
			lines[i] = code + "; " + h.code
		}
	}
	return strings.Join(lines, "\n"), nil
}

func findAnchor(lines []string, anchor string) (int, error) {
	var matches []int
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimLeft(line, "\t"), anchor) {
			matches = append(matches, i)
		}
	}
	if len(matches) != 1 {
		return 0, fmt.Errorf("%d lines begin with %q, and exactly one must", len(matches), anchor)
	}
	return matches[0], nil
}

func (o overlay) addNewFiles() error {
	return fs.WalkDir(added, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		target, inStd := strings.CutPrefix(name, "_std/")
		if !inStd {
			target = path.Join(guestImport, path.Base(name))
		}
		content, err := added.ReadFile(name)
		o[target] = string(content)
		return err
	})
}

package build

import (
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lockstep/lockstep"
)

const directorPackage = "internal/play/director/main"

// Director returns the director, built from the sources that are embedded in Lockstep.
func (b *Builder) Director(ctx context.Context) (Program, error) {
	program, err := b.fromSources(ctx, "director", lockstep.Sources(), directorPackage)
	return program, explain(ctx, "the director", err)
}

func (b *Builder) fromSources(ctx context.Context, name string, sources fs.FS, pkg string) (Program, error) {
	files, err := neededFiles(sources, pkg)
	if err != nil {
		return Program{}, err
	}
	if files["go.mod"], files["go.sum"], err = withPinnedVersions(files["go.mod"], files["go.sum"]); err != nil {
		return Program{}, err
	}
	parts := []string{name, b.toolchain.Fingerprint}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, name, string(files[name]))
	}
	r := record{Name: name, Source: "Lockstep's sources"}
	return b.once(ctx, keyOf(parts...), r, firstBuildTime, func(work string) (compilation, error) {
		c := compilation{dir: filepath.Join(work, "source"), work: work, pkg: "./" + pkg, mod: "readonly"}
		for name, content := range files {
			file := filepath.Join(c.dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644)); err != nil {
				return c, err
			}
		}
		return c, nil
	})
}

// withPinnedVersions takes each library in the control plane's version, so that the two share their compiled packages.
func withPinnedVersions(mod, sum []byte) (pinnedMod, pinnedSum []byte, err error) {
	own, err := modfile.Parse("go.mod", mod, nil)
	if err != nil {
		return nil, nil, err
	}
	pinText, err := pins.ReadFile("pins/default.mod")
	if err != nil {
		return nil, nil, err
	}
	pin, err := modfile.Parse("default.mod", pinText, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, pinned := range pin.Require {
		if slices.ContainsFunc(own.Require, func(r *modfile.Require) bool { return r.Mod.Path == pinned.Mod.Path && r.Mod != pinned.Mod }) {
			mod = fmt.Appendf(mod, "replace %[1]s => %[1]s %[2]s\n", pinned.Mod.Path, pinned.Mod.Version)
		}
	}
	sums, err := pinnedSums()
	return mod, append(sum, sums...), err
}

// neededFiles returns, by path, the files of a module that go into one of its packages. A change to any
// other file, such as a test or a scenario, should not cost a build.
func neededFiles(sources fs.FS, pkg string) (map[string][]byte, error) {
	c := &collector{sources: sources, files: map[string][]byte{}, visited: map[string]bool{}}
	if err := errors.Join(c.addTree("go.mod"), c.addTree("go.sum")); err != nil {
		return nil, err
	}
	c.module = modfile.ModulePath(c.files["go.mod"])
	return c.files, c.addPackage(pkg)
}

type collector struct {
	sources fs.FS
	module  string
	files   map[string][]byte
	visited map[string]bool
}

func (c *collector) addPackage(dir string) error {
	if c.visited[dir] {
		return nil
	}
	c.visited[dir] = true
	entries, err := fs.ReadDir(c.sources, dir)
	if err != nil {
		return fmt.Errorf("package %s is not among the embedded sources: %w", dir, err)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch extension := path.Ext(name); {
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
		case extension == ".go":
			err = c.addGoFile(name)
		case extension == ".s" || extension == ".h":
			err = c.addTree(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var embedDirective = regexp.MustCompile(`(?m)^[ \t]*//go:embed (.*)$`)

func (c *collector) addGoFile(name string) error {
	if err := c.addTree(name); err != nil {
		return err
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), name, c.files[name], parser.ImportsOnly)
	if err != nil {
		return err
	}
	for _, spec := range parsed.Imports {
		if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), c.module+"/"); ours {
			if err := c.addPackage(dir); err != nil {
				return err
			}
		}
	}
	for _, directive := range embedDirective.FindAllSubmatch(c.files[name], -1) {
		for _, pattern := range strings.Fields(string(directive[1])) {
			matches, err := fs.Glob(c.sources, path.Join(path.Dir(name), strings.TrimPrefix(pattern, "all:")))
			for _, match := range matches {
				err = errors.Join(err, c.addTree(match))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// addTree adds a file, or all the files below a folder.
func (c *collector) addTree(root string) error {
	return fs.WalkDir(c.sources, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			c.files[name], err = fs.ReadFile(c.sources, name)
		}
		return err
	})
}

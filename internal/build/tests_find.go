package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/gotest"
)

// Tests are what go test would make of some patterns.
type Tests struct {
	// Packages have tests, or fail without any.
	Packages []TestPackage
	// Untested are the other packages, and Profile is their part of the coverage profile.
	Untested []UntestedPackage
	Profile  []byte
}

// TestPackage is a package to give a verdict on.
type TestPackage struct {
	ImportPath, Dir, Module string
	// Argument names it to FindTests, in the same folder.
	Argument string

	compilation compilation
	// dependency says that it is not in the user's own modules.
	dependency bool
	// problem is already known to keep it from being built.
	problem error
}

// listedPackage is what `go list` says.
type listedPackage struct {
	ImportPath, Dir                                              string
	Standard                                                     bool
	GoFiles, InvalidGoFiles, TestGoFiles, XTestGoFiles, CgoFiles []string
	// Match has the patterns that it matches.
	Match  []string
	Module struct {
		Path, Version string
		Main          bool
	}
	Error *struct{ Err string }
}

func (p listedPackage) testFiles() []string { return slices.Concat(p.TestGoFiles, p.XTestGoFiles) }

func (p listedPackage) files() []string {
	return slices.Concat(p.GoFiles, p.CgoFiles, p.InvalidGoFiles, p.testFiles())
}

// FindTests reads patterns as go test does. A pattern may also be MODULE@VERSION/PATH, which needs
// no module around the flags' folder. Packages without tests are compiled and vetted at once.
func (b *Builder) FindTests(ctx context.Context, flags gotest.Flags, patterns []string) (found Tests, err error) {
	if b.noToolchain != nil {
		return found, b.noToolchain
	}
	searches, err := searchesFor(flags.Dir, patterns)
	if err != nil {
		return found, err
	}
	for _, s := range searches {
		s.compilation = compilation{dir: flags.Dir, tags: flags.Tags, test: &flags}
		if err := b.find(ctx, s, &found); err != nil {
			return Tests{}, explain(ctx, "the tests of "+strings.Join(s.patterns, " "), err)
		}
	}
	if len(found.Packages) == 0 {
		return Tests{}, badinput.Errorf("%s matches no package that has tests", strings.Join(patterns, " "))
	}
	return found, nil
}

// search is for the patterns that one go command can answer.
type search struct {
	// target is zero for the module around the user's folder.
	target   module.Version
	patterns []string

	compilation compilation
}

func searchesFor(dir string, patterns []string) ([]search, error) {
	var searches []search
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "-") || isFile(filepath.Join(dir, pattern)) || isFile(pattern) && filepath.IsAbs(pattern) {
			return nil, badinput.Errorf("%s: it is not a Go package", pattern)
		}
		var target module.Version
		if modulePath, rest, versioned := strings.Cut(pattern, "@"); versioned && !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, ".") {
			version, inner, _ := strings.Cut(rest, "/")
			target = module.Version{Path: modulePath, Version: version}
			if err := module.Check(target.Path, target.Version); err != nil {
				return nil, badinput.Errorf("%s: write MODULE@VERSION/PATH, as in sigs.k8s.io/jobset@v0.11.1/test/integration/controller: %w", pattern, err)
			}
			pattern = path.Join(modulePath, inner)
		}
		if len(searches) == 0 || searches[len(searches)-1].target != target {
			searches = append(searches, search{target: target})
		}
		last := &searches[len(searches)-1]
		last.patterns = append(last.patterns, pattern)
	}
	return searches, nil
}

func (b *Builder) find(ctx context.Context, s search, found *Tests) (err error) {
	if s.target.Path != "" {
		s.compilation.mod = "mod"
		if s.compilation.dir, err = b.moduleAround(ctx, s.target); err != nil {
			return err
		}
	}
	name := strings.Join(s.patterns, " ")
	return b.inWorkDir(ctx, keyOf("list", s.compilation.dir, name), name, func(work string) error {
		s.compilation.work = work
		task := b.progress.newTestTask("the packages without tests", name)
		defer task.finish()
		listed, withoutCgo, err := b.matches(ctx, s, task)
		if err != nil {
			return err
		}
		var untested []untestedCandidate
		for _, p := range listed {
			if slices.ContainsFunc(found.Packages, func(other TestPackage) bool { return other.Dir == p.Dir }) {
				continue
			}
			one := TestPackage{
				ImportPath: p.ImportPath, Dir: p.Dir, Module: p.Module.Path, Argument: p.argument(s.compilation.dir, s.target),
				compilation: s.compilation, dependency: !p.Module.Main,
			}
			one.compilation.pkg = p.ImportPath
			built := withoutCgo[p.ImportPath]
			if len(p.testFiles()) == 0 {
				untested = append(untested, untestedCandidate{one, !slices.Equal(p.files(), built.files())})
				continue
			}
			if lost := slices.DeleteFunc(p.testFiles(), func(file string) bool { return slices.Contains(built.testFiles(), file) }); len(lost) > 0 {
				one.problem = badinput.Errorf("go test builds %s only with cgo, which cannot run in virtual time. "+
					"Set CGO_ENABLED=0 to leave them out, as go test then does too", strings.Join(lost, ", "))
			}
			found.Packages = append(found.Packages, one)
		}
		return b.checkUntested(ctx, s, untested, task, found)
	})
}

// matches returns the packages as the user's go test sees them and, by import path, as they are without cgo.
func (b *Builder) matches(ctx context.Context, s search, task *task) (listed []listedPackage, withoutCgo map[string]listedPackage, err error) {
	args := append([]string{"-find"}, s.patterns...)
	if listed, err = b.list(ctx, s.compilation, task, false, args...); err != nil {
		return nil, nil, err
	}
	withoutCgo = map[string]listedPackage{}
	for _, p := range listed {
		withoutCgo[p.ImportPath] = p
	}
	if s.compilation.test.Cgo {
		if listed, err = b.list(ctx, s.compilation, task, true, args...); err != nil {
			return nil, nil, err
		}
	}
	matched := map[string]bool{}
	for _, p := range listed {
		// With files, the mistake is in them, and is that package's failure.
		if p.Error != nil && len(p.files()) == 0 {
			return nil, nil, badinput.Errorf("%s", p.Error.Err)
		}
		for _, pattern := range p.Match {
			matched[path.Clean(pattern)] = true
		}
	}
	for _, pattern := range s.patterns {
		if strings.Contains(pattern, "...") && !matched[path.Clean(pattern)] {
			b.progress.printf("warning: %s matches no package", pattern)
		}
	}
	return listed, withoutCgo, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (p listedPackage) argument(dir string, target module.Version) string {
	if target.Path != "" {
		return target.String() + strings.TrimPrefix(p.ImportPath, target.Path)
	}
	if relative, err := filepath.Rel(dir, p.Dir); err == nil && p.Module.Main && filepath.IsLocal(relative) {
		return strings.TrimSuffix("./"+relative, "/.")
	}
	return p.ImportPath
}

// moduleAround returns the folder of a module that only requires the target.
func (b *Builder) moduleAround(ctx context.Context, target module.Version) (string, error) {
	files, pinned, err := findPin(target, "")
	if err != nil {
		return "", err
	}
	key := keyOf("around", target.String(), string(files.mod))
	unlock, err := b.lock(ctx, key, target.String())
	if err != nil {
		return "", err
	}
	defer unlock()
	work := b.cache.path(workFolder, key)
	dir, draft := filepath.Join(work, "module"), filepath.Join(work, "draft")
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := emptyDir(draft); err != nil {
		return "", err
	}
	if !pinned {
		if files, err = b.deriveFiles(ctx, draft, target); err != nil {
			return "", err
		}
	}
	if err := files.write(draft); err != nil {
		return "", err
	}
	return dir, os.Rename(draft, dir)
}

func cgoSetting(enabled bool) string {
	if enabled {
		return "CGO_ENABLED=1"
	}
	return "CGO_ENABLED=0"
}

// list runs `go list`, which tells the task of its downloads.
func (b *Builder) list(ctx context.Context, c compilation, task *task, cgo bool, args ...string) (listed []listedPackage, err error) {
	const fields = "ImportPath,Dir,Standard,GoFiles,InvalidGoFiles,TestGoFiles,XTestGoFiles,CgoFiles,Match,Module,Error"
	args = slices.Concat([]string{"list", "-e", "-json=" + fields, "-tags=" + strings.Join(c.tags, ",")}, c.flags(), args)
	var listing, complaints bytes.Buffer
	cmd := b.toolchain.Go(ctx, c.dir, args...)
	cmd.Stdout = &listing
	cmd.Stderr = io.MultiWriter(&complaints, task)
	if err := c.run(cmd, cgoSetting(cgo)); err != nil {
		return nil, badinput.Errorf("go list failed (%w): %s", err, strings.TrimSpace(complaints.String()))
	}
	for packages := json.NewDecoder(&listing); packages.More(); {
		var p listedPackage
		if err := packages.Decode(&p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		listed = append(listed, p)
	}
	return listed, nil
}

package build

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
)

// TestProgram is the test binary of a package.
type TestProgram struct {
	Program
	// Imports has all the packages in it, and Cgo those among them that it has without their C code.
	Imports, Cgo []string
	// SourceDirs has the folder of each package, by the name that -trimpath gives it.
	SourceDirs map[string]string
}

// TestFailure is the error of a package that fails under go test before any test runs: it does not compile,
// or vet objects. It holds what the go command said.
type TestFailure string

func (f TestFailure) Error() string { return "the compiler or vet rejects it:\n" + string(f) }

// BuildTest returns the test binary of a package. It changes no file of the user's.
func (b *Builder) BuildTest(ctx context.Context, p TestPackage) (TestProgram, error) {
	program, err := b.buildTest(ctx, p)
	return program, explain(ctx, "the tests of "+p.ImportPath, err)
}

// ForDebugger returns the package with what a debugger needs in its binary.
func (p TestPackage) ForDebugger() TestPackage {
	p.compilation.debug = true
	return p
}

func (b *Builder) buildTest(ctx context.Context, p TestPackage) (built TestProgram, err error) {
	if p.problem != nil {
		return built, p.problem
	}
	c := p.compilation
	r := record{Name: path.Base(p.ImportPath) + ".test", Source: p.Dir}
	slot := keyOf("test", b.toolchain.Fingerprint, c.dir, c.settings())
	unlock, err := b.lock(ctx, slot, r.Name)
	if err != nil {
		return built, err
	}
	defer unlock()
	c.work = b.cache.path(workFolder, slot)
	task := b.progress.newTestTask(r.Name, r.Source)
	// With cgo on, the list shows the packages that have C code.
	listed, err := b.list(ctx, c, task, true, "-deps", "-test", c.pkg)
	hasOwnModFile := c.mod != "" || slices.ContainsFunc(c.test.Load, func(flag string) bool { return strings.HasPrefix(flag, "-modfile=") })
	if p.dependency && !hasOwnModFile && (err != nil || slices.ContainsFunc(listed, listedPackage.lacksModule)) {
		// A module's go.mod and go.sum need not cover the tests of its dependencies.
		if c, err = c.withOwnModFile(); err == nil {
			listed, err = b.list(ctx, c, task, true, "-deps", "-test", c.pkg)
		}
	}
	if err != nil {
		return built, err
	}
	built.SourceDirs = map[string]string{}
	for _, dependency := range listed {
		built.add(dependency)
	}
	if built.Program, err = b.compileAgain(ctx, c, r, task); err != nil {
		return TestProgram{}, err
	}
	return built, nil
}

func (b *Builder) compileTest(ctx context.Context, c compilation, task *task) error {
	args := []string{"-c", "-o", c.output(), c.pkg}
	if b.traceGoTest(ctx, c, false, task, io.Discard, args...) == nil {
		return nil
	}
	err := b.whyGoTestFails(ctx, c, false, args...)
	if failure, failed := errors.AsType[TestFailure](err); failed {
		if needsC := b.cgoCulprit(ctx, c, string(failure)); needsC != "" {
			return cgoError(needsC, "leave it out with -tags, or run this package with go test", string(failure))
		}
	}
	return err
}

// goTest vets as well as compiles, unless the user's flags say otherwise.
func (b *Builder) goTest(ctx context.Context, c compilation, args ...string) *exec.Cmd {
	return b.toolchain.Test(ctx, c.dir, c.tags, slices.Concat(c.flags(), c.debugFlags(""), c.test.Build, args)...)
}

// traceGoTest has the task follow the commands that go test runs.
func (b *Builder) traceGoTest(ctx context.Context, c compilation, cgo bool, task *task, stdout io.Writer, args ...string) error {
	cmd := b.goTest(ctx, c, append([]string{"-x"}, args...)...)
	cmd.Stdout = stdout
	cmd.Stderr = task
	return c.run(cmd, cgoSetting(cgo))
}

// whyGoTestFails runs it again, since complaints cannot be told from the commands in a trace. All that did
// compile is in Go's cache by now.
func (b *Builder) whyGoTestFails(ctx context.Context, c compilation, cgo bool, args ...string) error {
	var said strings.Builder
	cmd := b.goTest(ctx, c, args...)
	cmd.Stderr = &said
	err := c.run(cmd, cgoSetting(cgo))
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return err
	}
	lines := slices.Collect(strings.Lines(said.String()))
	complaints := strings.TrimSpace(strings.Join(lines[:min(len(lines), keptLines)], ""))
	switch exit.ExitCode() {
	case 1:
		return TestFailure(complaints)
	case 2:
		return badinput.Errorf("go test refuses its flags: %s", complaints)
	}
	return err
}

func (p listedPackage) lacksModule() bool {
	return p.Error != nil && (strings.Contains(p.Error.Err, "missing go.sum entry") || strings.Contains(p.Error.Err, "no required module provides"))
}

// withOwnModFile lets the go command add to a copy of go.mod and go.sum.
func (c compilation) withOwnModFile() (compilation, error) {
	root := findAbove(c.dir, "go.mod")
	mod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return c, err
	}
	sum, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	c.mod, c.modFile = "mod", filepath.Join(c.work, "go.mod")
	return c, moduleFiles{mod, sum}.write(c.work)
}

func (t *TestProgram) add(p listedPackage) {
	importPath, _, _ := strings.Cut(p.ImportPath, " [") // as compiled for the test
	t.Imports = append(t.Imports, importPath)
	if len(p.CgoFiles) > 0 && !p.Standard && !slices.Contains(t.Cgo, importPath) {
		t.Cgo = append(t.Cgo, importPath)
	}
	if p.Module.Version != "" {
		importPath = p.Module.Path + "@" + p.Module.Version + strings.TrimPrefix(importPath, p.Module.Path)
	}
	t.SourceDirs[importPath] = p.Dir
}

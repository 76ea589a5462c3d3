package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// compilation is one run of `go build`.
type compilation struct {
	// dir is where the go command runs, and work is where it may write.
	dir, work string
	pkg       string
	tags      []string
	ldflags   string
	// mod is the go command's -mod flag for a module of Lockstep's making. It is empty for a user's folder,
	// whose vendor folder and workspace decide.
	mod string
	// modFile, unless empty, stands in for the go.mod of a user's folder.
	modFile string
	// test, unless nil, asks for the package's test binary.
	test *gotest.Flags
	// cover counts the statements that run: those of the module covered or, if that is empty, of the main ones.
	cover   bool
	covered string
	// debug keeps what a debugger needs.
	debug bool
}

// debugFlags leave out DWARF unless it is needed. That shortens the link, and stack traces do without. The
// program's own packages are then not optimized, which changes no run: only goroutines and channels take time.
func (c compilation) debugFlags(ldflags string) []string {
	if !c.debug {
		return []string{"-ldflags=-w " + ldflags}
	}
	flags := []string{"-ldflags=" + ldflags, "-gcflags=all=-dwarf=true"}
	if own := cmp.Or(c.covered, modulePathAt(c.dir)); own != "" {
		flags = append(flags, "-gcflags="+own+"/...=-N -l")
	}
	return flags
}

func compilationOf(source reconcilers.Source) (compilation, error) {
	ldflags, err := source.LinkerFlags()
	pkg := source.Package
	if pkg == "" {
		pkg = "."
	}
	return compilation{pkg: pkg, tags: source.Tags, ldflags: ldflags}, err
}

func (c compilation) output() string { return filepath.Join(c.work, executableFile) }

// settings lists what decides the executable, besides the source and the toolchain.
func (c compilation) settings() string {
	parts := slices.Concat([]string{c.pkg, c.ldflags}, c.tags, c.coverFlags())
	if c.debug {
		parts = append(parts, "debug")
	}
	return keyOf(parts...)
}

func (c compilation) coverFlags() []string {
	switch {
	case !c.cover:
		return nil
	case c.covered == "":
		return []string{"-cover"}
	}
	return []string{"-cover", "-coverpkg=" + c.covered + "/...," + c.pkg}
}

// flags decide how the go command finds modules.
func (c compilation) flags() []string {
	switch {
	case c.modFile != "":
		return []string{"-mod=" + c.mod, "-modfile=" + c.modFile}
	case c.mod != "":
		return []string{"-mod=" + c.mod}
	case c.test != nil:
		return c.test.Load
	}
	return nil
}

func (c compilation) run(cmd *exec.Cmd, env ...string) error {
	// A go command that is killed leaves its temporary files, so they go where the next build removes them.
	temporary := filepath.Join(c.work, "tmp")
	if err := emptyDir(temporary); err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	workspace := "off"
	if c.mod == "" {
		workspace = os.Getenv("GOWORK")
	}
	if c.test != nil {
		// What counts of GOFLAGS is on the command line. Were the variable empty, go env -w would have its say again.
		goflags := " "
		for _, flag := range c.test.Foreign {
			goflags += "'" + flag + "' "
		}
		env = append(env, "GOFLAGS="+goflags)
	}
	cmd.Env = slices.Concat(cmd.Environ(), []string{"GOTMPDIR=" + temporary, "GOWORK=" + workspace}, env)
	return runGuarded(cmd)
}

// compile builds c.output() and returns its fingerprint.
func (b *Builder) compile(ctx context.Context, c compilation, task *task) (fingerprint string, err error) {
	if c.test != nil {
		if err := b.compileTest(ctx, c, task); err != nil {
			return "", err
		}
		return fingerprintOf(b.toolchain.Fingerprint, c.output())
	}
	args := append(slices.Concat(c.flags(), c.coverFlags(), c.debugFlags(c.ldflags)), "-v", "-buildvcs=false", "-o", c.output(), c.pkg)
	cmd := b.toolchain.Build(ctx, c.dir, c.tags, args...)
	cmd.Stdout, cmd.Stderr = task, task
	if err := c.run(cmd); err != nil {
		complaints := strings.Join(task.complaints, "\n")
		if needsC := b.cgoCulprit(ctx, c, complaints); needsC != "" {
			return "", cgoError(needsC, "leave it out with source.tags, or build the program yourself and name it as source.executable, with --clock real", complaints)
		}
		return "", fmt.Errorf("go build failed (%w):\n%s", err, complaints)
	}
	if isArchive(c.output()) {
		return "", badinput.Errorf("%s is not a main package; set source.package, such as ./cmd", c.pkg)
	}
	return fingerprintOf(b.toolchain.Fingerprint, c.output())
}

func cgoError(pkg, advice, complaints string) error {
	return badinput.Errorf("package %s needs cgo, which the virtual clock cannot run: %s\n%s", pkg, advice, complaints)
}

func fingerprintOf(toolchain, executable string) (string, error) {
	digest, err := digestFile(executable)
	return keyOf(toolchain, digest), err
}

// cgoCulprit returns a package that uses cgo and that the go command complained of, or "". Without cgo the
// compiler speaks only of missing files and names.
func (b *Builder) cgoCulprit(ctx context.Context, c compilation, complaints string) string {
	const format = `{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{"\t"}}{{.Name}}{{"\t"}}{{.Dir}}{{end}}`
	args := slices.Concat([]string{"list", "-e", "-deps", "-test=" + strconv.FormatBool(c.test != nil), "-tags=" + strings.Join(c.tags, ","), "-f", format}, c.flags(), []string{c.pkg})
	cmd := b.toolchain.Go(ctx, c.dir, args...)
	var listing bytes.Buffer
	cmd.Stdout = &listing
	if c.run(cmd, "CGO_ENABLED=1") != nil {
		return ""
	}
	for line := range strings.Lines(listing.String()) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		if len(fields) < 3 {
			continue
		}
		importPath, name, dir := fields[0], fields[1], fields[2]
		importPath, _, _ = strings.Cut(importPath, " [") // as compiled for a test
		for _, sign := range []string{"# " + importPath + "\n", "# " + importPath + " [", "undefined: " + name + ".", "exclude all Go files in " + dir + "\n"} {
			if strings.Contains(complaints+"\n", sign) {
				return importPath
			}
		}
	}
	return ""
}

// isArchive recognizes what `go build -o` writes, without complaint, for a package that is not main.
func isArchive(path string) bool {
	const magic = "!<arch>\n"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

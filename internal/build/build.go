// Package build compiles the programs that Lockstep runs, with the runtime hooks, and keeps them in a cache.
//
// Any number of goroutines and processes may share a cache. A build that is interrupted loses only the
// packages that were being compiled: the rest are in Go's own build cache.
package build

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"sync"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/machine/hooks"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// Options configure a [Builder].
type Options struct {
	// CacheDir defaults to $LOCKSTEP_CACHE, or else to lockstep in the user's cache folder.
	CacheDir string
	// Progress, unless nil, gets a line now and then while something is being compiled.
	Progress io.Writer
}

// Program is an executable that is ready to run.
type Program struct {
	Path string
	// Fingerprint identifies the executable by content. It does not depend on where it was built.
	Fingerprint string
	// Hooked says that it was built with the runtime hooks, and so can run under the virtual clock.
	Hooked bool
	// Manifests are the objects that its Controller names: those of kustomize, then helm, crds, webhooks and manifests.
	Manifests []json.RawMessage
}

// Builder builds programs. It is safe for concurrent use.
type Builder struct {
	cache    cache
	bundle   *bundle
	progress *progress
	// With a bundle there may be no toolchain, for the reason in noToolchain. See needGo.
	toolchain   *hooks.Toolchain
	noToolchain error

	aheadMutex sync.Mutex
	builtAhead map[string]bool
}

// New prepares the cache and the runtime hooks for the go command in PATH. The programs of a release archive
// need no go command.
func New(ctx context.Context, options Options) (_ *Builder, err error) {
	b := &Builder{progress: newProgress(options.Progress, clock.RealClock{}), builtAhead: map[string]bool{}}
	if b.cache, err = findCache(options.CacheDir); err != nil {
		return nil, err
	}
	if err := b.cache.create(); err != nil {
		return nil, err
	}
	if b.bundle, err = findBundle(); err != nil {
		return nil, err
	}
	if b.toolchain, b.noToolchain = hooks.Prepare(ctx, b.cache.dir); b.noToolchain != nil && b.bundle == nil {
		return nil, b.noToolchain
	}
	return b, nil
}

// needGo comes before any use of the toolchain.
func (b *Builder) needGo(source string) error {
	if b.noToolchain != nil {
		return fmt.Errorf("%s is not among the programs in %s: %w", source, b.bundle.dir, b.noToolchain)
	}
	return nil
}

// CacheDir returns the absolute path of the cache.
func (b *Builder) CacheDir() string { return b.cache.dir }

// Build returns the program of a Controller, and compiles it if need be. PatchFile, unless empty, is a
// unified diff that is applied to a copy of the source.
func (b *Builder) Build(ctx context.Context, controller reconcilers.Controller, patchFile string) (Program, error) {
	program, err := b.build(ctx, controller, patchFile, Plain)
	return program, explain(ctx, controller.Name, err)
}

// Purpose is what a program is built for.
type Purpose int

const (
	// Plain is a program as runs usually have it.
	Plain Purpose = iota
	// Coverage counts which statements of its own module run.
	Coverage
	// Debugging keeps what a debugger needs.
	Debugging
)

// BuildFor is Build for a purpose.
func (b *Builder) BuildFor(ctx context.Context, purpose Purpose, controller reconcilers.Controller, patchFile string) (Program, error) {
	program, err := b.build(ctx, controller, patchFile, purpose)
	return program, explain(ctx, controller.Name, err)
}

func (b *Builder) build(ctx context.Context, controller reconcilers.Controller, patchFile string, purpose Purpose) (Program, error) {
	if len(controller.Images) > 0 {
		return Program{}, badinput.Errorf("it has a program for each of its images; name one of them as source.package instead")
	}
	c, patch, err := inputsOf(controller, patchFile)
	if err != nil {
		return Program{}, err
	}
	c.cover, c.debug = purpose == Coverage, purpose == Debugging
	switch {
	case controller.Source.Module != "":
		return b.fromModule(ctx, controller, c, patch)
	case controller.Source.Dir != "":
		return b.fromDir(ctx, controller, c, patch)
	case patch != nil:
		return Program{}, badinput.Errorf("%s cannot be applied: an executable has no source", patchFile)
	default:
		return b.fromExecutable(ctx, controller)
	}
}

func inputsOf(controller reconcilers.Controller, patchFile string) (compilation, *patch, error) {
	if err := controller.Validate(); err != nil {
		return compilation{}, nil, badinput.Mark(err)
	}
	patch, err := readPatch(patchFile)
	if err != nil {
		return compilation{}, nil, err
	}
	c, err := compilationOf(controller.Source)
	return c, patch, err
}

func (b *Builder) fromExecutable(ctx context.Context, controller reconcilers.Controller) (Program, error) {
	path, err := exec.LookPath(controller.Source.Executable)
	if err != nil {
		return Program{}, badinput.Mark(err)
	}
	var program Program
	if program.Path, err = filepath.Abs(path); err != nil {
		return Program{}, err
	}
	if program.Fingerprint, err = digestFile(path); err != nil {
		return Program{}, err
	}
	program.Manifests, err = readManifests(controller, ".", b.helm(ctx))
	return program, err
}

// explain names the program in an error, and says what becomes of a build that was cut short.
func explain(ctx context.Context, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the first build of %s did not finish in time (%w). What was compiled is kept, and the next call "+
			"goes on from there: run it again, allow more time (go test -timeout 30m), or build ahead with `lockstep build`", name, ctx.Err())
	case ctx.Err() != nil:
		return fmt.Errorf("the build of %s was interrupted (%w); the next one goes on from there", name, ctx.Err())
	default:
		return fmt.Errorf("building %s: %w", name, err)
	}
}

package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// UntestedPackage has no tests, and passes the compiler and vet.
type UntestedPackage struct {
	ImportPath string
	// Line is what go test prints for it.
	Line string
}

type untestedCandidate struct {
	TestPackage
	// needsCgo says that it has other files with cgo than without.
	needsCgo bool
}

// checkUntested adds each package to those that are untested or, if it fails, to those that get a verdict.
// Nothing of them runs, so they may use cgo. It stays off where it can, as each dependency would be compiled again.
func (b *Builder) checkUntested(ctx context.Context, s search, candidates []untestedCandidate, task *task, found *Tests) error {
	for _, cgo := range []bool{false, true} {
		var batch []string
		for _, p := range candidates {
			if p.needsCgo == cgo {
				batch = append(batch, p.ImportPath)
			}
		}
		if len(batch) == 0 {
			continue
		}
		if err := b.passUntested(ctx, s.compilation, cgo, batch, task, found); err != nil {
			return err
		}
		for i, p := range candidates {
			passed := slices.ContainsFunc(found.Untested, func(u UntestedPackage) bool { return u.ImportPath == p.ImportPath })
			if passed || p.needsCgo != cgo {
				continue
			}
			p.problem = b.whyGoTestFails(ctx, p.compilation, cgo, p.ImportPath)
			failure, failed := errors.AsType[TestFailure](p.problem)
			switch {
			case p.problem == nil:
				return fmt.Errorf("go test gave no verdict on %s", p.ImportPath)
			case !failed:
				return p.problem
			case s.compilation.test.Cgo && !cgo && b.cgoCulprit(ctx, p.compilation, string(failure)) != "":
				candidates[i].needsCgo = true
			default:
				found.Packages = append(found.Packages, p.TestPackage)
			}
		}
	}
	return nil
}

// passUntested adds those that go test has nothing against.
func (b *Builder) passUntested(ctx context.Context, c compilation, cgo bool, importPaths []string, task *task, found *Tests) error {
	args := importPaths
	profile := filepath.Join(c.work, "cover.out")
	if c.test.Cover {
		args = append([]string{"-coverprofile=" + profile}, args...)
	}
	var said strings.Builder
	_ = b.traceGoTest(ctx, c, cgo, task, &said, args...) // a package that failed has no line of the kind below
	for line := range strings.Lines(said.String()) {
		// The verdict is "?", or empty with -cover.
		fields := strings.Split(line, "\t")
		if len(fields) > 2 && fields[0] != "FAIL" && slices.Contains(importPaths, fields[1]) {
			found.Untested = append(found.Untested, UntestedPackage{fields[1], line})
		}
	}
	blocks, err := os.ReadFile(profile)
	if errors.Is(err, fs.ErrNotExist) {
		return ctx.Err()
	}
	found.Profile = append(found.Profile, blocks...)
	return errors.Join(err, os.Remove(profile), ctx.Err())
}

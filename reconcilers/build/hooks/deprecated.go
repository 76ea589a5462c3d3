// Package hooks keeps the names of an earlier release.
//
// Deprecated: use sim.Build, and sim.DefaultClock in place of Supported.
package hooks

import (
	"context"

	moved "github.com/lockstep/lockstep/internal/machine/hooks"
)

// Deprecated: see the package.
type (
	Toolchain = moved.Toolchain
)

// Deprecated: see the package.
const (
	Supported = moved.Supported
)

// Deprecated: see the package.
func Prepare(ctx context.Context, cacheDir string) (*Toolchain, error) {
	return moved.Prepare(ctx, cacheDir)
}

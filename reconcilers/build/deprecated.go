// Package build keeps the names of an earlier release.
//
// Deprecated: use sim.Build, or simtest.EnvtestAssets for etcd and the API server.
package build

import (
	"context"
	"time"

	moved "github.com/lockstep/lockstep/internal/build"
)

// Deprecated: see the package.
type (
	Builder = moved.Builder
	Cached  = moved.Cached
	Options = moved.Options
	Program = moved.Program
)

// Deprecated: see the package.
var (
	ErrBadSource = moved.ErrBadSource
)

// Deprecated: see the package.
func CacheDir() (string, error) {
	return moved.CacheDir()
}

// Deprecated: see the package.
func Clean(cacheDir string, unusedFor time.Duration) ([]Cached, error) {
	return moved.Clean(cacheDir, unusedFor)
}

// Deprecated: see the package.
func List(cacheDir string) ([]Cached, error) {
	return moved.List(cacheDir)
}

// Deprecated: see the package.
func New(ctx context.Context, options Options) (*Builder, error) {
	return moved.New(ctx, options)
}

package build

import (
	"context"
	"fmt"
	"path/filepath"
)

// WriteCoverage turns the files that covered programs have left in a folder into a profile for go tool cover.
func (b *Builder) WriteCoverage(ctx context.Context, dir, profile string) error {
	profile, err := filepath.Abs(profile)
	if err != nil {
		return err
	}
	if output, err := b.toolchain.Go(ctx, dir, "tool", "covdata", "textfmt", "-i=.", "-o="+profile).CombinedOutput(); err != nil {
		return fmt.Errorf("go tool covdata: %w: %s", err, output)
	}
	return nil
}

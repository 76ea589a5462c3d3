package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

func isRef(source reconcilers.Source) bool {
	return source.Dir != "" && source.Version != "" && source.Version != reconcilers.WorkingTree
}

// Git runs a command that changes nothing, and returns its output without the last line end.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(failed.Stderr)))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// folderOf returns a source's folder or, for a git ref, that folder in a copy of the commit.
func (b *Builder) folderOf(ctx context.Context, controller reconcilers.Controller) (string, error) {
	source := controller.Source
	dir, err := sourceFolder(source.Dir)
	if err != nil || !isRef(source) {
		return dir, err
	}
	found, err := Git(ctx, dir, "rev-parse", "--show-toplevel", "--show-prefix", "--verify", "--end-of-options", source.Version+"^{commit}")
	lines := strings.Split(found, "\n")
	if err != nil || len(lines) != 3 {
		return "", badinput.Errorf("version %s is no commit of the git repository at %s (%w); a shallow clone may need git fetch --tags", source.Version, dir, err)
	}
	top, prefix, commit := lines[0], lines[1], lines[2]
	key := keyOf("commit", commit)
	unlock, err := b.lock(ctx, key, controller.Name)
	if err != nil {
		return "", err
	}
	defer unlock()
	whole, unfinished := b.cache.path(workFolder, key, "whole"), b.cache.path(workFolder, key, "unfinished")
	if _, missing := os.Stat(whole); missing != nil {
		if err := export(ctx, top, commit, unfinished); err != nil {
			return "", err
		}
		if err := os.Rename(unfinished, whole); err != nil {
			return "", err
		}
	}
	return sourceFolder(filepath.Join(whole, prefix))
}

// export writes a commit's files with an index of its own, so that the repository stays as it is.
func export(ctx context.Context, repository, commit, to string) error {
	if err := emptyDir(to); err != nil {
		return err
	}
	for _, args := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + to + "/"}} {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-C", repository, "-c", "core.sparseCheckout=false"}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+to+".index")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args[0], err, output)
		}
	}
	return nil
}

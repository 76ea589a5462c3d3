package build

import (
	"context"
	"io/fs"
	"os"
	"path"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// MaxImageBytes bounds the files of one Controller's images, which every simulation holds in memory.
const MaxImageBytes = 8 << 20

// ImageFiles returns those of the source that a Controller's images hold, by their paths in the source.
func (b *Builder) ImageFiles(ctx context.Context, controller reconcilers.Controller) (files map[string][]byte, err error) {
	wanted := controller.ImageSet().SourceFiles()
	if len(wanted) == 0 {
		return nil, nil
	}
	dir, err := b.sourceOf(ctx, controller)
	if err != nil {
		return nil, explain(ctx, controller.Name, err)
	}
	source, size := os.DirFS(dir), 0
	files = map[string][]byte{}
	for _, root := range wanted {
		err := fs.WalkDir(source, path.Clean(root), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			files[name], err = fs.ReadFile(source, name)
			if size += len(files[name]); size > MaxImageBytes {
				return badinput.Errorf("with %s they pass %d MiB; name only those that its programs read", name, MaxImageBytes>>20)
			}
			return err
		})
		if err != nil {
			return nil, badinput.Errorf("the files in the contents of %s: %w", controller.Name, err)
		}
	}
	return files, nil
}

func (b *Builder) sourceOf(ctx context.Context, controller reconcilers.Controller) (dir string, err error) {
	if controller.Source.Module == "" {
		return b.folderOf(ctx, controller)
	}
	target := targetOf(controller)
	if err := b.needGo(target.String()); err != nil {
		return "", err
	}
	err = b.inWorkDir(ctx, keyOf("source", target.String()), controller.Name, func(work string) error {
		dir, err = b.moduleSource(ctx, work, target, nil)
		return err
	})
	return dir, err
}

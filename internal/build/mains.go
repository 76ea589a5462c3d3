package build

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/module"

	"github.com/lockstep/lockstep/internal/build/pins"
)

// mains start the real packages of modules that publish no main package. They lie at NAME/FOLDER/main.go, for the
// module whose path ends in NAME.
//
//go:embed all:_mains
var mains embed.FS

// ownMain returns nil if there is none for that folder of the module.
func ownMain(target module.Version, folder string) []byte {
	source, _ := mains.ReadFile(path.Join("_mains", path.Base(target.Path), folder, "main.go"))
	return source
}

// ownMainJob builds in a module below the target's path, which may therefore import its internal packages.
func (b *Builder) ownMainJob(name string, target module.Version, c compilation, main []byte) (job, error) {
	j := job{
		record: record{Name: name, Source: c.pkg + "@" + target.Version}, expectation: firstBuildTime,
		kind: "own main", inputs: []string{target.String(), c.settings(), string(main)},
	}
	pin, err := pins.Files.ReadFile("default.mod")
	j.inputs = append(j.inputs, string(pin))
	j.prepare = func(ctx context.Context, work string) (compilation, error) {
		c.dir, c.work, c.mod, c.pkg = work, work, "mod", "."
		files, err := b.deriveFiles(ctx, work, target)
		if err != nil {
			return c, err
		}
		files.mod = bytes.Replace(files.mod, []byte(wrapperModule), fmt.Append(nil, target.Path, "/lockstep"), 1)
		if files.mod, files.sum, err = pins.Apply(files.mod, files.sum); err != nil {
			return c, err
		}
		return c, errors.Join(files.write(work), os.WriteFile(filepath.Join(work, "main.go"), main, 0o644))
	}
	return j, err
}

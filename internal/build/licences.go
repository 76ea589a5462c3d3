package build

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"

	"golang.org/x/mod/module"
)

const licencesFolder = "licenses"

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[sc]e|copying|copyright|notice|patents)([.-].*)?$`)

// WriteLicences copies into a folder in dir the licences and notices of Go, and of each module that an
// executable below dir was linked from. A module without any is an error.
func (b *Builder) WriteLicences(ctx context.Context, dir string) error {
	if b.noToolchain != nil {
		return b.noToolchain
	}
	linked, err := linkedModules(dir)
	if err != nil {
		return err
	}
	if len(linked) == 0 {
		return fmt.Errorf("%s holds no executable that was linked from other modules", dir)
	}
	var downloads []downloadedModule
	err = b.inWorkDir(ctx, keyOf(licencesFolder), "the licences", func(work string) (err error) {
		downloads, err = b.downloadAll(ctx, work, linked)
		return err
	})
	if err != nil {
		return err
	}
	for _, m := range downloads {
		if err := copyLicences(m.Dir, filepath.Join(dir, licencesFolder, m.Path+"@"+m.Version)); err != nil {
			return err
		}
	}
	return copyLicences(b.toolchain.Root, filepath.Join(dir, licencesFolder, b.toolchain.Version))
}

// linkedModules reads what the linker has recorded, and leaves out Lockstep's own module.
func linkedModules(dir string) ([]module.Version, error) {
	own, _ := debug.ReadBuildInfo()
	found := map[string]module.Version{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := buildinfo.ReadFile(path); err == nil { // any other file is no executable
			for _, m := range append(info.Deps, &info.Main) {
				// A patched copy keeps the licence of the version that it replaces.
				if m.Replace != nil && module.Check(m.Replace.Path, m.Replace.Version) == nil {
					m = m.Replace
				}
				if linked := (module.Version{Path: m.Path, Version: m.Version}); own == nil || m.Path != own.Main.Path {
					found[linked.String()] = linked
				}
			}
		}
		return nil
	})
	linked := slices.Collect(maps.Values(found))
	module.Sort(linked)
	return linked, err
}

// copyLicences keeps their paths, as a module may hold others' code in folders with licences of their own.
func copyLicences(from, to string) error {
	copied := 0
	source := os.DirFS(from)
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"testdata", "vendor", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !licenceName.MatchString(entry.Name()) || filepath.Ext(name) == ".go":
			return nil
		}
		content, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		copied++
		return writeBelow(to, name, content)
	})
	if err == nil && copied == 0 {
		return fmt.Errorf("%s has no licence file, so it may not be handed on", from)
	}
	return err
}

package build

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/module"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// patchedFolder holds the patched copy of a module, in the work folder.
const patchedFolder = "patched"

// fromModule builds a main package as a dependency of an otherwise empty module. A module's version fixes
// its content, so a cached result is found without the go command.
func (b *Builder) fromModule(ctx context.Context, controller reconcilers.Controller, c compilation, patch *patch) (Program, error) {
	// Manifests come first: a mistake in them should not cost a build.
	manifests, err := b.moduleManifests(ctx, controller, patch)
	if err != nil {
		return Program{}, err
	}
	j, err := b.moduleJob(controller, c, patch)
	if err != nil {
		return Program{}, err
	}
	program, err := b.once(ctx, j)
	if err != nil {
		return Program{}, err
	}
	program.Manifests = manifests
	return program, nil
}

func targetOf(controller reconcilers.Controller) module.Version {
	return module.Version{Path: controller.Source.Module, Version: controller.Source.Version}
}

func (b *Builder) moduleJob(controller reconcilers.Controller, c compilation, patch *patch) (job, error) {
	target := targetOf(controller)
	c.covered = target.Path
	folder := c.pkg
	if c.pkg == "." || strings.HasPrefix(c.pkg, "./") {
		c.pkg = path.Join(target.Path, c.pkg)
	}
	if main := ownMain(target, folder); main != nil && patch == nil {
		return b.ownMainJob(controller.Name, target, c, main)
	}
	files, pinned, err := findPin(target, c.pkg)
	if err != nil {
		return job{}, err
	}

	// A pin has all that kubectl needs of Kubernetes, and the go command adds the rest.
	lent := !pinned && c.pkg == kubernetesModule+"/cmd/kubectl"
	if lent {
		if files, lent, err = findPin(target, ""); err != nil {
			return job{}, err
		}
	}

	j := job{
		record: record{Name: controller.Name, Source: c.pkg + "@" + target.Version + patch.suffix()}, expectation: firstBuildTime,
		kind: "module", inputs: []string{target.String(), c.settings(), string(files.mod), string(files.sum), patch.digest()},
	}
	if slices.Contains(reconcilers.ControlPlane(), controller.Name) {
		j.expectation = "the first build of the whole control plane takes 4 to 8 minutes on 2 cores"
	}
	if patch != nil {
		j.expectation = "only what the patch affects is compiled again"
	}
	j.prepare = func(ctx context.Context, work string) (_ compilation, err error) {
		c.dir, c.work, c.mod = work, work, "readonly"
		if !pinned || patch.touches("go.mod") {
			c.mod = "mod"
		}
		if !pinned && !lent {
			if err := b.checkDownloadHas(ctx, work, target, folder, controller.Name); err != nil && patch == nil {
				return c, err
			}
			if files, err = b.deriveFiles(ctx, work, target); err != nil {
				return c, err
			}
		}
		if patch != nil {
			if _, err := b.moduleSource(ctx, work, target, patch); err != nil {
				return c, err
			}
			// With -trimpath, Go's build cache knows a package by its module's required version and not by
			// its folder. So the copy shares every package that the patch does not reach.
			if files, err = files.replace(target.Path, "./"+patchedFolder); err != nil {
				return c, err
			}
		}
		return c, files.write(work)
	}
	return j, nil
}

// sourcePaths returns all that a Controller reads in its source, apart from the Go code.
func sourcePaths(controller reconcilers.Controller) []string {
	paths := manifestPaths(controller)
	if controller.Helm != nil {
		paths = append(paths, controller.Helm.Chart)
	}
	if controller.Kustomize != "" {
		paths = append(paths, controller.Kustomize)
	}
	return append(paths, slices.Sorted(maps.Values(controller.Downloads))...)
}

func manifestsKey(controller reconcilers.Controller, patch *patch) (string, error) {
	release, err := json.Marshal(reconcilers.Controller{Name: controller.Name, Namespace: controller.Namespace, Helm: controller.Helm, Installation: controller.Installation})
	parts := []string{"manifests", targetOf(controller).String(), patch.digest(), controller.Kustomize, string(release)}
	controller.Kustomize = ""
	return keyOf(append(parts, sourcePaths(controller)...)...), err
}

func (b *Builder) moduleManifests(ctx context.Context, controller reconcilers.Controller, patch *patch) ([]json.RawMessage, error) {
	target, paths := targetOf(controller), sourcePaths(controller)
	if len(paths) == 0 {
		return nil, nil
	}
	key, err := manifestsKey(controller, patch)
	if err != nil {
		return nil, err
	}
	manifests, found, err := b.bundle.manifests(key)
	if found {
		return manifests, err
	}
	file := b.cache.path(manifestsFolder, key)
	// Files outside the module can change under the same name.
	cacheable := !reachesOutside(paths)
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &manifests) == nil {
		_ = os.Chtimes(file, time.Time{}, time.Now()) // only Clean cares
		return manifests, nil
	}
	if err := b.needGo(target.String() + patch.suffix()); err != nil {
		return nil, err
	}
	err = b.inWorkDir(ctx, key, controller.Name, func(work string) error {
		if cacheable {
			b.progress.printf("Reading the manifests of %s from %s", controller.Name, target)
		}
		dir, err := b.moduleSource(ctx, work, target, patch)
		if err != nil {
			return err
		}
		if manifests, err = readManifests(controller, dir, b.helm(ctx)); err != nil || !cacheable {
			return err
		}
		return writeJSON(file, manifests)
	})
	return manifests, err
}

func reachesOutside(paths []string) bool {
	for _, path := range paths {
		if path != "" && !filepath.IsLocal(path) {
			return true
		}
	}
	return false
}

// moduleSource returns the folder of a module: in Go's module cache or, with a patch, a copy in work.
func (b *Builder) moduleSource(ctx context.Context, work string, target module.Version, patch *patch) (string, error) {
	downloaded, err := b.download(ctx, work, target)
	if err != nil || patch == nil {
		return downloaded.Dir, err
	}
	dir := filepath.Join(work, patchedFolder)
	if err := copyTree(downloaded.Dir, dir, b.cache.dir); err != nil {
		return "", err
	}
	// A replacement needs a go.mod, which an old module may lack.
	if err := linkOrCopy(downloaded.GoMod, filepath.Join(dir, "go.mod")); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return dir, patch.apply(dir)
}

// checkDownloadHas fails for a package that is given as a folder, and is not there.
func (b *Builder) checkDownloadHas(ctx context.Context, work string, target module.Version, pkg, name string) error {
	downloaded, err := b.download(ctx, work, target)
	if err != nil || !strings.HasPrefix(pkg, "./") {
		return err
	}
	if _, err := os.Stat(filepath.Join(downloaded.Dir, pkg)); err != nil {
		return badinput.Errorf("%s has no folder %s. If that is a module of its own, which a download lacks, "+
			"check out %s of the repository and give --source %s=DIR", target, pkg, target.Version, name)
	}
	return nil
}

// deriveFiles makes module files for a version that has no pin.
func (b *Builder) deriveFiles(ctx context.Context, work string, target module.Version) (moduleFiles, error) {
	downloaded, err := b.download(ctx, work, target)
	if err != nil {
		return moduleFiles{}, err
	}
	upstream, err := os.ReadFile(downloaded.GoMod)
	if err != nil {
		return moduleFiles{}, err
	}
	mod, err := wrap(target, upstream)
	if err != nil {
		return moduleFiles{}, err
	}
	// The module's own sums spare a question to the checksum database for each dependency.
	sum, _ := os.ReadFile(filepath.Join(downloaded.Dir, "go.sum"))
	return moduleFiles{mod: mod, sum: sum}, nil
}

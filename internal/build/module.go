package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/module"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reconcilers"
)

// patchedFolder holds the patched copy of a module, in the work folder.
const patchedFolder = "patched"

// fromModule builds a main package as a dependency of an otherwise empty module. A module's version fixes
// its content, so a cached result is found without the go command.
func (b *Builder) fromModule(ctx context.Context, controller reconcilers.Controller, c compilation, patch *patch) (Program, error) {
	target := module.Version{Path: controller.Source.Module, Version: controller.Source.Version}
	c.covered = target.Path
	folder := c.pkg
	if c.pkg == "." || strings.HasPrefix(c.pkg, "./") {
		c.pkg = path.Join(target.Path, c.pkg)
	}
	// Manifests come first: a mistake in them should not cost a build.
	manifests, err := b.moduleManifests(ctx, controller, target, patch)
	if err != nil {
		return Program{}, err
	}
	files, pinned, err := findPin(target, c.pkg)
	if err != nil {
		return Program{}, err
	}

	// A pin has all that kubectl needs of Kubernetes, and the go command adds the rest.
	lent := !pinned && c.pkg == kubernetesModule+"/cmd/kubectl"
	if lent {
		if files, lent, err = findPin(target, ""); err != nil {
			return Program{}, err
		}
	}

	key := keyOf("module", b.toolchain.Fingerprint, target.String(), c.settings(), string(files.mod), string(files.sum), patch.digest())
	r := record{Name: controller.Name, Source: c.pkg + "@" + target.Version + patch.suffix()}
	expectation := firstBuildTime
	if slices.Contains(reconcilers.ControlPlane(), controller.Name) {
		expectation = "the first build of the whole control plane takes about 8 minutes on 2 cores"
	}
	if patch != nil {
		expectation = "only what the patch affects is compiled again"
	}
	program, err := b.once(ctx, key, r, expectation, func(work string) (compilation, error) {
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
	})
	program.Manifests = manifests
	return program, err
}

func (b *Builder) moduleManifests(ctx context.Context, controller reconcilers.Controller, target module.Version, patch *patch) ([]json.RawMessage, error) {
	paths := manifestPaths(controller)
	if controller.Helm != nil {
		paths = append(paths, controller.Helm.Chart)
	}
	if controller.Kustomize == "" && len(paths) == 0 {
		return nil, nil
	}
	release, err := json.Marshal(reconcilers.Controller{Name: controller.Name, Namespace: controller.Namespace, Helm: controller.Helm})
	if err != nil {
		return nil, err
	}
	key := keyOf(append([]string{"manifests", target.String(), patch.digest(), controller.Kustomize, string(release)}, paths...)...)
	file := b.cache.path(manifestsFolder, key)
	// Files outside the module can change under the same name.
	cacheable := !reachesOutside(append(paths, controller.Kustomize))
	var manifests []json.RawMessage
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &manifests) == nil {
		_ = os.Chtimes(file, time.Time{}, time.Now()) // only Clean cares
		return manifests, nil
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

// downloadedModule is the answer of `go mod download -json`.
type downloadedModule struct {
	Dir, GoMod, Error string
}

func (b *Builder) download(ctx context.Context, work string, target module.Version) (downloadedModule, error) {
	// Inside a module with the pinned sums, the download is checked against them. That module also keeps the
	// go command from finding another one above the cache.
	sums, err := pinnedSums()
	if err != nil {
		return downloadedModule{}, err
	}
	if err := (moduleFiles{mod: []byte("module " + wrapperModule + "\n"), sum: sums}).write(work); err != nil {
		return downloadedModule{}, err
	}
	var answer, complaints bytes.Buffer
	cmd := b.toolchain.Go(ctx, work, "mod", "download", "-json", target.String())
	cmd.Stdout, cmd.Stderr = &answer, &complaints
	failure := compilation{work: work, mod: "mod"}.run(cmd)

	var downloaded downloadedModule
	if err := json.Unmarshal(answer.Bytes(), &downloaded); err != nil || failure != nil {
		reason := cmp.Or(downloaded.Error, strings.TrimSpace(complaints.String()), fmt.Sprint(cmp.Or(failure, err)))
		return downloadedModule{}, fmt.Errorf("cannot download %s: %s", target, text.Plain(strings.Join(strings.Fields(reason), " ")))
	}
	return downloaded, nil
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

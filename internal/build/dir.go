package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// fromDir builds a folder as it is. Only the go command knows all that a folder depends on, so it is asked
// every time. Its last output stays in the work folder, and when that is up to date it does not link again.
func (b *Builder) fromDir(ctx context.Context, controller reconcilers.Controller, c compilation, patch *patch) (_ Program, err error) {
	if c.dir, err = b.folderOf(ctx, controller); err != nil {
		return Program{}, err
	}
	r := record{Name: controller.Name, Source: filepath.Join(c.dir, c.pkg) + patch.suffix()}
	if isRef(controller.Source) {
		r.Source = filepath.Join(controller.Source.Dir, c.pkg) + " at " + controller.Source.Version + patch.suffix()
	}
	if err := b.needGo(r.Source); err != nil {
		return Program{}, err
	}
	slot := keyOf("dir", b.toolchain.Fingerprint, c.dir, c.settings(), patch.digest())
	unlock, err := b.lock(ctx, slot, r.Name)
	if err != nil {
		return Program{}, err
	}
	defer unlock()
	c.work = b.cache.path(workFolder, slot)

	if patch != nil {
		copied := filepath.Join(c.work, patchedFolder)
		defer os.RemoveAll(copied)
		if c.dir, err = b.copyProject(c.dir, copied); err != nil {
			return Program{}, err
		}
		if err := patch.apply(c.dir); err != nil {
			return Program{}, err
		}
	}
	manifests, err := readManifests(controller, c.dir, b.helm(ctx))
	if err != nil {
		return Program{}, err
	}
	if c.cover {
		c.covered = modulePathAt(c.dir)
	}
	// A main package may be a module of its own.
	if own := findAbove(filepath.Join(c.dir, c.pkg), "go.mod"); strings.HasPrefix(c.pkg, "./") && len(own) > len(c.dir) {
		c.dir, c.pkg = own, "."+strings.TrimPrefix(filepath.Join(c.dir, c.pkg), own)
	}
	program, err := b.compileAgain(ctx, c, r, b.progress.newTask(r.Name, r.Source, firstBuildTime))
	program.Manifests = manifests
	return program, err
}

// compileAgain builds in a work folder that may hold the last output. The caller has its lock.
func (b *Builder) compileAgain(ctx context.Context, c compilation, r record, task *task) (_ Program, err error) {
	if r.Fingerprint, err = b.compile(ctx, c, task); err != nil {
		// The go command refuses to overwrite what is left of a link that was cut short.
		_ = os.Remove(c.output())
		return Program{}, err
	}
	program, err := b.keep(ctx, c.output(), r)
	if err != nil {
		return Program{}, err
	}
	task.finish()
	return program, nil
}

// keep enters an executable under its fingerprint, so that the next edit cannot change it under a run.
func (b *Builder) keep(ctx context.Context, executable string, r record) (Program, error) {
	unlock, err := b.lock(ctx, r.Fingerprint, r.Name)
	if err != nil {
		return Program{}, err
	}
	defer unlock()
	if program, found := b.cache.program(r.Fingerprint); found {
		return program, nil
	}
	b.cache.dropSuperseded(r)
	return b.cache.store(r.Fingerprint, executable, r)
}

func sourceFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", badinput.Errorf("source.dir: %w", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", badinput.Errorf("source.dir: %s is not a folder", dir)
	}
	if findAbove(resolved, "go.mod") == "" && findAbove(resolved, "go.work") == "" {
		return "", badinput.Errorf("source.dir: there is no go.mod in %s or above it", dir)
	}
	return resolved, nil
}

// modulePathAt returns that of the module around a folder, or "".
func modulePathAt(dir string) string {
	content, _ := os.ReadFile(filepath.Join(findAbove(dir, "go.mod"), "go.mod")) // the go command says what is wrong
	return modfile.ModulePath(content)
}

// findAbove returns the nearest folder, from dir upwards, that holds a file, or "".
func findAbove(dir, file string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// copyProject copies the workspace or module around dir, and returns the copy of dir. The copy keeps its
// whole path below the folder to, so that a directive like `replace x => ../x` has somewhere to point.
func (b *Builder) copyProject(dir, to string) (string, error) {
	root := findAbove(dir, "go.work")
	if module := findAbove(dir, "go.mod"); root == "" || os.Getenv("GOWORK") == "off" && module != "" {
		root = module
	}
	if err := emptyDir(to); err != nil {
		return "", err
	}
	if err := copyTree(root, filepath.Join(to, root), b.cache.dir); err != nil {
		return "", err
	}
	for _, neighbour := range localModules(root) {
		copied := filepath.Join(to, neighbour)
		if _, err := os.Stat(filepath.Join(copied, "go.mod")); errors.Is(err, os.ErrNotExist) {
			if err := copyTree(neighbour, copied, b.cache.dir); err != nil && !errors.Is(err, os.ErrNotExist) {
				return "", err
			}
		}
	}
	return filepath.Join(to, dir), nil
}

// localModules returns the folders that the go.work and go.mod files of a project name by a relative path.
// Mistakes in those files are left for the go command to report.
func localModules(root string) []string {
	var folders []string
	add := func(base, path string) {
		if modfile.IsDirectoryPath(path) && !filepath.IsAbs(path) {
			folders = append(folders, filepath.Join(base, path))
		}
	}
	mainModules := []string{root}
	data, _ := os.ReadFile(filepath.Join(root, "go.work"))
	if workspace, err := modfile.ParseWork("go.work", data, nil); err == nil {
		for _, use := range workspace.Use {
			add(root, use.Path)
		}
		mainModules = append(mainModules, folders...)
		for _, replace := range workspace.Replace {
			add(root, replace.New.Path)
		}
	}
	for _, dir := range mainModules {
		data, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if mod, err := modfile.Parse("go.mod", data, nil); err == nil {
			for _, replace := range mod.Replace {
				add(dir, replace.New.Path)
			}
		}
	}
	return folders
}

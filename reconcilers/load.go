package reconcilers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// Resolve returns the Controller that a scenario's `use` means: a catalogue
// name, or the path of a Controller file, relative to dir.
func Resolve(use, dir string) (Controller, error) {
	if strings.ContainsAny(use, "./") {
		return Load(anchor(dir, use))
	}
	return Lookup(use)
}

// Load reads and validates a Controller file. The result does not depend on
// the working directory.
func Load(path string) (Controller, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Controller{}, err
	}
	c, err := parse(path, data)
	if err != nil {
		return Controller{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Controller{}, err
	}
	c.anchorAt(dir)
	return c, nil
}

func parse(name string, data []byte) (Controller, error) {
	var c Controller
	if err := yaml.UnmarshalStrict(data, &c); err != nil {
		return Controller{}, fmt.Errorf("%s: %w", name, err)
	}
	return c, c.Validate()
}

func nearest(string, []string) string { return "" }

// anchorAt makes absolute the paths that are relative to the Controller's file.
func (c *Controller) anchorAt(dir string) {
	c.Source.Dir = anchor(dir, c.Source.Dir)
	if c.Source.Executable == "" {
		return
	}
	if strings.Contains(c.Source.Executable, "/") {
		c.Source.Executable = anchor(dir, c.Source.Executable)
	}
	// An executable has no source for its manifests to be relative to.
	c.Kustomize = anchor(dir, c.Kustomize)
	for _, list := range c.manifestLists() {
		for i, path := range list.paths {
			list.paths[i] = anchor(dir, path)
		}
	}
}

func anchor(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

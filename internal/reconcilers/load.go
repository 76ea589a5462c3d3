package reconcilers

import (
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

// Resolve returns the Controller that a scenario's `use` means: a catalogue
// name, or the path of a Controller file, relative to dir.
func Resolve(use, dir string) (Controller, error) {
	if namesFile(use) {
		return Load(anchor(dir, use))
	}
	return Lookup(use)
}

func namesFile(use string) bool { return strings.ContainsAny(use, "./") }

// Load reads and validates a Controller file. The result does not depend on
// the working directory. Its error is a [yamlfile.Errors] with every mistake.
func Load(path string) (Controller, error) {
	data, err := yamlfile.ReadBytes(path)
	if err != nil {
		return Controller{}, yamlfile.Errors{{File: path, Message: err.Error()}}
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
	documents, errs := yamlfile.Parse(name, data)
	if len(documents) == 0 {
		if len(errs) == 0 {
			errs = yamlfile.Errors{{File: name, Message: "the file is empty; it should hold a Controller"}}
		}
		return Controller{}, errs.Err()
	}
	if len(documents) > 1 {
		errs = append(errs, documents[1].Errorf("", "a Controller file holds one document"))
	}
	document := documents[0]
	// The keys of any other kind would all be reported as unknown.
	for _, header := range [][2]string{{"kind", Kind}, {"apiVersion", APIVersion}} {
		if key, wanted := header[0], header[1]; document.Text(key) != wanted {
			problem := document.Errorf(key, "%s is %q; a Controller file has %s: %s", key, document.Text(key), key, wanted)
			return Controller{}, append(errs, problem).Err()
		}
	}
	var c Controller
	errs = append(errs, document.Decode(&c)...)
	for _, p := range c.problems() {
		if path := p.at.String(); !document.Undecoded(path) {
			errs = append(errs, document.Errorf(path, "%v", p))
		}
	}
	return c, errs.Err()
}

// anchorAt makes absolute the paths that are relative to the Controller's file.
func (c *Controller) anchorAt(dir string) {
	c.Source.Dir = anchor(dir, c.Source.Dir)
	for i, use := range c.Requires {
		if namesFile(use) {
			c.Requires[i] = anchor(dir, use)
		}
	}
	if c.Source.Executable == "" {
		return
	}
	if strings.Contains(c.Source.Executable, "/") {
		c.Source.Executable = anchor(dir, c.Source.Executable)
	}
	// An executable has no source for its manifests to be relative to.
	c.Kustomize = anchor(dir, c.Kustomize)
	if c.Helm != nil {
		c.Helm.Chart = anchor(dir, c.Helm.Chart)
	}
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

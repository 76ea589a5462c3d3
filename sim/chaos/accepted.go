package chaos

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/yamlfile"
	"github.com/lockstep/lockstep/scenarios"
)

// documentsIn reads a YAML file, or those at any depth of a folder.
func documentsIn(path string) (documents []*yamlfile.Document, err error) {
	root := path
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		// The walk would not follow a link.
		root += string(filepath.Separator)
	}
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		isYAML := filepath.Ext(file) == ".yaml" || filepath.Ext(file) == ".yml"
		if err != nil || entry.IsDir() || !isYAML && file != path {
			return err
		}
		found, mistakes := yamlfile.Read(file)
		if len(mistakes) > 0 {
			return mistakes
		}
		documents = append(documents, found...)
		return nil
	})
	return documents, badinput.Mark(err)
}

// readAccepted returns the names of the findings in a folder. Their files may have been renamed.
func readAccepted(dir string) (names []string, err error) {
	if dir == "" {
		return nil, nil
	}
	documents, err := documentsIn(dir)
	if err != nil {
		return nil, badinput.Errorf("reading the accepted findings: %w", err)
	}
	for _, document := range documents {
		if kind := document.Text("kind"); kind == scenarios.Kind || kind == specFaultKind {
			names = append(names, document.Text("name"))
		}
	}
	return names, nil
}

package scenarios

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

// manifestExtensions are those that kubectl takes from a folder, in this case only.
var manifestExtensions = []string{".json", ".yaml", ".yml"}

// readPath returns the objects in a file or a folder.
func (r *manifestReader) readPath(at place, path string) contents {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return r.readFolder(at, path)
	}
	found, isBlank := r.readFile(at, path)
	if isBlank {
		at.failf("%s holds no manifest", path)
	}
	return found
}

// readFolder takes what "kubectl apply -f" does: the files directly in it, by name, of which some may be blank.
func (r *manifestReader) readFolder(at place, folder string) (all contents) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		at.failf("%s: %s", folder, fileProblem(folder, err))
		return all
	}
	files, blanks, hint := 0, 0, ""
	for _, entry := range entries {
		switch extension := filepath.Ext(entry.Name()); {
		case entry.IsDir():
			hint = "; folders in it are not searched"
		case slices.Contains(manifestExtensions, extension):
			found, isBlank := r.readFile(at, filepath.Join(folder, entry.Name()))
			all.add(found)
			if files++; isBlank {
				blanks++
			}
		case slices.Contains(manifestExtensions, strings.ToLower(extension)):
			hint = "; the extension of " + entry.Name() + " must be in lower case"
		}
		if all.size > MaxManifestBytes || len(all.objects) > MaxObjects {
			break
		}
	}
	switch files {
	case 0:
		at.failf("the folder %s has no .yaml, .yml or .json file%s", folder, hint)
	case blanks:
		at.failf("the files in %s hold no manifest", folder)
	}
	return all
}

// readFile tells a blank file from one whose mistakes it has reported.
func (r *manifestReader) readFile(at place, path string) (found contents, isBlank bool) {
	if file, known := r.files[path]; known {
		return file.contents, file.isBlank
	}
	if !isFile(at, path) {
		return found, false
	}
	documents, errs := yamlfile.Read(path)
	at.add(errs...)
	isBlank = len(documents) == 0 && len(errs) == 0
	for _, document := range documents {
		data, errs := document.JSON()
		at.add(errs...)
		if len(errs) == 0 {
			found.add(objectsInJSON(place{file: path, document: document, errs: at.errs}, data))
		}
	}
	r.files[path] = manifestFile{found, isBlank}
	return found, isBlank
}

type manifestFile struct {
	contents
	isBlank bool
}

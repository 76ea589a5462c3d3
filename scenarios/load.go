package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// Load reads and validates the scenarios in files and folders, in the order given and then by path.
//
// Folders are searched to any depth for .yaml, .yml and .json files. Controller files are validated too,
// and other documents, such as plain manifests, are passed over. The error is an [Errors].
func Load(paths ...string) ([]Scenario, error) {
	l := loader{visited: map[string]bool{}, named: map[string]string{}}
	for _, path := range paths {
		l.loadPath(path)
	}
	if len(l.scenarios) == 0 && len(l.errs) == 0 {
		l.errs = Errors{{
			File:    strings.Join(paths, ", "),
			Message: fmt.Sprintf(`no scenario found; one has "apiVersion: %s" and "kind: %s"`, APIVersion, Kind),
		}}
	}
	if err := l.errs.Err(); err != nil {
		return nil, err
	}
	return l.scenarios, nil
}

type loader struct {
	scenarios []Scenario
	errs      Errors
	// visited holds real paths, so that a file which is reached twice counts once.
	visited map[string]bool
	// named says where each scenario's name was first used.
	named map[string]string
	// lastController keeps a file with many Controllers from being read for each.
	lastController string
}

func (l *loader) loadPath(path string) {
	switch info, err := os.Stat(path); {
	case err != nil:
		l.errs = append(l.errs, Error{File: path, Message: fileProblem(path, err)})
	case info.IsDir():
		l.loadFolder(path)
	default:
		l.loadFile(path, true)
	}
}

func (l *loader) firstVisit(path string) bool {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	first := !l.visited[path]
	l.visited[path] = true
	return first
}

func (l *loader) loadFolder(folder string) {
	if !l.firstVisit(folder) {
		return
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		l.errs = append(l.errs, Error{File: folder, Message: fileProblem(folder, err)})
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(name, "."), name == "vendor", name == "node_modules":
		case entry.IsDir():
			l.loadFolder(path)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			// Opening a pipe or a device could block.
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				l.loadFile(path, false)
			}
		}
	}
}

func (l *loader) loadFile(path string, namedByUser bool) {
	if !l.firstVisit(path) {
		return
	}
	data, err := yamlfile.ReadBytes(path)
	if err != nil {
		l.errs = append(l.errs, Error{File: path, Message: fileProblem(path, err)})
		return
	}
	documents, errs := yamlfile.Parse(path, data)
	documents = withListItems(documents)
	ours, before := false, len(l.scenarios)
	for _, document := range documents {
		if len(l.scenarios)-before == maxScenarios && document.Has("steps") {
			errs = append(errs, document.Errorf("", "the file has more than the limit of %d scenarios", maxScenarios))
			break
		}
		ours = l.loadDocument(document) || ours
	}
	if len(l.scenarios) > before {
		errs = append(errs, strays(documents)...)
	}
	// A folder may hold templates and other files that were never meant for us.
	if ours || namedByUser || len(errs) > 0 && mentionsScenario(data) {
		l.errs = append(l.errs, errs...)
	}
}

// withListItems puts the items of each list in its place.
func withListItems(documents []*yamlfile.Document) (flat []*yamlfile.Document) {
	for _, document := range documents {
		if items, isList := document.ListItems(); isList {
			flat = append(flat, withListItems(items)...)
		} else {
			flat = append(flat, document)
		}
	}
	return flat
}

// strays reports the first document beside a scenario that is neither one nor a manifest, and so would be lost.
func strays(documents []*yamlfile.Document) Errors {
	for _, document := range documents {
		if isWhole := document.Has("kind") && document.Has("apiVersion"); !isWhole && !isScenario(document) {
			return Errors{document.Errorf("", "this has no apiVersion and kind, so it would be ignored; if it belongs to the scenario, remove the --- between them")}
		}
	}
	return nil
}

func isScenario(document *yamlfile.Document) bool {
	kind := document.Text("kind")
	return isOurGroup(document) || document.Has("steps") && (spelling.Nearest(kind, []string{Kind}) != "" || kind == "" && document.Has("name"))
}

func isOurGroup(document *yamlfile.Document) bool {
	group, _, _ := strings.Cut(document.Text("apiVersion"), "/")
	return spelling.Nearest(group, []string{"lockstep"}) != ""
}

func mentionsScenario(data []byte) bool {
	text := yamlfile.Text(data)
	return bytes.Contains(text, []byte(APIVersion)) || bytes.Contains(text, []byte("kind: "+Kind))
}

// loadDocument reports whether the document is in one of Lockstep's formats, or was meant to be.
func (l *loader) loadDocument(document *yamlfile.Document) (ours bool) {
	kind, ourGroup := document.Text("kind"), isOurGroup(document)
	meantKind := spelling.Nearest(kind, []string{Kind, reconcilers.Kind})
	switch {
	case ourGroup && meantKind == reconcilers.Kind:
		if l.lastController != document.File() {
			l.lastController = document.File()
			_, err := reconcilers.Load(document.File())
			place{file: document.File(), errs: &l.errs}.report(err)
		}
	case ourGroup && meantKind == "" && !document.Has("steps"):
		l.errs = append(l.errs, document.Errorf("kind", "%s", spelling.Unknown("kind", kind, []string{Kind, reconcilers.Kind})))
	case isScenario(document):
		l.loadScenario(document)
	default:
		return false
	}
	return true
}

func (l *loader) loadScenario(document *yamlfile.Document) {
	s := Scenario{File: document.File()}
	errs := document.Decode(&s)
	root := place{file: s.File, document: document, errs: &errs}
	if s.APIVersion == "" {
		root.key("apiVersion").failf("is missing; write %q", "apiVersion: "+APIVersion)
	}
	if s.Kind == "" {
		root.key("kind").failf("is missing; write %q", "kind: "+Kind)
	}
	if first, taken := l.named[s.Name]; taken && s.Name != "" {
		root.key("name").failf("%q is also the name of the scenario at %s", s.Name, first)
	} else {
		l.named[s.Name] = fmt.Sprintf("%s:%d", s.File, document.Line("name"))
	}
	s.plan(root, false)
	l.scenarios = append(l.scenarios, s)
	l.errs = append(l.errs, errs...)
}

// fileProblem says why path cannot be read, without repeating it, and offers a neighbour that exists.
func fileProblem(path string, err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err.Error()
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // without the folder there is nothing to offer
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	name := filepath.Base(path)
	return "no such file or folder" + spelling.Hint(name, slices.DeleteFunc(names, func(other string) bool { return other == name }))
}

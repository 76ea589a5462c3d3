package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build/chart"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

func manifestPaths(controller reconcilers.Controller) []string {
	return slices.Concat(controller.CRDs, controller.Webhooks, controller.Manifests)
}

// Survey returns the objects that a Controller names in a folder, and builds nothing. What a chart draws at
// random differs from call to call.
func Survey(controller reconcilers.Controller, source string) ([]json.RawMessage, error) {
	return readManifests(controller, source, chart.Release.Render)
}

// readManifests returns the objects that a Controller names, relative to the folder of its source.
func readManifests(controller reconcilers.Controller, source string, helm renderer) ([]json.RawMessage, error) {
	resolve := func(path string) string {
		path = cmp.Or(controller.Downloads[path], path)
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(source, path)
	}
	var objects []json.RawMessage
	if controller.Kustomize != "" {
		var err error
		if objects, err = kustomize(resolve(controller.Kustomize), resolve); err != nil {
			return nil, badinput.Errorf("kustomize %s: %w", controller.Kustomize, err)
		}
	}
	if controller.Helm != nil {
		more, err := helm.objects(controller, resolve(controller.Helm.Chart), controller.Helm.Values)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	for _, path := range manifestPaths(controller) {
		if isURL(path) && controller.Downloads[path] == "" {
			return nil, badinput.Mark(&MissingDownload{path})
		}
		read := ReadObjects
		if isChart(resolve(path)) {
			read = func(dir string) ([]json.RawMessage, error) { return helm.objects(controller, dir, nil) }
		}
		more, err := read(resolve(path))
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

// ReadObjects returns those in a file, or in the files of a folder.
func ReadObjects(path string) (objects []json.RawMessage, err error) {
	files, err := manifestFiles(path)
	if err != nil {
		return nil, badinput.Mark(err)
	}
	for _, file := range files {
		more, err := objectsIn(yamlfile.Read(file))
		if err != nil {
			return nil, badinput.Mark(err)
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

// kustomizing guards the schema that kustomize keeps in a global.
var kustomizing sync.Mutex

func kustomize(dir string, resolve func(string) string) ([]json.RawMessage, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	files := &offline{FileSystem: filesys.MakeFsOnDisk(), resolve: resolve}
	options := krusty.MakeDefaultOptions()
	// A download may lie anywhere, and many projects build with this too.
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err = cmp.Or(files.missing, err); err != nil {
		return nil, err
	}
	var objects []json.RawMessage
	for _, resource := range resources.Resources() {
		object, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", resource.CurId(), err)
		}
		// Marshal compacts, as the cache does, so that a first build and a later one give the same bytes.
		if object, err = json.Marshal(json.RawMessage(object)); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// manifestFiles returns a file itself, or the YAML and JSON files directly in a folder, by name.
func manifestFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	kustomizeFiles := append(konfig.RecognizedKustomizationFileNames(), "kustomizeconfig.yaml")
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
		if isManifest && !entry.IsDir() && !strings.HasPrefix(name, ".") && !slices.Contains(kustomizeFiles, name) {
			files = append(files, filepath.Join(path, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no manifest (.yaml, .yml or .json)", path)
	}
	return files, nil
}

// objectsIn returns the objects in a file, with the items of a List in its place.
func objectsIn(documents []*yamlfile.Document, errs yamlfile.Errors) ([]json.RawMessage, error) {
	var objects []json.RawMessage
	for _, document := range documents {
		object, more := document.JSON()
		errs = append(errs, more...)
		var list struct {
			Items []json.RawMessage `json:"items"`
		}
		switch {
		case document.Text("apiVersion") == "" || document.Text("kind") == "":
			errs = append(errs, document.Errorf("", "this is not a Kubernetes object: it needs apiVersion and kind"))
		case strings.HasSuffix(document.Text("kind"), "List") && document.Has("items") && json.Unmarshal(object, &list) == nil:
			objects = append(objects, list.Items...)
		default:
			objects = append(objects, object)
		}
	}
	return objects, errs.Err()
}

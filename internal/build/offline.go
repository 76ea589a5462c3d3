package build

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// MissingDownload is a URL among the manifests, for which the Controller names no file.
type MissingDownload struct{ URL string }

func (m *MissingDownload) Error() string {
	return fmt.Sprintf("the manifests name %s, and Lockstep fetches none, so that runs repeat. "+
		"Save it, and add to the Controller file: downloads: {%[1]q: PATH}", m.URL)
}

// isURL also knows the ways in which kustomize names a git repository.
var isURL = regexp.MustCompile(`^([a-z]+://|git::|git@|github\.com[/:])`).MatchString

// offline shows kustomize each kustomization with the user's files in place of its URLs.
type offline struct {
	filesys.FileSystem
	resolve func(string) string
	missing error
}

func (o *offline) ReadFile(name string) ([]byte, error) {
	content, err := o.FileSystem.ReadFile(name)
	var kustomization map[string]any
	if err != nil || !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) || yaml.Unmarshal(content, &kustomization) != nil {
		return content, err
	}
	var isChanged bool
	for _, key := range []string{"resources", "bases", "components", "crds", "patchesStrategicMerge"} {
		list, _ := kustomization[key].([]any)
		for i, item := range list {
			url, _ := item.(string)
			if !isURL(url) {
				continue
			}
			saved, _ := filepath.Abs(o.resolve(url)) // Stat fails for ""
			if _, err := os.Stat(saved); err != nil {
				o.missing = &MissingDownload{url}
				return nil, o.missing
			}
			if list[i], err = filepath.Rel(filepath.Dir(name), saved); err != nil {
				return nil, err
			}
			isChanged = true
		}
	}
	if isChanged {
		return yaml.Marshal(kustomization)
	}
	return content, nil
}

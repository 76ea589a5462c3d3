package kubebuilder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

// sample is an object in config/samples.
type sample struct{ unstructured.Unstructured }

// selector is how a scenario names it. The group tells it from a built-in kind of the same name.
func (s sample) selector() string {
	return strings.ToLower(s.GroupVersionKind().GroupKind().String()) + "/" + s.GetName()
}

// readSamples returns the first sample of each of the kinds.
func readSamples(dir string, kinds []string) ([]sample, error) {
	folder := filepath.Join(dir, "config", "samples")
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var samples []sample
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); entry.IsDir() || extension != ".yaml" && extension != ".yml" {
			continue
		}
		found, err := readObjects(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			sameKind := func(other sample) bool {
				return other.GroupVersionKind().GroupKind() == s.GroupVersionKind().GroupKind()
			}
			if slices.Contains(kinds, s.GetKind()) && s.GetName() != "" && !slices.ContainsFunc(samples, sameKind) {
				samples = append(samples, s)
			}
		}
	}
	return samples, err
}

func readObjects(path string) ([]sample, error) {
	documents, errs := yamlfile.Read(path)
	objects := make([]sample, len(documents))
	for i, document := range documents {
		s := &objects[i]
		errs = append(errs, document.Decode(&s.Object)...)
		// A fresh sample's spec holds only a comment, which reads as null, and its CRD requires a spec.
		if spec, present := s.Object["spec"]; present && spec == nil {
			s.Object["spec"] = map[string]any{}
		}
		// Nothing has created another namespace.
		s.SetNamespace("")
	}
	return objects, errs.Err()
}

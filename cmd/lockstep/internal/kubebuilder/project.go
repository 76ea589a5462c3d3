// Package kubebuilder reads a kubebuilder project, and writes its Controller file and a first scenario.
package kubebuilder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const kustomizeFolder = "config/default"

// Project is what Lockstep needs to know of one.
type Project struct {
	// Notes say what the user should look at.
	Notes []string

	dir, name, namespace string
	main                 program
	samples              []sample
}

// projectFile is the part of PROJECT that is read.
type projectFile struct {
	ProjectName string `json:"projectName"`
	Resources   []struct {
		Kind string `json:"kind"`
		// API is set for a type that the project defines.
		API      *struct{} `json:"api"`
		Webhooks *struct {
			Defaulting bool `json:"defaulting"`
			Validation bool `json:"validation"`
		} `json:"webhooks"`
	} `json:"resources"`
}

// Read looks at the project in dir, and changes nothing.
func Read(dir string) (*Project, error) {
	var described projectFile
	switch err := readYAML(filepath.Join(dir, "PROJECT"), &described); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no %s, so this is not the root of a kubebuilder project; "+
			"for any other, write the Controller file by hand as docs/controllers.md shows", filepath.Join(dir, "PROJECT"))
	case err != nil:
		return nil, err
	}
	var kustomization struct {
		Namespace string `json:"namespace"`
	}
	if err := readYAML(filepath.Join(dir, kustomizeFolder, "kustomization.yaml"), &kustomization); err != nil {
		return nil, err
	}
	p := &Project{dir: dir, name: controllerName(described.ProjectName), namespace: kustomization.Namespace}
	var kinds []string
	for _, resource := range described.Resources {
		if resource.API != nil {
			kinds = append(kinds, resource.Kind)
		}
		admits := resource.Webhooks != nil && (resource.Webhooks.Defaulting || resource.Webhooks.Validation)
		if resource.API != nil && !p.has("config/crd/bases") || admits && !p.has("config/webhook/manifests.yaml") {
			return nil, fmt.Errorf("the manifests of %s have not been generated; run make manifests first", resource.Kind)
		}
	}
	var err error
	if p.main, err = readProgram(dir); err != nil {
		return nil, err
	}
	if p.samples, err = readSamples(dir, kinds); err != nil {
		return nil, err
	}
	if !slices.Contains(p.main.flags, probeFlag) {
		p.Notes = append(p.Notes, "the program has no flag --"+probeFlag+"; add its readiness probe to the Controller file as ready")
	}
	if len(p.samples) == 0 {
		p.Notes = append(p.Notes, "config/samples has no object of the project's own kinds, so the scenario applies none")
	}
	return p, nil
}

func (p *Project) has(path string) bool {
	_, err := os.Stat(filepath.Join(p.dir, path))
	return err == nil
}

func readYAML[T any](path string, into *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func controllerName(projectName string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(projectName), "-"), "-")
	taken := []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "scenario", "lockstep", "director"}
	if slices.Contains(taken, name) {
		return name + "-operator"
	}
	return cmp.Or(name, "operator")
}

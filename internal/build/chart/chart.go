// Package chart renders a chart with Helm's own engine, into what helm install would create.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"
)

// Release is a chart to install.
type Release struct {
	// Chart is a folder, an archive, or the file in a folder that stands for its Chart.yaml.
	Chart           string
	Name, Namespace string
	// Values is untyped JSON.
	Values map[string]any
	// Kubernetes is the version that the templates are told.
	Kubernetes string
	// APIs are what the cluster serves, as "apps/v1" and "apps/v1/Deployment". The chart's own CRDs are added.
	APIs      []string
	IsUpgrade bool
}

// Manifest is YAML, and the file of the chart that it comes from.
type Manifest struct {
	File, Content string
	// IsBefore and IsAfter mark the hooks.
	IsBefore, IsAfter bool
}

// Render returns the CRDs, the templates, and then the hooks in their order.
func (r Release) Render() ([]Manifest, error) {
	loaded, err := load(r.Chart)
	if err != nil {
		return nil, err
	}
	files, err := r.execute(loaded)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, templates, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var all []Manifest
	for _, crd := range loaded.CRDObjects() {
		all = append(all, Manifest{File: crd.Filename, Content: string(crd.File.Data)})
	}
	for _, template := range templates {
		all = append(all, Manifest{File: template.Name, Content: template.Content})
	}
	before, after := helmrelease.HookPreInstall, helmrelease.HookPostInstall
	if r.IsUpgrade {
		before, after = helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade
	}
	slices.SortStableFunc(hooks, func(a, b *helmrelease.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	for _, hook := range hooks {
		if slices.Contains(hook.Events, before) {
			all = append(all, Manifest{File: hook.Path, Content: hook.Manifest, IsBefore: true})
		}
		if slices.Contains(hook.Events, after) {
			all = append(all, Manifest{File: hook.Path, Content: hook.Manifest, IsAfter: true})
		}
	}
	return all, nil
}

func (r Release) execute(loaded *helmchart.Chart) (map[string]string, error) {
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }) {
			return nil, fmt.Errorf("its folder charts lacks the dependency %s; run helm dependency build", wanted.Name)
		}
	}
	values := map[string]any{}
	maps.Copy(values, r.Values)
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return nil, err
	}
	version, err := common.ParseKubeVersion(r.Kubernetes)
	if err != nil {
		return nil, err
	}
	if wanted := loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		return nil, fmt.Errorf("its kubeVersion is %s, and the cluster runs Kubernetes %s; choose another with the scenario's kubernetes", wanted, version)
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *version, slices.Clone(r.APIs)
	for _, crd := range loaded.CRDObjects() {
		documents := releaseutil.SplitManifests(string(crd.File.Data))
		for _, name := range slices.Sorted(maps.Keys(documents)) {
			capabilities.APIVersions = append(capabilities.APIVersions, APIsOf([]byte(documents[name]))...)
		}
	}
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade}
	if r.IsUpgrade {
		options.Revision++
	}
	scope, err := commonutil.ToRenderValues(loaded, values, options, capabilities)
	if err != nil {
		return nil, err
	}
	return engine.Render(loaded, scope)
}

// APIsOf returns what an object adds to [Release.APIs], which is nothing unless it is a CRD.
func APIsOf(object []byte) (apis []string) {
	var crd struct {
		Kind string
		Spec struct {
			Group    string
			Names    struct{ Kind string }
			Versions []struct {
				Name   string
				Served bool
			}
		}
	}
	if !bytes.Contains(object, []byte("CustomResourceDefinition")) || yaml.Unmarshal(object, &crd) != nil || crd.Kind != "CustomResourceDefinition" {
		return nil
	}
	for _, version := range crd.Spec.Versions {
		if api := crd.Spec.Group + "/" + version.Name; version.Served {
			apis = append(apis, api, api+"/"+crd.Spec.Names.Kind)
		}
	}
	return apis
}

func load(path string) (*helmchart.Chart, error) {
	if extension := filepath.Ext(path); extension != ".yaml" && extension != ".yml" {
		return loader.Load(path)
	}
	metadata, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "chart")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS(filepath.Dir(path))); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, chartutil.ChartfileName), metadata, 0o600); err != nil {
		return nil, err
	}
	return loader.LoadDir(dir)
}

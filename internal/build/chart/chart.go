// Package chart renders a chart with Helm's own engine, into what helm install would create.
package chart

import (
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
}

// Manifest is YAML, and the file of the chart that it comes from.
type Manifest struct{ File, Content string }

// Render returns the CRDs, the templates, and then the hooks of an installation.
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
		all = append(all, Manifest{crd.Filename, string(crd.File.Data)})
	}
	for _, template := range templates {
		all = append(all, Manifest{template.Name, template.Content})
	}
	for _, hook := range hooks {
		if slices.Contains(hook.Events, helmrelease.HookPreInstall) || slices.Contains(hook.Events, helmrelease.HookPostInstall) {
			all = append(all, Manifest{hook.Path, hook.Manifest})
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
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	scope, err := commonutil.ToRenderValues(loaded, values, options, capabilities)
	if err != nil {
		return nil, err
	}
	return engine.Render(loaded, scope)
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

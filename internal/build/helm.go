package build

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build/chart"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/machine/hooks"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

const (
	helmName    = "helm"
	helmPackage = "internal/build/chart/main"
)

// renderer turns a release into its manifests.
type renderer func(chart.Release) ([]chart.Manifest, error)

// helm renders in virtual time. Charts make passwords and certificates, which must be the same in every
// run, and valid at the simulation's date.
func (b *Builder) helm(ctx context.Context) renderer {
	return func(release chart.Release) (manifests []chart.Manifest, err error) {
		if !hooks.Supported {
			manifests, err = release.Render()
			return manifests, badinput.Mark(err)
		}
		program, err := b.fromSources(ctx, helmName, lockstep.Sources(), helmPackage)
		if err != nil {
			return nil, err
		}
		dir, err := os.MkdirTemp("", "lockstep-helm")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		file, log := filepath.Join(dir, "release.json"), filepath.Join(dir, "log")
		if err := writeJSON(file, release); err != nil {
			return nil, err
		}
		status, err := runAlone(ctx, child.Spec{Path: program.Path, Args: []string{"helm", file}, Env: []string{"TZ=UTC", "TMPDIR=" + dir}, Dir: dir, Log: log})
		if err != nil {
			return nil, err
		}
		if status != "exit status 0" {
			words, _ := os.ReadFile(log) // the status is there at least
			return nil, badinput.Errorf("%s", cmp.Or(strings.TrimSpace(string(words)), status))
		}
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		return manifests, json.Unmarshal(content, &manifests)
	}
}

// runAlone runs a hooked program that sees the machine's files.
func runAlone(ctx context.Context, spec child.Spec) (status string, err error) {
	machine := conductor.New(conductor.Options{Core: child.AnyCore, Start: conductor.Epoch.Add(-time.Minute)})
	defer machine.Close()
	err = machine.Start(conductor.Spec{
		Spec: spec, Name: spec.Args[0], Address: netip.AddrFrom4([4]byte{10, 1, 0, 1}), Mounts: []conductor.Mount{{At: "/", From: "/"}}, Timeless: true,
	})
	if err != nil {
		return "", err
	}
	ended, err := machine.Next(ctx)
	return ended.Status, err
}

// isChart reports whether a folder holds one.
func isChart(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "Chart.yaml"))
	return err == nil
}

func (render renderer) objects(controller reconcilers.Controller, path string, values map[string]any) (objects []json.RawMessage, err error) {
	apiServer, _ := reconcilers.Lookup(reconcilers.APIServer) // it is in the catalogue
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, badinput.Mark(err)
	}
	installation := controller.Installation
	kubernetes := cmp.Or(installation.Kubernetes, apiServer.Source.Version)
	manifests, err := render(chart.Release{
		Chart: path, Values: values, Kubernetes: kubernetes, IsUpgrade: installation.IsUpgrade,
		APIs: append(builtin.ServedAPIs(kubernetes), installation.APIs...),
		Name: controller.Name, Namespace: cmp.Or(controller.Namespace, metav1.NamespaceDefault),
	})
	if err != nil {
		return nil, fmt.Errorf("the chart %s: %w", path, err)
	}
	for _, manifest := range manifests {
		more, err := objectsIn(yamlfile.Parse(manifest.File+" (as rendered)", []byte(manifest.Content)))
		if err != nil {
			return nil, badinput.Mark(err)
		}
		for _, object := range more {
			if object, err = markHook(object, manifest); err != nil {
				return nil, badinput.Errorf("%s: %w", manifest.File, err)
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// markHook is needed because Helm's own annotation means nothing among the manifests that kubectl applies.
func markHook(document json.RawMessage, from chart.Manifest) (json.RawMessage, error) {
	when := reconcilers.BeforeHook
	if from.IsAfter {
		when = reconcilers.AfterHook
	} else if !from.IsBefore {
		return document, nil
	}
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(document); err != nil {
		return nil, err
	}
	if err := unstructured.SetNestedField(object.Object, when, "metadata", "annotations", reconcilers.HookAnnotation); err != nil {
		return nil, err
	}
	return json.Marshal(object.Object)
}

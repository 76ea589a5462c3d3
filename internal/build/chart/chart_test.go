package chart

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func TestRender(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	hook := func(event string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("kind: Job\nmetadata: {name: a, annotations: {helm.sh/hook: " + event + "}}")}
	}
	g.Expect(os.CopyFS(dir, fstest.MapFS{
		"Chart.in.yaml":         {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"Needy.yaml":            {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db}]}")},
		"values.yaml":           {Data: []byte("{a: own, b: own}")},
		"crds/one.yaml":         {Data: []byte("kind: CustomResourceDefinition")},
		"templates/NOTES.txt":   {Data: []byte("Thanks")},
		"templates/config.yaml": {Data: []byte("kind: {{ .Release.Name }}-{{ .Release.Namespace }}-{{ .Values.a }}-{{ .Values.b }}-{{ .Capabilities.KubeVersion.Minor }}")},
		"templates/before.yaml": hook("pre-install"), "templates/test.yaml": hook("test"), "templates/last.yaml": hook("post-delete"),
	})).To(Succeed())
	release := Release{Chart: filepath.Join(dir, "Chart.in.yaml"), Name: "name", Namespace: "space", Values: map[string]any{"b": "given"}, Kubernetes: "v1.35.1"}
	g.Expect(release.Render()).To(HaveExactElements(
		HaveField("File", "shop/crds/one.yaml"), HaveField("Content", "kind: name-space-own-given-35"), HaveField("File", "shop/templates/before.yaml")))

	release.Chart = filepath.Join(dir, "Needy.yaml")
	g.Expect(release.Render()).Error().To(MatchError(ContainSubstring("lacks the dependency db; run helm dependency build")))
}

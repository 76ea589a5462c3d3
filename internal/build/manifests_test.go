package build

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

var _ = Describe("manifests", func() {
	account := func(name string) string {
		return `{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "` + name + `"}}`
	}

	It("come from kustomize, folders and files, in that order", func() {
		source := tree{
			"default/kustomization.yaml": "namePrefix: widget-\nresources: [a.yaml]\n",
			"default/a.yaml":             account("a"),
			"crds/kustomization.yaml":    "resources: []\n",
			"crds/README.md":             "Not a manifest.",
			"crds/b.yaml":                "---\n" + account("b") + "\n---\n# nothing\n---\n" + account("c"),
			"list.json":                  `{"apiVersion": "v1", "kind": "List", "items": [` + account("d") + `]}`,
		}.write()
		objects, err := Survey(reconcilers.Controller{Kustomize: "default", CRDs: []string{"crds"}, Manifests: []string{"list.json"}}, source)
		Expect(err).NotTo(HaveOccurred())
		names := []string{"widget-a", "b", "c", "d"}
		Expect(objects).To(HaveLen(len(names)))
		for i, name := range names {
			Expect(objects[i]).To(MatchJSON(account(name)))
		}
	})

	DescribeTable("have their mistakes named", func(controller reconcilers.Controller, message string) {
		_, err := Survey(controller, tree{"values.yaml": "\nreplicas: 2\n", "empty/README.md": ""}.write())
		Expect(err).To(MatchError(badinput.Err))
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("no object", reconcilers.Controller{CRDs: []string{"values.yaml"}}, "values.yaml:2: this is not a Kubernetes object"),
		Entry("no file", reconcilers.Controller{Webhooks: []string{"gone.yaml"}}, "gone.yaml: no such file"),
		Entry("an empty folder", reconcilers.Controller{CRDs: []string{"empty"}}, "holds no manifest"),
		Entry("no kustomization", reconcilers.Controller{Kustomize: "empty"}, "kustomize empty: unable to find"),
	)
})

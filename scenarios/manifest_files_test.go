package scenarios_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A folder of manifests", func() {
	const scenario = heading + "steps: [{apply: shop}]"
	named := func(name string) string { return strings.Replace(configMap, "settings", name, 1) }

	It("gives the files that kubectl takes, by name", func() {
		enter(files{
			"s.yaml": scenario, "shop/b.yml": named("b"), "shop/a.yaml": named("a"), "shop/blank.yaml": "# nothing\n",
			"shop/c.json":    `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}`,
			"shop/notes.txt": "{", "shop/deeper.yaml/d.yaml": named("d"),
		})
		Expect(*runsIn("s.yaml")[0].Steps[0].Apply).To(HaveExactElements(
			HaveField("Object", MatchYAML(named("a"))), HaveField("Object", MatchYAML(named("b"))), HaveField("Object", MatchYAML(named("c")))))
	})

	DescribeTable("is refused",
		func(name, text, mistake string) {
			enter(files{"s.yaml": scenario, "shop/" + name: text})
			Expect(mistakesIn("s.yaml")).To(ConsistOf(mistake))
		},
		Entry(nil, "notes.txt", "", "s.yaml:4: steps[0].apply: the folder shop has no .yaml, .yml or .json file"),
		Entry(nil, "base/a.yaml", configMap, "s.yaml:4: steps[0].apply: the folder shop has no .yaml, .yml or .json file; folders in it are not searched"),
		Entry(nil, "A.YAML", configMap, "s.yaml:4: steps[0].apply: the folder shop has no .yaml, .yml or .json file; the extension of A.YAML must be in lower case"),
		Entry(nil, "a.yaml", "---\n", "s.yaml:4: steps[0].apply: the files in shop hold no manifest"),
		Entry(nil, "a.yaml", "apiVersion: v1\nkind: Pod\nmetdata: {name: a}", `shop/a.yaml:3: metdata: unknown key "metdata"; did you mean "metadata"?`),
	)
})

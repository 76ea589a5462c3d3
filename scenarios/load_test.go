package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/scenarios"
)

func named(name string) string { return strings.Replace(heading, "example", name, 1) + oneStep }

func namesIn(paths ...string) []string {
	GinkgoHelper()
	loaded, err := scenarios.Load(paths...)
	Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, scenario := range loaded {
		names = append(names, scenario.Name)
	}
	return names
}

var _ = Describe("Load", func() {
	It("finds the scenarios in a folder, and passes over the rest", func() {
		enter(files{
			"b.yaml":                 named("second") + "---\n" + configMap + "\n---\n" + named("third"),
			"a.YML":                  named("first"),
			"deep/c.json":            `{"apiVersion": "lockstep/v1", "kind": "Scenario", "name": "fourth", "steps": [{"sleep": "1s"}]}`,
			"manifest.yaml":          configMap,
			"controller.yaml":        widget,
			"chart/template.yaml":    "{{- if .Values.on }}\nkind: Pod\n{{- end }}",
			"empty.yaml":             "",
			"notes.txt":              named("text"),
			".hidden/a.yaml":         named("hidden"),
			"vendor/upstream/a.yaml": named("vendored"),
		})
		Expect(namesIn(".")).To(Equal([]string{"first", "second", "third", "fourth"}))
	})

	It("reads a file once, however it is reached", func() {
		enter(files{"all/a.yaml": named("once"), "all/m.yaml": configMap})
		Expect(os.Symlink("a.yaml", "all/link.yaml")).To(Succeed())
		Expect(os.Symlink(".", "all/loop")).To(Succeed())
		Expect(namesIn("all/a.yaml", "all/m.yaml", "all", "./all/")).To(Equal([]string{"once"}))
	})

	It("reads scenarios in a List", func() {
		enter(files{"a.yaml": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: lockstep/v1, kind: Scenario, name: item, steps: [sleep: 1s]}"})
		Expect(namesIn(".")).To(Equal([]string{"item"}))
	})

	It("reports the mistakes of all files together, in order", func() {
		enter(files{
			"a.yaml": heading + "steps:\n- slep: 5\n- heal: outage\n- expect: {object: pods, cel: 'self.'}\ntgas: [a]",
			"b.yaml": named("example"),
			"c.yaml": heading + "steps: [",
		})
		Expect(mistakesIn(".")).To(HaveExactElements(
			`a.yaml:5: steps[0]: unknown key "slep"; did you mean "sleep"?`,
			`a.yaml:5: steps[0].sleep: the duration 5 has no unit; did you mean "5s"?`,
			HavePrefix(`a.yaml:6: steps[1].heal`),
			HavePrefix(`a.yaml:7: steps[2].expect.cel: bad CEL`),
			`a.yaml:8: unknown key "tgas"; did you mean "tags"?`,
			`b.yaml:3: name: "example" is also the name of the scenario at a.yaml:3`,
			HavePrefix(`c.yaml:4: invalid YAML`),
		))
	})

	DescribeTable("does not pass over a file that was meant for it",
		func(text, problem string) {
			enter(files{"a.yaml": text, "good.yaml": named("good")})
			Expect(mistakesIn(".")).To(ContainElement(ContainSubstring(problem)))
		},
		Entry(nil, strings.Replace(named("a"), "Scenario", "Senario", 1), `a.yaml:2: kind: unknown kind "Senario"; did you mean "Scenario"?`),
		Entry(nil, strings.Replace(named("a"), "lockstep/v1", "lokstep/v1", 1), `did you mean "lockstep/v1"?`),
		Entry(nil, strings.Replace(named("a"), "lockstep/v1", "v1", 1), `unknown apiVersion "v1"`),
		Entry(nil, "name: a\n"+oneStep, `apiVersion: is missing`),
		Entry(nil, "{apiVersion: lockstep/v1, kind: Plan}", `the choices are Scenario, Controller`),
		Entry(nil, strings.Replace(widget, "source", "sauce", 1), `sauce`),
	)

	It("says so when there is nothing to run", func() {
		enter(files{"manifest.yaml": configMap})
		Expect(mistakesIn(".")).To(ConsistOf(ContainSubstring("no scenario found")))
		Expect(mistakesIn("manifest.yml")).To(ConsistOf(`manifest.yml: no such file or folder; did you mean "manifest.yaml"?`))
	})

	It("keeps control characters out of its messages", func() {
		enter(files{"a.yaml": heading + `steps: [{heal: "\e[2J"}, {apply: "\e[2J"}]`})
		Expect(mistakesIn(".")).To(HaveEach(Not(ContainSubstring("\x1b"))))
	})
})

var _ = Describe("The library", func() {
	It("is valid, and each scenario is named after its file and described", func() {
		for _, run := range runsIn(".") {
			Expect(filepath.Base(run.File)).To(Equal(run.Scenario + ".yaml"))
			Expect(run.Description).NotTo(BeEmpty(), run.File)
		}
	})

	It("has the 23 specs of the Job e2e suite", func() {
		fromE2E := HaveField("Source", HaveSuffix("test/e2e/apps/job.go"))
		var specs []scenarios.Run
		Expect(runsIn("job")).To(ContainElement(fromE2E, &specs))
		Expect(specs).To(HaveLen(23))
	})
})

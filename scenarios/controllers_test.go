package scenarios

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("an operator's Controller", func() {
	runOf := func(controller, scenario string) (Run, error) {
		dir := GinkgoT().TempDir()
		const header = "apiVersion: lockstep/v1\nkind: Controller\nsource: {module: example.com/op, version: v1.0.0}\n"
		for name, content := range map[string]string{
			"op.yaml": header + "name: op\n" + controller, "needy.yaml": header + "name: needy\nrequires: [./op.yaml]",
			"run.yaml": "apiVersion: lockstep/v1\nkind: Scenario\nname: run\n" + scenario,
		} {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
		}
		loaded, err := Load(filepath.Join(dir, "run.yaml"))
		if err != nil {
			return Run{}, err
		}
		runs, err := loaded[0].Runs()
		return runs[0], err
	}
	const several, uses = "images: {a: ./cmd/api, b: ./cmd/webhook}", "controllers: [{use: op.yaml}]\n"

	It("brings what it requires, once", func() {
		run, err := runOf("requires: [cert-manager, kueue]", `controllers: [{use: needy.yaml}, {use: kueue, replicas: 2}]
steps: [{restart: cert-manager/webhook/leader}, {inject: {name: slow, request: {from: cert-manager/cainjector}, do: refuse}}]`)
		Expect(err).NotTo(HaveOccurred())
		Expect(run.Controllers).To(HaveExactElements(HaveField("Use", HaveSuffix("needy.yaml")), ControllerUse{Use: "kueue", Replicas: 2},
			HaveField("Use", HaveSuffix("op.yaml")), ControllerUse{Use: "cert-manager", Replicas: 1}))
	})

	DescribeTable("is refused with the place and the cause", func(controller, scenario, message string) {
		if !strings.Contains(scenario, "steps:") {
			scenario += "\nsteps: [{sleep: 1s}]"
		}
		Expect(runOf(controller, scenario)).Error().To(MatchError(MatchRegexp(`\.yaml:\d+.*` + regexp.QuoteMeta(message))))
	},
		Entry(nil, "requires: [./needy.yaml]", uses, "op requires needy requires op"),
		Entry(nil, "requires: [certmanager]", uses, `did you mean "cert-manager"?`),
		Entry(nil, "requires: [./lost.yaml]", uses, "lost.yaml"),
		Entry(nil, "helm: {values: {a: b}}", uses, "needs a chart"),
		Entry(nil, `images: {"op:v1": .}`, uses, `leave out the tag and the digest, as in "op"`),
		Entry(nil, "images: {op: ./...}", uses, "is not one package"),
		Entry(nil, "images: {a: ./a/cmd, b: ./b/cmd}", uses, "would both run as op/cmd"),
		Entry(nil, "images: {op: .}\nready: http://localhost/", uses, "the pod's own probes"),
		Entry(nil, "images: {op: .}\nargs: ['${HOST}']", uses, "${HOST} has no value"),
		Entry(nil, "images: {op: .}", "controllers: [{use: op.yaml, config: {a: b}}]", "reads what its manifests mount"),
		Entry(nil, several, "controllers: [{use: op.yaml, args: [-v]}]", "each of several programs"),
		Entry(nil, several, uses+"steps: [{kill: op/webhok}]", `did you mean "op/webhook"?`),
		Entry(nil, several, uses+"steps: [{restart: {process: op/api, version: v1.1.0}}]", "a version is for all of op"),
	)
})

package main

import (
	"context"
	"os"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

var scaffold = fstest.MapFS{
	"PROJECT":                           {Data: []byte("projectName: Web_Shop\nresources: [{kind: Widget, api: {}}]")},
	"config/default/kustomization.yaml": {Data: []byte("namespace: shop-system")},
	"config/crd/bases/widgets.yaml":     {},
	"config/samples/kustomization.yaml": {Data: []byte("resources: [widget.yaml]")},
	"config/samples/widget.yaml":        {Data: []byte("apiVersion: shop.example/v1\nkind: Widget\nmetadata: {name: one}\nspec:\n  # nothing yet")},
	"cmd/main.go": {Data: []byte(`package main
		func main() {
			flag.StringVar(&probe, "health-probe-bind-address", ":8081", "")
			elect := flag.Bool("leader-elect", false, "")
			// flag.IntVar(&port, "webhook-port", 9443, "")
			start(Options{LeaderElectionID: "1234.example"})
		}`)},
}

var _ = Describe("a newcomer's commands", func() {
	var d *desk
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		GinkgoT().Setenv("LOCKSTEP_CACHE", GinkgoT().TempDir())
		Expect(os.CopyFS("shop", scaffold)).To(Succeed())
		d = &desk{ctx: context.Background(), result: reports.Run{Verdict: trace.Passed}, afterEachRun: func() {}}
	})

	It("init passes only the flags that the manager has, and mends an empty sample", func() {
		Expect(d.lockstep("init shop")).To(BeZero(), d.stderr)
		Expect(reconcilers.Load("shop/test/lockstep/controller.yaml")).To(And(
			HaveField("Name", "web-shop"), HaveField("Lease", "shop-system/1234.example"), HaveField("Source.Dir", HaveSuffix("/shop")),
			HaveField("Args", ConsistOf("--leader-elect", HavePrefix("--health-probe-bind-address="))),
		))
		loaded, err := scenarios.Load("shop/test/lockstep")
		Expect(err).NotTo(HaveOccurred())
		Expect(string((*loaded[0].Steps[0].Apply)[0].Object)).To(ContainSubstring(`"spec":{}`))
	})

	It("init replaces nothing", func() {
		Expect(os.WriteFile("shop/first.yaml", []byte("mine"), 0o644)).To(Succeed())
		Expect(d.lockstep("init shop --into .")).To(Equal(exitBadInput))
		Expect(os.ReadFile("shop/first.yaml")).To(BeEquivalentTo("mine"))
		Expect("shop/controller.yaml").NotTo(BeAnExistingFile())
	})

	DescribeTable("init says what is missing", func(path, message string) {
		Expect(os.RemoveAll("shop/" + path)).To(Succeed())
		Expect(d.lockstep("init shop")).To(Equal(exitBadInput))
		Expect(d.stderr).To(ContainSubstring(message))
	},
		Entry(nil, "PROJECT", "not the root of a kubebuilder project"),
		Entry(nil, "config/crd", "make manifests"),
		Entry(nil, "cmd", "no main.go"),
	)

	It("list prints what run takes", func() {
		Expect(d.lockstep("list library:kueue --tag webhook")).To(BeZero(), d.stderr)
		Expect(d.stdout).To(MatchRegexp(`library:kueue/podsready-webhook-outage .* fix-removed\*`))
		Expect(d.stdout).NotTo(ContainSubstring("kueue/preemption"))
		Expect(d.lockstep("run library:kueue/podsready-webhook-outage")).To(BeZero(), d.stderr)
		Expect(d.stdout).To(ContainSubstring("podsready-webhook-outage/fix-removed"))
	})

	DescribeTable("refuse", func(commandLine, message string) {
		Expect(d.lockstep(commandLine)).To(Equal(exitBadInput))
		Expect(d.stderr).To(ContainSubstring(message))
	},
		Entry(nil, "run library:kueue/admision", "did you mean library:kueue/admission?"),
		Entry(nil, "lint library:../..", "the library has no"),
		Entry(nil, "list library:job --tag nonesuch", "no scenario has nonesuch"),
		Entry(nil, "up library:job", "up takes one"),
		Entry(nil, "up --clock virtual", "only the real clock"),
		Entry(nil, "up --kubeconfig shop/PROJECT", "PROJECT exists"),
	)
})

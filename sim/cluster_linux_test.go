package sim

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("the whole cluster", Label("cluster"), func() {
	const user, usersCluster = "./testdata/suites/cluster", "testdata/suites/cluster/cluster.yaml"

	It("does what a real one does", func(ctx context.Context) {
		results := run(ctx, load(GinkgoT(), "testdata/cluster"), Options{Seed: 1, Out: GinkgoT().TempDir()})
		Expect(unexpected(results)).To(BeEmpty())
		outage := results[slices.IndexFunc(results, func(r Result) bool { return r.Scenario == "apiserver-outage-spares-nodes" })]
		Expect(os.ReadFile(filepath.Join(outage.Dir, "logs/kube-controller-manager-0.log"))).To(ContainSubstring("connect: connection refused"))
		for _, result := range results {
			warnings := map[string][]string{
				"claim-of-default-class": {"the provisioner disks.example.com is not modelled"}, "volume-life": {"the provisioner disks.example.com is not modelled"},
				"check-through-conversion":   {"converted may have come true sooner"},
				"claims-cloned-and-attached": {"a claim whose dataSource is a VolumeSnapshot"},
				"hook-with-unknown-program":  {"container main of image nginx:1.27: a hook is taken to succeed"},
				"probe-with-unknown-program": {"container main of image redis:7: a probe is taken to succeed"},
				"wait-loops":                 {"container wait of image postgres:16: pg_isready is taken for a client"},
			}[result.Scenario]
			Expect(result.Warnings).To(HaveLen(len(warnings)), result.Scenario)
			for i, warning := range warnings {
				Expect(result.Warnings[i]).To(HavePrefix(warning))
			}
		}
	})

	It("does not pass a run in which no guess about a container is right", func(ctx context.Context) {
		result := run(ctx, load(GinkgoT(), "testdata/no-right-guess.yaml"), Options{Seed: 1})[0]
		Expect(result.Verdict).To(Equal(trace.Failed))
		Expect(result.FailedAt).To(Equal("container check of image app"))
		Expect(result.Found).To(ContainSubstring("the file /etc/optional.conf"), "and the step has held: no pod became Ready")
	})

	It("does so under the real clock too", Label("slow", "clocks"), func(ctx context.Context) {
		Expect(unexpected(run(ctx, load(GinkgoT(), "testdata/cluster"), Options{Seed: 1, Clock: Real, Jobs: 4}))).To(BeEmpty())
	})

	It("gives logs, exec, the proxies and names to a test binary, the same when it is forked", func(ctx context.Context) {
		forked := runTests(ctx, user, TestOptions{Seed: 1, Seeds: 2, ClusterFile: usersCluster})
		Expect(unexpected(forked)).To(BeEmpty())
		Expect(requestsOf(forked[0])).To(ContainElements(
			And(HaveField("From", "test"), HaveField("By", trace.BySpec), HaveField("Resource", "pods"), HaveField("Site", ContainSubstring("/cluster_test.go:"))),
			And(HaveField("From", "kube-scheduler/0"), HaveField("By", trace.ByController), HaveField("Site", HavePrefix("k8s.io/kubernetes@"))),
		))
		Expect(forked[0].ReplayCommand()).To(Equal("lockstep test --cluster=" + usersCluster + " --seed 1 " + user))
		Expect(hashes(runTests(ctx, user, TestOptions{Seed: 1, ClusterFile: usersCluster}))).To(Equal(hashes(forked[:1])))
	})

	It("gives logs, exec and the proxies to the holder of Up's kubeconfig, at reserved addresses", func(ctx context.Context) {
		up, end := context.WithCancel(ctx)
		defer end()
		Expect(Up(up, load(GinkgoT(), usersCluster)[0], Options{}, func(live Live) error {
			defer end()
			kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
			Expect(os.WriteFile(kubeconfig, live.Kubeconfig, 0o600)).To(Succeed())
			test := exec.CommandContext(ctx, "go", "test", "-count=1", "-vet=off", user)
			test.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "REAL_CLOCK=1")
			output, err := test.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), string(output))
			return nil
		})).To(Succeed())
	})

	It("passes Kubernetes' own specs of Jobs, and those of [sig-apps] Conformance", Label("slow", "e2e"), func(ctx context.Context) {
		module := GinkgoT().TempDir()
		for to, from := range map[string]string{
			"go.mod": "../internal/build/pins/default.mod", "go.sum": "../internal/build/pins/default.sum", "e2e_test.go": "testdata/suites/e2e/e2e_test.go",
		} {
			content, err := os.ReadFile(from)
			Expect(err).NotTo(HaveOccurred())
			Expect(os.WriteFile(filepath.Join(module, to), content, 0o600)).To(Succeed())
		}
		// The specs of the kubelet and the network need a few modules that no pinned program does.
		complete := exec.CommandContext(ctx, "go", "get", "-t", ".")
		complete.Dir = module
		Expect(complete.CombinedOutput()).Error().NotTo(HaveOccurred())
		const job, conformance = "[sig-apps] Job ", "[Conformance]"
		focus := `-ginkgo.focus=\[sig-apps\] (Job |.*\[Conformance\])`
		result := runTests(ctx, ".", TestOptions{Dir: module, Seed: 1, Cluster: true, Args: []string{focus}})[0]
		specs := func(verdict trace.Verdict, named string) []reports.Spec {
			return slices.DeleteFunc(slices.Clone(result.Suite.Specs), func(spec reports.Spec) bool {
				return spec.Verdict != verdict || !strings.Contains(spec.Name, named)
			})
		}
		GinkgoWriter.Println("simulated:", result.SimulatedSeconds, "s; in all:", result.WallSeconds, "s")
		// docs/results.md says why.
		Expect(specs(trace.Failed, "")).To(ConsistOf(HaveField("Name", ContainSubstring("proportional scaling"))))
		Expect(specs(trace.Passed, job)).To(HaveLen(29))
		Expect(specs(trace.Passed, conformance)).To(HaveLen(59))
	})
})

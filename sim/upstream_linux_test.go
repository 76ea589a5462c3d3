package sim

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	kueueModule = "sigs.k8s.io/kueue@v0.17.8"
	kueueSuites = kueueModule + "/test/integration/singlecluster/"
)

// useKueueProject gives Kueue's suites a project folder that they can write to, with the manifests that its Makefile
// would have rendered.
func useKueueProject(t interface {
	fataler
	TempDir() string
	Setenv(name, value string)
}) {
	var module struct{ Dir string }
	listing, err := exec.Command("go", "mod", "download", "-json", kueueModule).Output()
	if err == nil {
		err = json.Unmarshal(listing, &module)
	}
	project := t.TempDir()
	for to, from := range map[string]string{
		"config/components/webhook": "config/components/webhook", "hack/testing/agnhost": "hack/testing/agnhost",
		"config/components/crd/_output": "config/components/crd/bases",
	} {
		if err == nil {
			err = os.CopyFS(filepath.Join(project, to), os.DirFS(filepath.Join(module.Dir, from)))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PROJECT_DIR", filepath.Join(project, "bin"))
}

// keepCoresBusy lasts until ctx ends.
func keepCoresBusy(ctx context.Context) {
	for range runtime.NumCPU() {
		go func() {
			for ctx.Err() == nil {
				runtime.Gosched()
			}
		}()
	}
}

var _ = DescribeTable("an upstream suite passes unchanged, with one hash forked and alone under load", Label("slow", "suites"),
	func(ctx context.Context, pkg string) {
		useKueueProject(GinkgoT())
		forked := runTests(ctx, pkg, TestOptions{Seed: 1, Seeds: 2})
		Expect(unexpected(forked)).To(BeEmpty())
		keepCoresBusy(ctx)
		Expect(hashes(runTests(ctx, pkg, TestOptions{Seed: 1}))).To(Equal(hashes(forked[:1])))
	},
	Entry(nil, kueueSuites+"scheduler"), Entry(nil, kueueSuites+"scheduler/fairsharing"), Entry(nil, kueueSuites+"scheduler/podsready"),
	Entry(nil, kueueSuites+"controller/core"), Entry(nil, kueueSuites+"controller/jobs/job"), Entry(nil, kueueSuites+"controller/jobs/pod"),
	Entry(nil, kueueSuites+"webhook/core"),
)

// That spec counts Jobs while the controller makes them, and fails under plain envtest too: https://github.com/kubernetes-sigs/jobset/issues/1133
var _ = It("JobSet's suite passes unchanged on the seeds that spare its known flake, with one hash under load", Label("slow", "suites"), func(ctx context.Context) {
	const suite, flake = "sigs.k8s.io/jobset@v0.11.1/test/integration/controller", "jobset_controller_test.go:1501"
	forked := runTests(ctx, suite, TestOptions{Seed: 1, Seeds: 6})
	Expect(reports.SpecFailures(forked)).NotTo(ContainElement(HaveField("Spec.Place", Not(HaveSuffix(flake)))))
	passed := slices.IndexFunc(forked, func(run Result) bool { return run.Verdict == trace.Passed })
	Expect(passed).NotTo(Equal(-1), "no seed passes")
	keepCoresBusy(ctx)
	Expect(hashes(runTests(ctx, suite, TestOptions{Seed: forked[passed].Seed}))).To(Equal(hashes(forked[passed : passed+1])))
})

var _ = Describe("stalls in Kueue's core suite", Label("slow", "flakes"), func() {
	It("find three known flakes, which replay and shrink", func(ctx context.Context) {
		const core, batch, mostSeeds = kueueSuites + "controller/core", 20, 600
		useKueueProject(GinkgoT())
		missing := []string{"workload_controller_test.go:791", "clusterqueue_controller_test.go:1045", "localqueue_controller_test.go:538"}
		for seed := uint64(1); len(missing) > 0 && seed < mostSeeds; seed += batch {
			for _, failure := range reports.SpecFailures(runTests(ctx, core, TestOptions{Seed: seed, Seeds: batch, Stalls: true})) {
				first := failure.Runs[0]
				GinkgoWriter.Println("seed", first.Seed, "fails at", failure.Spec.Place)
				known := slices.Index(missing, filepath.Base(failure.Spec.Place))
				if known < 0 {
					continue
				}
				missing = slices.Delete(missing, known, known+1)
				Expect(hashes(runTests(ctx, core, TestOptions{Seed: first.Seed, Stalls: true}))).To(Equal(hashes(failure.Runs[:1])))
				shrunk, err := ShrinkTest(ctx, core, failure.Spec.Name, TestOptions{Seed: first.Seed})
				Expect(err).NotTo(HaveOccurred())
				Expect(shrunk.Places).NotTo(BeEmpty())
				GinkgoWriter.Println(strings.Join(shrunk.Places, "\n"))
			}
		}
		Expect(missing).To(BeEmpty())
	})
})

// BenchmarkKueueSuite runs one test binary with the same etcd and API server: as go test would, and in
// virtual time on one core. No time includes a build.
func BenchmarkKueueSuite(b *testing.B) {
	useKueueProject(b)
	options := TestOptions{Seed: 1, Seeds: 2, Jobs: 1}
	err := options.inSession(b.Context(), []string{kueueSuites + "controller/core"}, func(s *Session, found build.Tests) error {
		packages, err := s.planTests(b.Context(), found.Packages, options)
		if err != nil {
			return err
		}
		built := packages[0].tests.suite
		assets := b.TempDir()
		for name, program := range built.Assets {
			if err := os.Symlink(program, filepath.Join(assets, name)); err != nil {
				return err
			}
		}
		for b.Loop() {
			options.Out = b.TempDir()
			played, err := s.playTests(b.Context(), packages, options, nil)
			if failures := unexpected(played); err != nil || len(failures) > 0 {
				b.Fatal(err, failures)
			}
			first, further := played[0], played[1]
			plain := exec.CommandContext(b.Context(), built.Program.Path)
			plain.Dir, plain.Env = found.Packages[0].Dir, append(os.Environ(), "KUBEBUILDER_ASSETS="+assets)
			began := time.Now()
			if output, err := plain.CombinedOutput(); err != nil {
				b.Fatalf("plain envtest: %v\n%s", err, output)
			}
			b.ReportMetric(time.Since(began).Seconds(), "s/plain-envtest")
			b.ReportMetric(first.WallSeconds, "s/first-seed")
			b.ReportMetric(further.WallSeconds, "s/further-seed")
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}

package sim

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// victimVariable makes the test binary a program that plays a long scenario under the clock that it names.
const victimVariable = "LOCKSTEP_TEST_VICTIM"

func TestMain(m *testing.M) {
	clock := os.Getenv(victimVariable)
	if clock == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	session, err := Open(ctx, Options{})
	if err != nil {
		panic(err)
	}
	defer session.Close()
	fmt.Println(session.workspace.folder.Name())
	_, err = session.Run(ctx, sleeping(10*time.Hour), Options{Clock: Clock(clock)})
	fmt.Fprintln(os.Stderr, err)
}

func sleeping(duration time.Duration) []scenarios.Scenario {
	return []scenarios.Scenario{{Name: "asleep", Steps: []scenarios.Step{{Sleep: &metav1.Duration{Duration: duration}}}}}
}

// processesIn returns the /proc folders of the processes that work below dir.
func processesIn(dir string) []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(all, func(process string) bool {
		workingDir, _ := os.Readlink(process + "/cwd")
		return !strings.HasPrefix(workingDir, dir+"/")
	})
}

func open(ctx context.Context) (session *Session, dir string) {
	GinkgoHelper()
	session, err := Open(ctx, Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(session.Close)
	return session, session.workspace.folder.Name()
}

var _ = DescribeTable("a signal to lockstep leaves no process", func(clock Clock, signal syscall.Signal) {
	victim := exec.Command(os.Args[0])
	victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+string(clock)), GinkgoWriter
	output, err := victim.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(victim.Start()).To(Succeed())
	DeferCleanup(func() { _ = victim.Process.Kill() })
	var dir string
	Expect(fmt.Fscanln(output, &dir)).To(Equal(1))
	DeferCleanup(os.RemoveAll, dir)
	Eventually(filepath.Glob).WithArguments(dir + "/*/director/trace.jsonl").WithTimeout(5 * time.Minute).WithPolling(100 * time.Millisecond).ShouldNot(BeEmpty())
	Expect(len(processesIn(dir))).To(BeNumerically(">=", 5))

	Expect(victim.Process.Signal(signal)).To(Succeed())
	_ = victim.Wait() // it ends by the signal, or because of it
	Eventually(processesIn).WithArguments(dir).WithTimeout(time.Minute).Should(BeEmpty())
	if signal == syscall.SIGINT {
		Expect(dir).NotTo(BeADirectory())
	}
},
	Entry(nil, Virtual, syscall.SIGINT), Entry(nil, Virtual, syscall.SIGKILL),
	Entry(nil, Real, syscall.SIGINT), Entry(nil, Real, syscall.SIGKILL),
)

var _ = Describe("an unruly controller", func() {
	blamed := func(verdict trace.Verdict, message, log string) OmegaMatcher {
		return And(HaveField("Verdict", verdict), HaveField("FailedAt", "unruly/0"),
			HaveField("Message", ContainSubstring(message)), HaveField("Log", ContainSubstring(log)))
	}

	It("gets a verdict with its name and its last words, and spoils no other run", func(ctx context.Context) {
		results := run(ctx, load(GinkgoT(), "testdata/unruly.yaml"), Options{limits: conductor.Limits{Turn: 8 * time.Second}})
		Expect(results).To(HaveExactElements(
			blamed(trace.Failed, "crashed", "panic: out of widgets"),
			blamed(trace.Failed, "is spinning", "main.goWrong"),
			And(blamed(trace.Error, "exit status 1", "the flux capacitor is missing"), HaveField("Log", HaveSuffix("giving up"))),
			blamed(trace.Error, "did not become ready", ""),
			blamed(trace.Failed, "recovered", "nil widget"),
			HaveField("Verdict", trace.Passed),
		))
	})

	It("leaves no process when it panics under the real clock", func(ctx context.Context) {
		session, dir := open(ctx)
		Expect(session.Run(ctx, load(GinkgoT(), "testdata/unruly.yaml"), Options{Clock: Real, Variant: "panic"})).
			To(HaveExactElements(blamed(trace.Failed, "crashed", "main.goWrong")))
		Eventually(processesIn).WithArguments(dir).WithTimeout(time.Minute).Should(BeEmpty())
	})
})

var _ = DescribeTable("many runs leave what a few leave", func(ctx context.Context, few, many int) {
	type resources struct{ processes, descriptors, files int }
	session, dir := open(ctx)
	after := func(runs int) (held resources, megabytes int) {
		for batch := min(runs, 10); runs > 0; runs -= batch {
			results, err := session.Run(ctx, sleeping(time.Second), Options{Seed: uint64(runs), Seeds: batch})
			Expect(err).NotTo(HaveOccurred())
			Expect(unexpected(results)).To(BeEmpty())
		}
		descriptors, _ := os.ReadDir("/proc/self/fd")
		Expect(filepath.WalkDir(dir, func(_ string, _ os.DirEntry, err error) error { held.files++; return err })).To(Succeed())
		children, _ := filepath.Glob("/proc/self/task/*/children")
		for _, list := range children {
			ids, _ := os.ReadFile(list)
			held.processes += len(strings.Fields(string(ids)))
		}
		held.descriptors, held.processes = len(descriptors), max(held.processes, len(processesIn(dir)))
		// The share of an executable's pages moves with whoever else on the machine runs it.
		debug.FreeOSMemory()
		megabytes = megabytesOf(append(processesIn(dir), "/proc/self"), anonymous)
		GinkgoWriter.Printf("%+v, %d MB\n", held, megabytes)
		return held, megabytes
	}
	heldEarly, memoryEarly := after(few)
	heldLate, memoryLate := after(many - few)
	Expect(heldLate).To(Equal(heldEarly))
	Expect(memoryLate).To(BeNumerically("<", memoryEarly+memoryEarly/4))
}, Entry(nil, 2, 6), Entry(nil, Label("slow", "soak"), 10, 1000))

// Fields of smaps_rollup. PSS counts a shared page once, and its anonymous part leaves out the executables.
const (
	proportional = "Pss:"
	anonymous    = "Pss_Anon:"
)

func megabytesOf(processes []string, field string) int {
	total := 0
	for _, process := range processes {
		rollup, _ := os.ReadFile(process + "/smaps_rollup")
		_, value, _ := strings.Cut(string(rollup), field)
		var kilobytes int
		_, _ = fmt.Sscan(value, &kilobytes) // a process that has just ended counts as none
		total += kilobytes
	}
	return total >> 10
}

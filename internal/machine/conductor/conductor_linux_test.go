package conductor

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

var _ = Describe("chance", func() {
	It("repeats for a seed, whatever is allocated and collected meanwhile", func() {
		expected := play(1, "chance")
		for _, env := range [][]string{nil, {"NOISE=1"}, {"NOISE=1", "GOGC=5"}, {"GOGC=off", "GOMAXPROCS=8"}, {"GODEBUG=cpu.all=off"}} {
			Expect(play(1, "chance", env...)).To(Equal(expected), "with %v", env)
		}
	})

	It("differs in every source for another seed", func() {
		one, two := strings.Split(play(1, "chance"), "\n"), strings.Split(play(2, "chance"), "\n")
		Expect(one).To(HaveLen(8))
		for i := range 7 {
			Expect(one[i]).NotTo(Equal(two[i]))
		}
	})

	It("gives one sequence for one reading of the clock, and another with another seed", func() {
		one, two := lines(play(1, "clock-seeds")), lines(play(2, "clock-seeds"))
		Expect(one).To(HaveLen(15))
		for i, draws := range one {
			first, second, _ := strings.Cut(draws, " ")
			Expect(second).To(Equal(first))
			Expect(two[i]).NotTo(Equal(draws))
		}
	})

	It("follows the seed in a source that was seeded from the clock before it, and in no other", func(ctx context.Context) {
		draw := func(seed uint64) []string {
			s := newStage(Options{}).start("a", "names")
			s.next()
			Expect(s.Reseed(ctx, seed)).To(Succeed())
			s.Send([]byte("x"))
			return strings.Fields(s.outputOf("a"))
		}
		one := draw(1)
		Expect(draw(1)).To(Equal(one))
		Expect(draw(2)).To(HaveExactElements(Not(Equal(one[0])), fmt.Sprint(rand.New(rand.NewSource(1)).Int())))
	})

	It("keeps crypto/rand and math/rand apart", func() {
		Expect(play(1, "streams", "NOISE=1")).To(Equal(play(1, "streams")))
	})

	It("shows updates and deletions to a walk over pointer keys", func() {
		Expect(play(1, "pointer-map")).To(Equal("10 0\n"))
	})

	It("lets other goroutines run while one loops over channels", func() {
		Expect(play(1, "busy-wait")).To(Equal("released\n"))
	})

	It("is real when the hooks are off", func() {
		s := newStage(Options{})
		for _, name := range []string{"a", "b"} {
			pid, err := child.Start(s.spec(name, "chance"))
			Expect(err).NotTo(HaveOccurred())
			Expect(pid.Wait()).To(Equal("exit status 0"))
		}
		Expect(s.log("a")).NotTo(Equal(s.log("b")))
	})
})

var _ = Describe("the network", func() {
	It("gives each process an address of its own", func() {
		s := newStage(Options{}).start("a", "server").start("b", "server").
			start("client", "client", "10.0.0.1:9443", "10.0.0.2:9443", "10.0.0.2:80", "10.0.0.9:80")
		Expect(strings.Split(s.outputOf("client"), "\n")).To(HaveExactElements(
			"a got 5242880 from 10.0.0.3:32768", "b got 5242880 from 10.0.0.3:32769",
			HaveSuffix("connection refused"), HaveSuffix("connection refused"), ""))
	})

	It("has a fixed window, and closes the connections of a process that is killed", func() {
		s := newStage(Options{}).start("a", "listener").start("b", "flood", "10.0.0.1:9443")
		Expect(s.next().Mail).To(BeEquivalentTo("flooded"))
		s.Kill("a")
		Expect(s.next()).To(Equal(Event{Exited: "a", Status: "signal: killed"}))
		Expect(s.outputOf("b")).To(Equal(fmt.Sprintln(guest.Window) + "EOF\n"))
	})

	It("lets nothing out", func() {
		outside, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		defer outside.Close()
		named, err := net.Listen("unix", "@lockstep-test-"+outside.Addr().String())
		Expect(err).NotTo(HaveOccurred())
		defer named.Close()
		output := newStage(Options{}).start("a", "escape", outside.Addr().String()).outputOf("a")
		Expect(strings.Split(output, "\n")).To(HaveExactElements("dns true",
			HaveSuffix("protocol not supported"), HaveSuffix("connection refused"), HaveSuffix("connection refused"), ""))
	})
})

var _ = Describe("the machine", func() {
	It("has a clock that jumps", func() {
		Expect(play(1, "clock")).To(Equal(fmt.Sprintf("%v\n%v\n", Epoch, Epoch.Add(1000*time.Hour))))
	})

	It("starts at any date", func() {
		s := newStage(Options{Start: time.Date(2027, 3, 28, 0, 59, 0, 0, time.UTC)}).start("a", "clock")
		Expect(s.outputOf("a")).To(HavePrefix("2027-03-28 00:59:00 +0000"))
	})

	It("lets time pass as code runs, unless the process is timeless", func() {
		Expect(play(1, "instants")).To(Equal("4\n"))
		Expect(newStage(Options{}).startWith(func(spec *Spec) { spec.Timeless = true }, "a", "instants").outputOf("a")).To(Equal("1\n"))
	})

	It("goes on beside a process that is never idle", func() {
		Expect(newStage(Options{}).start("a", "spinner").start("b", "ticker").outputOf("b")).To(MatchRegexp(`^1(\.001)?s\n$`))
	})

	It("ends a process as if its main had returned", func() {
		s := newStage(Options{}).start("a", "graceful")
		s.next()
		s.Exit("a")
		Expect(s.next()).To(Equal(Event{Exited: "a", Status: "exit status 0"}))
	})

	It("has one core and one process", func() {
		Expect(play(1, "identity")).To(Equal("1 1 1 1 1 1\n"))
	})

	DescribeTable("has the process's folder as its root, and its name as hostname",
		func(run func(*stage)) {
			s := newStage(Options{})
			run(s)
			Expect(s.log("a")).To(Equal("2:cert / a\n"))
			Expect(filepath.Join(s.dir, "a/etc/lockstep-test/cert")).To(BeARegularFile())
			Expect("/etc/lockstep-test").NotTo(BeAnExistingFile())
		},
		Entry("in virtual time", func(s *stage) { s.start("a", "paths").outputOf("a") }),
		Entry("under the real clock", func(s *stage) {
			s.env = []string{guest.HostVariable + "=a"}
			pid, err := child.Start(s.spec("a", "paths"))
			Expect(err).NotTo(HaveOccurred())
			pid.Wait()
		}),
	)

	It("runs a process on one thread, with control pipes that exec would close", func() {
		s := newStage(Options{}).start("a", "graceful")
		s.next()
		Expect(s.Shrink(context.Background())).To(Succeed())
		proc := fmt.Sprint("/proc/", s.named("a").pid)
		Expect(os.ReadDir(proc + "/task")).To(HaveLen(1))
		Expect(os.ReadFile(proc + "/fdinfo/3")).To(ContainSubstring("flags:\t02000000"))
		Expect(os.ReadFile(proc + "/fdinfo/4")).To(ContainSubstring("flags:\t02000001"))
	})

	It("refuses what would break the clock", func() {
		s := newStage(Options{}).startWith(func(spec *Spec) { spec.Mounts = []Mount{{"/", "/"}} }, "a", "refused")
		Expect(lines(s.outputOf("a"))).To(HaveExactElements(
			"fork/exec /bin/true: lockstep: only programs that Lockstep has built can run in virtual time",
			HaveSuffix("no such file or directory"), guest.Refusal("CPU profiling").Error()))
		Expect(s.Refused()).To(ConsistOf("/bin/true"))
	})

	It("delivers SIGTERM inside a turn", func() {
		s := newStage(Options{}).start("a", "graceful")
		s.next()
		s.Terminate("a")
		Expect(s.next()).To(Equal(Event{Exited: "a", Status: "exit status 7"}))
		Expect(s.log("a")).To(Equal("terminated\n"))
		Expect(s.Elapsed()).To(BeNumerically("~", time.Second, time.Millisecond))
	})

	It("ends a process that does not handle SIGTERM", func() {
		s := newStage(Options{}).start("a", "ticker")
		s.next()
		s.Terminate("a")
		Expect(s.next()).To(Equal(Event{Exited: "a", Status: "signal: terminated"}))
	})

	It("holds back the timers of a paused process", func() {
		s := newStage(Options{}).start("a", "ticker")
		s.next()
		s.Pause("a", time.Minute)
		Expect(s.outputOf("a")).To(Equal("1m0s\n"))
	})
})

var _ = Describe("limits", func() {
	DescribeTable("name a process that keeps time from passing, and log its stack",
		func(ctx context.Context, part, reason, frame string) {
			s := newStage(Options{Limits: Limits{Turn: 500 * time.Millisecond, Wakeups: 5000}}).start("idle", "listener").start("a", part)
			_, err := s.Next(ctx)
			stuck, _ := errors.AsType[*Stuck](err)
			Expect(stuck).To(HaveField("Process", "a"))
			Expect(stuck.Reason).To(ContainSubstring(reason))
			Expect(s.log("a")).To(ContainSubstring(frame))
		},
		Entry("spinning on time.Now", "spin", "spinning", "main.spinOnTheClock"),
		Entry("spinning on a file", "poll", "spinning", "SIGABRT"),
		Entry("sleeping for no time", "hurry", "hardly waits", "time.Sleep"),
		Entry("blocked in the kernel", "block", "blocked in a system call", "syscall.Nanosleep"),
	)

	It("end a process whose heap keeps growing within one turn", func() {
		s := newStage(Options{Limits: Limits{Heap: 32 << 20}}).start("a", "hoard")
		Expect(s.next()).To(Equal(Event{Exited: "a", Status: "exit status 2"}))
		Expect(s.log("a")).To(ContainSubstring("the limit is 32\nfatal error: out of memory"))
	})

	It("call it a deadlock when no timer is left", func(ctx context.Context) {
		Expect(newStage(Options{}).start("a", "listener").Next(ctx)).Error().To(MatchError(ErrDeadlock))
	})
})

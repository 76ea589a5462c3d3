package conductor

import (
	"net/netip"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

var _ = Describe("a host", func() {
	onFirstHost := func(spec *Spec) { spec.Address = netip.MustParseAddr("10.0.0.1") }

	It("shares its ports and its loopback among its processes, and with no other", func() {
		s := newStage(Options{}).start("a", "server").startWith(onFirstHost, "b", "neighbour")
		Expect(lines(s.outputOf("b"))).To(HaveExactElements(
			HaveSuffix("address already in use"), HaveSuffix("cannot assign requested address"),
			"127.0.0.1:40000 [127.0.0.1/8 10.0.0.1/32]", HavePrefix("a got 5242880 from 127.0.0.1:"), HaveSuffix("connection refused")))
		Expect(s.start("c", "client", "127.0.0.1:9443").outputOf("c")).To(HaveSuffix("connection refused\n"))
	})

	It("starts children with their streams, folder, signals and status", func() {
		s := newStage(Options{}).start("a", "children")
		Expect(lines(s.outputOf("a"))).To(HaveExactElements(
			"exit status 3 true done", "/inner a 3 1", "exit status 2 true", "signal: terminated", "signal: killed", "signal: killed"))
		again := newStage(Options{}, "GOGC=5").start("a", "children")
		again.outputOf("a")
		Expect(again.Digest()).To(Equal(s.Digest()))
	})

	It("ends the children with the first process", func() {
		s := newStage(Options{}).start("a", "orphan")
		s.outputOf("a")
		Expect(s.processes).To(BeEmpty())
		Expect(s.ports.listeners).To(BeEmpty())
	})

	It("has Unix sockets", func() {
		Expect(lines(play(1, "sockets"))).To(HaveExactElements(
			"hello /socket /socket listen unix /socket: bind: address already in use", HaveSuffix("no such file or directory"),
			"hello @abstract @abstract listen unix @abstract: bind: address already in use", HaveSuffix("connection refused")))
	})

	It("has mounts, a working directory and links", func() {
		project := GinkgoT().TempDir()
		Expect(os.Mkdir(filepath.Join(project, "pkg"), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(project, "data"), []byte("mounted"), 0o600)).To(Succeed())
		s := newStage(Options{}).startWith(func(spec *Spec) {
			spec.Mounts, spec.WorkDir = []Mount{{"/project", project}}, "/project/pkg"
			spec.FullPath = func(trimmed string) string { return "/project/" + filepath.Base(trimmed) }
		}, "a", "files")
		Expect(lines(s.outputOf("a"))).To(HaveExactElements("/project/pkg mounted /project/host.go",
			"/own/deep written L--------- /own/deep", "/project/pkg chdir /missing: no such file or directory"))
		Expect(filepath.Join(s.dir, "a/own/final")).To(BeARegularFile())
	})

	DescribeTable("shows a watcher the files that others write", func(touch func(*stage)) {
		s := newStage(Options{}).start("a", "watcher")
		s.next()
		touch(s)
		Expect(s.outputOf("a")).To(Equal("2:touched\n"))
	},
		Entry("a neighbour", func(s *stage) {
			s.startWith(func(spec *Spec) { onFirstHost(spec); spec.Mounts = []Mount{{"/", "../a"}} }, "b", "toucher")
		}),
		Entry("the conductor's owner", func(s *stage) {
			Expect(os.WriteFile(filepath.Join(s.dir, "a/touched"), nil, 0o600)).To(Succeed())
			s.Nudge("a")
		}),
	)

	It("loses nothing of the log to a process that opens /dev/stderr", func() {
		Expect(play(1, "stderr")).To(Equal("first\nsecond\n"))
	})

	It("knows when a process has panicked", func() {
		s := newStage(Options{}).start("a", "late-crash")
		Expect(s.next().Status).To(Equal("exit status 2"))
		Expect(s.Elapsed()).To(BeNumerically("~", time.Hour, time.Millisecond))
		Expect(s.log("a")).To(HavePrefix("panic: last words"))
	})

	It("can put a proxy before a loopback port, which learns the line of each request", func() {
		s := newStage(Options{}, guest.StackVariable+"=github.com/lockstep/lockstep net/").
			start("a", "tls-server", "127.0.0.1:6443").start("b", "tls-server", ":7", "https://10.0.0.1:6443").
			startWith(onFirstHost, "c", "tls-client", "https://127.0.0.1:6443")
		s.Divert(netip.MustParseAddrPort("10.0.0.1:6443"), netip.MustParseAddrPort("10.0.0.2:7"))
		s.WantStacks("127.0.0.1:6443")
		Expect(s.outputOf("c")).To(MatchRegexp(`^b at 127.0.0.1:6443 \[main.get\t\S+/tiny/web.go\t\d+ main.tlsClient\t.* main.main\t\S+\t\d+\]; a at 10.0.0.1:6443 \[\]\n$`))
	})

	It("can stand in for other addresses, a name server among them", func() {
		s := newStage(Options{}).startWith(func(spec *Spec) { spec.AnyAddress = true }, "a", "gateway").start("b", "resolve")
		s.Redirect(netip.MustParsePrefix("10.96.0.7/32"), netip.MustParseAddrPort("10.0.0.1:7"))
		Expect(lines(s.outputOf("b"))).To(HaveExactElements("10.96.0.5:80", "10.96.0.7:443", HaveSuffix("connection refused")))
	})
})

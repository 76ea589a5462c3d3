package conductor

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks"
)

func TestConductor(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Conductor")
}

// tiny is testdata/tiny, built with the hooks.
var tiny string

var _ = BeforeSuite(func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	toolchain, err := hooks.Prepare(ctx, dir)
	Expect(err).NotTo(HaveOccurred())
	tiny = filepath.Join(dir, "tiny")
	output, err := toolchain.Build(ctx, "testdata/tiny", nil, "-o", tiny, ".").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	// make arm64 names an emulator, as the kernel need not know of one.
	if emulator := os.Getenv("LOCKSTEP_EMULATOR"); emulator != "" {
		Expect(os.Rename(tiny, tiny+".emulated")).To(Succeed())
		Expect(os.WriteFile(tiny, []byte("#!/bin/sh\nexec '"+emulator+"' -0 tiny '"+tiny+".emulated' \"$@\"\n"), 0o700)).To(Succeed())
	}
})

// stage is a simulation of tiny programs. The first is at 10.0.0.1, the second at 10.0.0.2.
type stage struct {
	*Conductor
	dir string
	env []string
}

func newStage(options Options, env ...string) *stage {
	options.Core, options.Mailbox = child.AnyCore, netip.MustParseAddrPort("10.0.0.100:1")
	s := &stage{New(options), GinkgoT().TempDir(), env}
	DeferCleanup(s.Close)
	return s
}

func (s *stage) spec(name string, args ...string) child.Spec {
	GinkgoHelper()
	dir := filepath.Join(s.dir, name)
	Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
	return child.Spec{Path: tiny, Args: append([]string{"tiny"}, args...), Env: s.env, Dir: dir, Log: dir + ".log"}
}

func (s *stage) start(name string, args ...string) *stage {
	GinkgoHelper()
	return s.startWith(func(*Spec) {}, name, args...)
}

func (s *stage) startWith(change func(*Spec), name string, args ...string) *stage {
	GinkgoHelper()
	spec := Spec{Spec: s.spec(name, args...), Name: name, Address: netip.AddrFrom4([4]byte{10, 0, 0, byte(s.started + 1)})}
	change(&spec)
	Expect(s.Start(spec)).To(Succeed())
	return s
}

func (s *stage) next() Event {
	GinkgoHelper()
	event, err := s.Next(context.Background())
	Expect(err).NotTo(HaveOccurred())
	if event.Child != nil {
		return s.next()
	}
	return event
}

// outputOf runs until the process has ended well.
func (s *stage) outputOf(name string) string {
	GinkgoHelper()
	event := s.next()
	for event.Exited != name {
		event = s.next()
	}
	Expect(event.Status).To(Equal("exit status 0"), s.log(name))
	return s.log(name)
}

func (s *stage) log(name string) string {
	GinkgoHelper()
	log, err := os.ReadFile(filepath.Join(s.dir, name+".log"))
	Expect(err).NotTo(HaveOccurred())
	return string(log)
}

func play(seed uint64, part string, env ...string) string {
	GinkgoHelper()
	return newStage(Options{Seed: seed}, env...).start("a", part).outputOf("a")
}

func lines(output string) []string { return strings.Split(strings.TrimSuffix(output, "\n"), "\n") }

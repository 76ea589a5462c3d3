package conductor

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/forktest"
)

var _ = Describe("a snapshot", func() {
	boot := func(part string) *stage {
		s := newStage(Options{}).start("a", part)
		Expect(s.next().Mail).To(BeEquivalentTo("booted"))
		return s
	}
	finish := func(ctx context.Context, s *stage, seed uint64, name string) string {
		Expect(s.Reseed(ctx, seed)).To(Succeed())
		s.Send([]byte(name))
		return s.outputOf("a") + s.start("restarted", "chance").outputOf("restarted")
	}

	It("forks into runs that share nothing, and that equal cold ones", func(ctx context.Context) {
		original := boot("stateful")
		snapshot, err := original.Snapshot(ctx, original.dir)
		Expect(err).NotTo(HaveOccurred())
		fork := func() *stage {
			dir := GinkgoT().TempDir()
			clone, err := snapshot.Fork(ctx, dir, child.AnyCore)
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(clone.Close)
			return &stage{Conductor: clone, dir: dir}
		}

		x, y, killed := fork(), fork(), fork()
		killed.Close()
		fromX := finish(ctx, x, 1, "x")
		Expect(fromX).To(HavePrefix("2:x boot x unread "))
		Expect(fromX).To(ContainSubstring("\ngone x x <nil>\n"))
		cold := boot("stateful")
		Expect(fromX).To(Equal(finish(ctx, cold, 1, "x")))
		Expect(x.Digest()).To(Equal(cold.Digest()))
		Expect(finish(ctx, y, 2, "y")).To(Equal(finish(ctx, boot("stateful"), 2, "y")))
		Expect(finish(ctx, fork(), 1, "x")).To(Equal(fromX))
		Expect(os.ReadFile(filepath.Join(original.dir, "a/data"))).To(BeEquivalentTo("boot "))
	})

	It("shares with a fork only what never changes", func() {
		Expect(forktest.Shared((*Conductor).clone)).To(ConsistOf("options.Programs", "options.Debugger"))
		// A process whose input is a pipe cannot be forked, and the book of sites is for all forks.
		Expect(forktest.Shared((*process).clone)).To(ConsistOf(
			"Spec.Spec.Args", "Spec.Spec.Env", "Spec.Mounts", "stalls.Stalls.Exactly", "streams.input", "stalls.sites"))
	})

	It("says what cannot be forked, and leaves the simulation running", func(ctx context.Context) {
		s := boot("kernel-socket")
		Expect(s.Snapshot(ctx, s.dir)).Error().To(MatchError(ContainSubstring("a cannot be forked: it has socket:")))
		s.Send([]byte("x"))
		Expect(s.outputOf("a")).To(Equal("went on\n"))
	})
})

package build

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	testclock "k8s.io/utils/clock/testing"

	"github.com/lockstep/lockstep/internal/gotest"
)

// The command's script gotest.txtar compares the rest with go test.
var _ = Describe("the tests of a module", func() {
	var f fixture
	BeforeEach(func(ctx context.Context) { f = newFixture(ctx) })

	It("have packages without tests checked with cgo, if go test would", func(ctx context.Context) {
		dir := tree{
			"go.mod":            goMod("example.test/m"),
			"a_test.go":         "package m\n",
			"native/native.go":  "package native\n\nimport \"C\"\n\nfunc One() int { return int(C.int(1)) }\n",
			"user/user.go":      "package user\n\nimport \"example.test/m/native\"\n\nvar One = native.One()\n",
			"wrong/wrong.go":    "package wrong\n",
			"wrong/with_cgo.go": "//go:build cgo\n\npackage wrong\n\nvar _ = nothing\n",
		}.write()
		found, err := f.FindTests(ctx, gotest.Flags{Dir: dir, Cgo: true}, []string{"./...", "./user"})
		Expect(err).NotTo(HaveOccurred())
		Expect(found.Untested).To(ConsistOf(HaveField("ImportPath", "example.test/m/native"), HaveField("ImportPath", "example.test/m/user")))
		Expect(found.Packages).To(HaveExactElements(HaveField("Argument", "."), HaveField("Argument", "./wrong")))
		Expect(f.BuildTest(ctx, found.Packages[1])).Error().To(MatchError(ContainSubstring("undefined: nothing")))
	})

	It("fail if go.sum lacks what they import", func(ctx context.Context) {
		f.publish("example.test/widget", "v1.0.0", widgetModule("one"))
		dir := tree{
			"go.mod":    goMod("example.test/m", "require example.test/widget v1.0.0"),
			"a_test.go": "package m\n\nimport _ \"example.test/widget/word\"\n",
		}.write()
		found, err := f.FindTests(ctx, gotest.Flags{Dir: dir}, []string{"."})
		Expect(err).NotTo(HaveOccurred())
		Expect(f.BuildTest(ctx, found.Packages[0])).Error().To(MatchError(And(ContainSubstring("rejects it"), ContainSubstring("missing go.sum entry"))))
	})
})

var _ = Describe("the build of a test binary", func() {
	It("is silent while it is quick, and then counts packages, with or without a terminal", func() {
		log := gbytes.NewBuffer()
		clock := testclock.NewFakePassiveClock(time.Time{})
		task := newProgress(log, clock).newTestTask("a.test", "./a")
		step := func(took time.Duration) {
			clock.SetTime(clock.Now().Add(took))
			fmt.Fprint(task, "EOF\n/go/pkg/tool/linux_amd64/compile -o $WORK/b002/_pkg_.a -p a\nTERM='dumb' /go/pkg/tool/linux_amd64/vet $WORK/b002/vet.cfg\n")
		}
		step(time.Second)
		Expect(log.Contents()).To(BeEmpty())
		step(time.Minute)
		task.finish()
		Expect(string(log.Contents())).To(Equal("Building a.test from ./a (" + firstBuildTime + ")\n  a.test: 2 packages compiled, 1 vetted, 1m1s\nBuilt a.test in 1m1s\n"))
	})
})

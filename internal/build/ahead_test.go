package build

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	testclock "k8s.io/utils/clock/testing"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

var _ = Describe("building ahead", func() {
	var f fixture
	BeforeEach(func(ctx context.Context) { f = newFixture(ctx) })

	jobFor := func(version, word string) job {
		GinkgoHelper()
		f.publish("example.test/widget", version, widgetModule(word))
		j, err := f.jobOf(Order{Controller: widget(reconcilers.Source{Module: "example.test/widget", Version: version, Package: "./cmd"})})
		Expect(err).NotTo(HaveOccurred())
		return j
	}

	It("compiles in order, and then has nothing to say", func(ctx context.Context) {
		jobs := []job{jobFor("v1.1.0", "one"), jobFor("v1.2.0", "two"), jobFor("v1.3.0", "three")}
		Expect(f.runAll(ctx, jobs)).To(Succeed())
		said := string(f.log.Contents())
		Expect(said).To(MatchRegexp(`(?s)v1\.1\.0.*v1\.2\.0.*v1\.3\.0`))
		Expect(strings.Count(said, "Built widget")).To(Equal(3))
		Expect(f.runAll(ctx, jobs)).To(Succeed())
		program, err := f.once(ctx, jobs[1])
		Expect(err).NotTo(HaveOccurred())
		Expect(outputOf(program)).To(Equal("two"))
		Expect(string(f.log.Contents())).To(Equal(said))
	})

	It("gives the error of the program that failed, and not of those that it stopped", func(ctx context.Context) {
		err := f.runAll(ctx, []job{jobFor("v1.1.0", `" + missing + "`), jobFor("v1.2.0", "two"), jobFor("v1.3.0", "three")})
		Expect(err).To(MatchError(And(HavePrefix("building widget: go build failed"), ContainSubstring("undefined: missing"))))
		Expect(readTree(f.cache.path(workFolder))).To(BeEmpty())
	})

	It("expects only the packages that Go's build cache lacks", func(ctx context.Context) {
		j := jobFor("v1.1.0", time.Now().String())
		c, err := j.prepare(ctx, GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		Expect(f.stalePackages(ctx, c)).To(HaveKey("example.test/widget/word"))
		Expect(f.once(ctx, j)).Error().NotTo(HaveOccurred())
		Expect(f.stalePackages(ctx, c)).To(And(HaveLen(1), HaveKeyWithValue("example.test/widget/cmd", work{
			id: "example.test/widget/cmd example.test/widget v1.1.0", main: true,
			weight: packageWeight + int64(len(mainPackage("example.test/widget/word"))),
		})))
	})
})

var _ = Describe("a batch", func() {
	It("counts a shared package once, and tells the time left in one line", func() {
		log, clock := gbytes.NewBuffer(), testclock.NewFakePassiveClock(time.Time{})
		p := newProgress(log, clock)
		p.width = func() int { return 80 }
		whole := &batch{progress: p, finished: map[string]bool{}}
		first, second := p.newTask("first", "", ""), p.newTask("second", "", "")
		shared, linking := work{id: "shared", weight: 2 * linkWeight}, false
		first.join(whole)
		first.expect(map[string]work{"shared": shared, "one": {id: "one", weight: linkWeight, main: true}}, func() { linking = true })
		second.join(whole)
		second.expect(map[string]work{"shared": shared, "two": {id: "two", weight: 3 * linkWeight}}, nil)
		whole.complete()

		first.begin()
		Expect(first.Write([]byte("shared\n"))).Error().NotTo(HaveOccurred())
		Expect(linking).To(BeFalse())
		clock.SetTime(clock.Now().Add(time.Minute))
		whole.report()
		Expect(string(log.Contents())).To(Equal("\r\x1b[KCompiling first: 0 of 2 programs built, 25%, about 3 min left"))

		Expect(first.Write([]byte("one\n"))).Error().NotTo(HaveOccurred())
		Expect(linking).To(BeTrue())
		first.finish()
		whole.report()
		Expect(string(log.Contents())).To(HaveSuffix("\r\x1b[KCompiling first: 1 of 2 programs built, 50%, about 1 min left"))
		Expect(string(log.Contents())).NotTo(ContainSubstring("\n"))
	})
})

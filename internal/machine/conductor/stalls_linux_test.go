package conductor

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("stalls", func() {
	type outcome struct {
		output, digest string
		stalls         []Stall
	}
	raceWith := func(seed uint64, stalls Stalls, env ...string) (o outcome) {
		s := newStage(Options{Seed: seed}, env...).start("a", "race")
		stalls.Made = func(stall Stall) { o.stalls = append(o.stalls, stall) }
		s.Stall("a", stalls)
		o.output = s.outputOf("a")
		o.digest = s.Digest()
		return o
	}
	race := func(seed uint64, odds func(*Site) int, env ...string) outcome {
		return raceWith(seed, Stalls{Odds: odds}, env...)
	}
	inside := func(site *Site, function string) bool {
		return slices.ContainsFunc(site.Stack, func(f *Frame) bool { return f.Function == function })
	}
	only := func(function string, atLock bool) func(*Site) int {
		return func(site *Site) int {
			if inside(site, function) && site.AtLock == atLock {
				return 20
			}
			return 0
		}
	}

	It("show races that no order of goroutines does", func() {
		Expect(race(1, nil).output).To(Equal("late false lost false\n"))
		Expect(race(1, only("main.slowWorker", false)).output).To(Equal("late true lost false\n"))
		Expect(race(1, only("main.addOne", true)).output).To(Equal("late false lost true\n"))
	})

	It("say where they were, and last a power of two of milliseconds", func() {
		made := race(1, only("main.slowWorker", false)).stalls
		Expect(len(made)).To(BeNumerically("~", 300/20, 10))
		for _, stall := range made {
			Expect(stall.Site.Created).To(And(HaveField("Function", "main.race"), HaveField("File", HaveSuffix("tiny/stalls.go"))))
			Expect(stall.For / time.Millisecond).To(BeElementOf([]time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256}))
		}
	})

	It("repeat for a seed, whatever is logged and collected", func() {
		expected := race(1, UsualOdds)
		Expect(expected.stalls).To(ContainElements(HaveField("Site.AtLock", true), HaveField("Site.AtLock", false)))
		Expect(race(1, UsualOdds, "NOISE=1", "GOGC=50")).To(Equal(expected))
		Expect(race(2, UsualOdds).digest).NotTo(Equal(expected.digest))
	})

	It("can be made again one by one", func() {
		drawn := race(1, UsualOdds)
		Expect(raceWith(1, Stalls{Exactly: drawn.stalls})).To(Equal(drawn))
		Expect(raceWith(1, Stalls{Exactly: drawn.stalls[:1]}).stalls).To(Equal(drawn.stalls[:1]))
	})

	It("end when their time is up", func() {
		Expect(raceWith(1, Stalls{Odds: UsualOdds, For: time.Second}).stalls).To(HaveEach(HaveField("At", BeNumerically("<", time.Second))))
	})

	It("can stop at a breakpoint", func() {
		s := newStage(Options{}).start("a", "race")
		s.Stall("a", Stalls{Breakpoint: func(site *Site) bool { return inside(site, "main.addOne") }})
		Expect(s.next()).To(Equal(Event{Reached: "a"}))
		Expect(s.Elapsed()).To(BeNumerically("~", 10*time.Millisecond, time.Millisecond))
		Expect(s.outputOf("a")).To(HavePrefix("late false"))
	})
})

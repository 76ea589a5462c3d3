package chaos

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// bug is one that faults expose in a scenario which has none.
type bug struct {
	name, file, variant string
	// shows matches the sentence of a finding that is this bug. It is empty for a controller that is correct.
	shows string
}

const shopsLife = "../testdata/shop/life.yaml"

func planted(name, shows string) bug { return bug{name: name, file: shopsLife, shows: shows} }

// The order of plans was tuned on these.
var tunedBugs = []bug{
	planted("drops-status-error", `update of sites/status.* gets a 500 error`),
	planted("reloads-on-update", `(configmaps \*-(config|loaded)|pods/exec)`),
	planted("creates-again", `pod`),
	planted("takes-error-for-absence", `get of secrets`),
	planted("marks-before-loading", `shopctl reload`),
	planted("sets-timer-once", `Expired`),
	{name: "sloppy: draft", file: "../testdata/sloppy/order.yaml", shows: `receipt`},
	{name: "sloppy: key", file: "../testdata/sloppy/order.yaml", shows: `secret/shoes`},
	{name: "known 1", file: "testdata/podsready.yaml", shows: `pods-ready fails`},
	{name: "known 23", file: "testdata/recreated-job.yaml", shows: `pod-runs fails`},
	{name: "known 24", file: "testdata/two-completions.yaml", shows: `third-pod fails`},
	{name: "known 41", file: "library:kruise/broadcastjob-failed-status-write", shows: `broadcastjobs/status.*complete fails`},
}

// These must not be looked at while the order is tuned.
var untunedBugs = []bug{
	planted("lets-go-first", `listing`),
	planted("drops-conflict", `conflicts with another write|update of sites at`),
	planted("ignores-read-error", `get of configmaps`),
	planted("counts-up", `charges`),
	planted("insists-on-creating", `secrets|sites/status`),
	planted("drops-delete-error", `delete of configmaps`),
	planted("marks-before-telling", `POST /open`),
	planted("creates-or-updates", `site/stall|step-9 fails|Ready=True is on.*2 are selected`),
	{name: "known 21", file: "library:kueue/pending-reason-lost", shows: `says-why fails`},
	{name: "known 37", file: "library:jobset/jobset-lost-status-retry", variant: "affected", shows: `jobsets/status.*completed fails`},
	{name: "known 39", file: "library:kruise/broadcastjob-deadline-after-restart", variant: "undisturbed", shows: `deadline fails`},
	{name: "known 42", file: "library:kruise/broadcastjob-failed-ttl-delete", shows: `delete of broadcastjobs`},
}

var correctControllers = []bug{
	{name: "shop", file: shopsLife},
	{name: "Job deadline", file: "testdata/deadline.yaml"},
	{name: "StatefulSet", file: "library:kubernetes/statefulset-scale-and-update"},
	{name: "Deployment", file: "library:kubernetes/deployment-rollout"},
}

// load takes the faults and the known bug out of the scenario.
func (b bug) load() (Standalone, error) {
	all, err := sim.Load(b.file)
	if err != nil {
		return Standalone{}, err
	}
	variants, err := Standalones(all, b.variant)
	if err != nil {
		return Standalone{}, err
	}
	variant := variants[0]
	variant.hadKnownBug = false
	for i := len(variant.Steps) - 1; i >= 0; i-- {
		if targetOf(variant.Steps[i]) != "" {
			variant.Scenario = without(variant.Scenario, i)
		}
	}
	for _, step := range variant.Steps {
		for i := 0; b.file == shopsLife && step.Apply != nil && i < len(*step.Apply); i++ {
			manifest := &(*step.Apply)[i]
			manifest.Object = []byte(strings.ReplaceAll(string(manifest.Object), `"none"`, `"`+b.name+`"`))
		}
	}
	return variant, nil
}

// yield is what one search has cost, up to the first finding that shows its bug.
type yield struct {
	plans int
	cpu   time.Duration
	found bool
	// others are the sentences of the findings that show something else.
	others []string
}

func (y yield) String() string {
	if !y.found {
		return fmt.Sprintf("none in %3d plans, %4.0fs", y.plans, y.cpu.Seconds())
	}
	return fmt.Sprintf("at plan %3d,       %4.0fs", y.plans, y.cpu.Seconds())
}

func (b bug) search(tb testing.TB, session *sim.Session, atRandom bool) (y yield) {
	const mostPlans, ofCorrect = 216, 72
	variant, err := b.load()
	run := RunnerOn(session, sim.Options{})
	if err == nil {
		// The build and the boot are no part of the cost.
		boot := variant.Scenario
		boot.Steps, boot.Never, boot.Pods = []scenarios.Step{{Sleep: duration(0)}}, nil, nil
		_, err = run(tb.Context(), Request{Scenario: boot})
	}
	if err != nil {
		tb.Fatal(b.name, err)
	}
	ctx, stop := context.WithCancel(tb.Context())
	defer stop()
	options := Options{Seed: 1, Runs: mostPlans, Workers: 1, Out: tb.TempDir(), atRandom: atRandom}
	if b.shows == "" {
		options.Runs = ofCorrect
	}
	before := cpuTime()
	options.OnRecord = func(record Record, summary *Summary) {
		y.plans, y.cpu = summary.Plans, cpuTime()-before
		switch {
		case record.Finding == nil:
		case b.shows != "" && regexp.MustCompile(b.shows).MatchString(record.Finding.Sentence):
			y.found = true
			stop()
		default:
			y.others = addNew(y.others, record.Finding.Sentence)
		}
	}
	summary, err := searchIn(ctx, run, []Standalone{variant}, options.withDefaults(1))
	if !y.found && (err != nil || summary.Searched == 0) {
		tb.Fatal(b.name, err, summary.Warnings)
	}
	return y
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// BenchmarkYield searches for each bug in our order, and with the same single faults in a random one. It prints the
// findings that are not the bug, for a reader to tell the real ones from the false.
func BenchmarkYield(b *testing.B) {
	for _, half := range []struct {
		name string
		bugs []bug
	}{{"tuned", tunedBugs}, {"untuned", untunedBugs}, {"correct", correctControllers}} {
		b.Run(half.name, func(b *testing.B) {
			session, err := sim.Open(b.Context(), sim.Options{})
			if err != nil {
				b.Fatal(err)
			}
			defer session.Close()
			var ours, random []float64
			var found, others, plans int
			var cpu time.Duration
			for _, one := range half.bugs {
				if !strings.Contains(one.name, os.Getenv("YIELD_ONLY")) {
					continue
				}
				y, atRandom := one.search(b, session, false), yield{}
				if one.shows != "" && os.Getenv("YIELD_OURS") == "" {
					atRandom = one.search(b, session, true)
				}
				fmt.Printf("%-24s ours: %s    random: %s\n", one.name, y, atRandom)
				for _, other := range y.others {
					fmt.Println("    ours also:", other)
				}
				for _, other := range atRandom.others {
					fmt.Println("    random also:", other)
				}
				ours, random = append(ours, float64(y.plans)), append(random, float64(atRandom.plans))
				if y.found {
					found++
				}
				others += len(y.others)
				plans += y.plans
				cpu += y.cpu
			}
			if len(ours) == 0 {
				b.Skip("no bug has such a name")
			}
			b.ReportMetric(float64(found), "found")
			b.ReportMetric(float64(others), "other-findings")
			b.ReportMetric(median(ours), "median-plans/ours")
			b.ReportMetric(median(random), "median-plans/random")
			b.ReportMetric(float64(plans)/cpu.Minutes(), "plans/cpu-min")
		})
	}
}

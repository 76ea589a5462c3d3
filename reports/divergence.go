package reports

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// Divergence says where two runs with one seed part ways. It takes the first seed whose verdicts differ,
// or else the first whose traces do.
//
// Two builds differ in every digest and generated name, so the traces are first compared by what a person
// would notice. Only if they booted alike is the first unequal event named too.
func (c Comparison) Divergence() ([]string, error) {
	a, b, found := c.pair(func(a, b Run) bool { return a.Verdict != b.Verdict })
	if !found {
		a, b, found = c.pair(func(a, b Run) bool { return a.TraceHash != b.TraceHash })
	}
	if !found {
		if _, _, shared := c.pair(func(_, _ Run) bool { return true }); shared {
			return []string{"None: every seed that both sides ran has the same trace."}, nil
		}
		return []string{"Unknown: no seed ran on both sides."}, nil
	}
	eventsA, errA := a.ReadTrace()
	eventsB, errB := b.ReadTrace()
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	findings := []string{fmt.Sprintf("Seed %d: %s", a.Seed, firstUnshared(storyOf(a, eventsA), storyOf(b, eventsB)))}
	if eventsA[0].Header.BootHash == eventsB[0].Header.BootHash {
		findings = append(findings, firstUnequal(eventsA, eventsB)...)
	}
	return findings, nil
}

// ReadTrace reads the run's saved trace, as far as it goes. The first event is the header.
func (r Run) ReadTrace() ([]trace.Event, error) {
	if r.Dir == "" {
		return nil, fmt.Errorf("%s has no saved trace", r.Title())
	}
	events, err := trace.ReadFile(filepath.Join(r.Dir, TraceFile))
	if errors.Is(err, trace.ErrCutShort) && len(events) > 0 {
		return events, nil
	}
	return events, err
}

func (c Comparison) pair(wanted func(a, b Run) bool) (a, b Run, found bool) {
	for _, a := range c.A.Runs {
		for _, b := range c.B.Runs {
			if a.Seed == b.Seed && wanted(a, b) {
				return a, b, true
			}
		}
	}
	return Run{}, Run{}, false
}

// happening is a moment of a run, in words that hold no generated name.
type happening struct {
	at   float64
	what string
}

func storyOf(run Run, events []trace.Event) []happening {
	var story []happening
	for _, step := range run.Steps {
		story = append(story, happening{step.AtSeconds + step.Seconds, step.Label() + " " + string(step.State)})
	}
	story = append(story, transitionsOf(run.Conditions, 0)...)
	for _, spec := range run.specs() {
		story = append(story, transitionsOf(spec.Conditions, spec.AtSeconds)...)
		story = append(story, happening{spec.DecidedAtSeconds, fmt.Sprintf("%q %s", spec.Name, spec.Word())})
	}
	for _, s := range streaksOf(writesOf(events)) {
		if s.routine() {
			continue
		}
		for i, failure := range s.failures {
			r, verb := failure.request, "tried"
			if i > 0 {
				verb = "tried again"
			}
			story = append(story, happening{failure.answered, fmt.Sprintf("%s %s to %s %s, and got %d", r.Caller(), verb, r.Verb, r.Resource, r.Code)})
		}
	}
	slices.SortStableFunc(story, func(a, b happening) int { return cmp.Compare(a.at, b.at) })
	return story
}

// transitionsOf takes conditions whose moments count from origin.
func transitionsOf(conditions []Condition, origin float64) (story []happening) {
	for _, c := range conditions {
		for _, t := range c.History {
			if t.AtSeconds >= 0 {
				story = append(story, happening{origin + t.AtSeconds, strings.TrimSpace(fmt.Sprintf("%s became %s=%s %s", c.Group, c.Type, t.Status, t.Reason))})
			}
		}
	}
	return story
}

// firstUnshared ignores order, which any difference in latency changes.
func firstUnshared(a, b []happening) string {
	onlyA, onlyB := firstMissing(a, b), firstMissing(b, a)
	side, first := "A", onlyA
	if onlyA == nil || (onlyB != nil && onlyB.at < onlyA.at) {
		side, first = "B", onlyB
	}
	if first == nil {
		return "both have the same steps, conditions and failed writes."
	}
	return fmt.Sprintf("at %s, only in %s, %s.", wording.Seconds(first.at), side, first.what)
}

func firstMissing(story, other []happening) *happening {
	left := map[string]int{}
	for _, h := range other {
		left[h.what]++
	}
	for _, h := range story {
		if left[h.what] == 0 {
			return &h
		}
		left[h.what]--
	}
	return nil
}

func firstUnequal(a, b []trace.Event) []string {
	for i := 1; i < min(len(a), len(b)); i++ {
		if !reflect.DeepEqual(a[i].WithoutSource(), b[i].WithoutSource()) {
			return []string{fmt.Sprintf("The traces agree up to line %d. Then A has %s, and B has %s.", i, describeEvent(a[i]), describeEvent(b[i]))}
		}
	}
	return nil
}

func describeEvent(e trace.Event) string {
	what := "the outcome"
	switch {
	case e.Step != nil:
		what = fmt.Sprintf("step %d %s", e.Step.Number, e.Step.State)
	case e.Spec != nil:
		what = fmt.Sprintf("%q %s", e.Spec.Name, e.Spec.State)
	case e.Fault != nil:
		what = fmt.Sprintf("the fault %q %s", e.Fault.Name, e.Fault.State)
	case e.Request != nil:
		what = describeWrite(e.Request)
	case e.Watch != nil:
		what = strings.TrimSpace("the watch event " + e.Watch.Type + " " + e.Watch.Name)
	case e.Webhook != nil:
		what = "a call to " + e.Webhook.Name
	case e.Object != nil:
		what = "a version of " + e.Object.Label()
	case e.Process != nil:
		what = e.Process.Name + " " + string(e.Process.State)
	}
	return what + " at " + e.At.String()
}

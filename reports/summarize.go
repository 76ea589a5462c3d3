package reports

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/reports/trace"
)

// Summarize makes a Run of a trace. Without an outcome, the verdict is [trace.Error]. What a trace does not
// know is left to the caller: WallSeconds, Description, Source, File, Dir, Log and Sources.
func Summarize(events []trace.Event) Run {
	run := stepsOf(events)
	run.TraceHash = trace.Hash(events)
	if len(events) > 0 && events[0].Header != nil && events[0].Header.Suite != nil {
		run.summarizeSpecs(events)
		return run
	}
	history := objects.HistoryOf(events, run.Kinds)
	run.Conditions = conditionsOf(events, history, &run)
	run.Explanations = investigate(events, history, &run).explain()
	return run
}

// stepsOf reads what the events say outright: the header, the steps, the faults and the outcome.
func stepsOf(events []trace.Event) Run {
	// Empty lists rather than nil, so that readers of the JSON never meet null.
	run := Run{
		Verdict: trace.Error, Message: trace.ErrCutShort.Error() + ": it has no outcome",
		Conditions: []Condition{}, Steps: []Step{}, Faults: []Fault{}, Awaits: []Await{}, Unjudged: []trace.Unjudged{},
	}
	for _, event := range events {
		run.SimulatedSeconds = max(run.SimulatedSeconds, event.At.Seconds())
		switch {
		case event.Header != nil:
			h := event.Header
			run.Scenario, run.Variant, run.Seed, run.Clock, run.Builds = h.Scenario, h.Variant, h.Seed, h.Clock, h.Builds
			run.Strict, run.Stalls = h.Strict, h.Stalls
		case event.Step != nil:
			run.addStep(event.At.Seconds(), event.Step)
		case event.Fault != nil:
			run.addFault(event.At.Seconds(), event.Fault)
		case event.Outcome != nil:
			o := event.Outcome
			run.Verdict, run.FailedAt, run.Line, run.BadInput = o.Verdict, o.FailedAt, o.Line, o.BadInput
			run.Message, run.Expected, run.Found, run.Warnings = o.Message, o.Expected, o.Found, o.Warnings
			run.Kinds, run.Rulings, run.Unjudged = o.Kinds, o.Rulings, append(run.Unjudged, o.Unjudged...)
		}
	}
	if last := len(run.Steps) - 1; last >= 0 && run.Steps[last].State == trace.StepStarted {
		run.endStep(run.SimulatedSeconds, trace.StepStarted, nil)
	}
	return run
}

func (r *Run) addStep(at float64, step *trace.Step) {
	if step.State == trace.StepStarted {
		r.Steps = append(r.Steps, Step{
			Number: step.Number, Name: step.Name, Action: step.Action, Summary: step.Summary,
			State: step.State, AtSeconds: at,
		})
	} else if len(r.Steps) > 0 {
		r.endStep(at, step.State, step.Waited)
	}
}

func (r *Run) endStep(at float64, state trace.StepState, waited *time.Duration) {
	step := &r.Steps[len(r.Steps)-1]
	step.State, step.Seconds = state, between(step.AtSeconds, at)
	if step.Action != "await" {
		return
	}
	await := Await{
		Name: step.Label(), Summary: step.Summary, Seconds: step.Seconds, AtSeconds: at,
		SinceHealSeconds: r.sinceHeal(at), Failed: state != trace.StepPassed,
	}
	if waited != nil {
		await.Seconds = waited.Seconds()
	}
	r.Awaits = append(r.Awaits, await)
}

func (r *Run) addFault(at float64, fault *trace.Fault) {
	if fault.State == trace.FaultInjected {
		r.Faults = append(r.Faults, Fault{Name: fault.Name, Effect: fault.Effect, AtSeconds: at, Times: fault.Times})
		return
	}
	// A name may be used again once its fault has healed.
	for i := range slices.Backward(r.Faults) {
		injected := &r.Faults[i]
		if injected.Name != fault.Name {
			continue
		}
		if fault.State == trace.FaultFired {
			injected.Fired++
			if injected.Fired == injected.Times {
				injected.SpentAtSeconds = &at
			}
		} else if injected.HealedAtSeconds == nil {
			injected.HealedAtSeconds = &at
		}
		return
	}
}

// sinceHeal returns the time from the last heal up to at, or nil if nothing had healed by then.
func (r *Run) sinceHeal(at float64) *float64 {
	var since *float64
	for _, fault := range r.Faults {
		if healed := fault.HealedAtSeconds; healed != nil && *healed <= at && (since == nil || between(*healed, at) < *since) {
			since = new(between(*healed, at))
		}
	}
	return since
}

// between subtracts two moments without the noise that floating point would leave in the JSON.
func between(from, to float64) float64 {
	return time.Duration((to - from) * float64(time.Second)).Round(time.Microsecond).Seconds()
}

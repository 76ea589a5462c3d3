package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

func budgetsOf(steps []scenarios.Step) []reports.Budget {
	var budgets []reports.Budget
	for i, step := range steps {
		if step.Await == nil {
			continue
		}
		label := reports.Step{Number: i + 1, Name: step.Name}.Label()
		for _, bound := range step.Await.Budget.Bounds() {
			budgets = append(budgets, reports.Budget{Await: label, Percentile: bound.Percentile, Seconds: bound.Limit.Seconds()})
		}
	}
	return budgets
}

// conclude judges a simulation that has ended, and saves its files. Failure is why the director could not
// finish, and simulation is nil if there never was one.
func conclude(simulation *host.Simulation, busy []host.Busy, header trace.Header, failure error, t task, options Options) Result {
	var events []trace.Event
	var panics []logs.Panic
	if simulation != nil {
		var err error
		if events, err = readTrace(simulation); failure == nil {
			failure = err
		}
	}
	if failure != nil {
		events = endWith(events, header, failure)
	}
	if t.tests != nil && simulation != nil {
		events = t.tests.complete(simulation, events, failure)
	}
	if simulation != nil {
		panics = logs.Panics(os.DirFS(simulation.LogDir()))
	}
	placeSteps(events, t.run)
	seen := checkers.Outside{Panics: panics}
	if simulation != nil && t.tests == nil {
		seen.Errors = persistingErrors(simulation, events)
	}
	for _, process := range busy {
		seen.Busy = append(seen.Busy, checkers.Busy(process))
	}
	outcome, _ := judge.Judge(events, seen) // this build wrote the evidence
	events[len(events)-1].Outcome = new(redact.Value(outcome))
	if options.OnTrace != nil {
		options.OnTrace(events, t.restless)
	}
	result := reports.Summarize(events)
	result.File, result.Sources, result.Budgets = t.run.File, options.Sources, budgetsOf(t.run.Steps)
	result.Description, result.Source = t.run.Description, t.run.Source
	if simulation == nil {
		return result
	}
	if !result.OK() {
		result.Log = logOf(result, simulation, panics)
	}
	if options.Out != "" {
		result.Dir = filepath.Join(options.Out, result.Folder())
		if err := save(simulation, events, result.Dir); err != nil {
			result.Verdict, result.Message, result.Dir = trace.Error, "saving the run: "+err.Error(), ""
		}
	}
	return result
}

func persistingErrors(simulation *host.Simulation, events []trace.Event) []trace.LoggedError {
	first := slices.IndexFunc(events, func(event trace.Event) bool { return !event.Origin.IsZero() })
	if first < 0 {
		return nil
	}
	all := logs.Errors(os.DirFS(simulation.LogDir()), events[first].Origin)
	return slices.DeleteFunc(all, func(e trace.LoggedError) bool { return !e.Persists(events) })
}

// readTrace redacts the trace before it is judged and hashed, so that both can be done again from the saved one.
func readTrace(simulation *host.Simulation) ([]trace.Event, error) {
	content, err := os.ReadFile(simulation.TraceFile())
	if err != nil {
		return nil, err
	}
	return trace.Read(bytes.NewReader(redact.JSON(content)))
}

// placeSteps gives each request of a step the step's line as its site. The director does not know the file.
func placeSteps(events []trace.Event, run *scenarios.Run) {
	var site string
	for _, event := range events {
		if step := event.Step; step != nil && run.File != "" && step.Number <= len(run.Steps) {
			site = fmt.Sprintf("%s:%d", filepath.Base(run.File), run.Steps[step.Number-1].Line)
		}
		if r := event.Request; r != nil && r.From == faults.Scenario {
			r.Site = site
		}
	}
}

// logOf returns a stack if there is one, and otherwise the last words of the process that is to blame.
func logOf(result Result, simulation *host.Simulation, panics []logs.Panic) string {
	process := result.FailedAt
	for _, ruling := range slices.Backward(result.Rulings) {
		if ruling.Of == trace.OfProcess && ruling.Standing == trace.Broken {
			process = ruling.Name
		}
	}
	excerpt, crashed := simulation.LogExcerpt(result.FailedAt)
	if crashed {
		return excerpt
	}
	if i := slices.IndexFunc(panics, func(p logs.Panic) bool { return p.Process == process }); i >= 0 {
		return panics[i].Stack
	}
	excerpt, _ = simulation.LogExcerpt(process)
	return excerpt
}

// endWith completes a trace that the director did not.
func endWith(events []trace.Event, header trace.Header, failure error) []trace.Event {
	if len(events) == 0 {
		events = []trace.Event{{Header: &header}}
	}
	last := events[len(events)-1]
	if last.Outcome != nil {
		return events
	}
	return append(events, trace.Event{Seq: last.Seq + 1, At: last.At, Outcome: judge.Evidence{Stop: stopOf(failure)}.Pending()})
}

func stopOf(failure error) *judge.Stop {
	if rejected, ok := errors.AsType[build.TestFailure](failure); ok {
		return &judge.Stop{Cause: judge.Crash, At: "build", Message: rejected.Error()}
	}
	stop := judge.StopOf(failure)
	if failed, ok := errors.AsType[*host.Failure](failure); ok {
		if stop.At = failed.Process; failed.Crashed && failed.Process != host.Director {
			stop.Cause = judge.Crash
		}
	}
	return stop
}

// save replaces what an earlier run left in dir.
func save(simulation *host.Simulation, events []trace.Event, dir string) error {
	if err := logs.Save(simulation.LogDir(), filepath.Join(dir, reports.LogsFolder)); err != nil {
		return err
	}
	var content bytes.Buffer
	for _, event := range events {
		if err := json.NewEncoder(&content).Encode(event); err != nil {
			return err
		}
	}
	return atomicfile.Write(filepath.Join(dir, reports.TraceFile), content.Bytes())
}

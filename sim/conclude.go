package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// conclude makes the result of a simulation that has ended, and saves its files. Failure is why the
// director could not finish, and simulation is nil if there never was one.
func conclude(simulation *host.Simulation, header trace.Header, failure error, t task, options Options) Result {
	var events []trace.Event
	var panicked, stack string
	if simulation != nil {
		var err error
		if events, err = trace.ReadFile(simulation.TraceFile()); failure == nil {
			failure = err
		}
		for _, found := range slices.Backward(logs.Panics(os.DirFS(simulation.LogDir()))) {
			if !found.InHandler && found.Process != host.Director && found.Process != reconcilers.APIServer+"/0" {
				panicked, stack = found.Process, found.Stack
			}
		}
	}
	if last := len(events) - 1; failure == nil && panicked != "" && events[last].Outcome.Verdict == trace.Passed {
		events, failure = events[:last], &host.Failure{Process: panicked, Message: panicked + " panicked, and recovered", Crashed: true}
	}
	amended := failure != nil
	if amended {
		events = endWith(events, header, failure)
	} else {
		amended = applyCheckers(t.run.Checkers, events, simulation.LogDir())
	}
	result := reports.Summarize(events)
	result.File, result.Sources, result.Budgets = t.run.File, options.Sources, budgetsOf(t.run.Steps)
	if simulation == nil {
		return result
	}
	if !result.OK() {
		var crashed bool
		if result.Log, crashed = simulation.LogExcerpt(result.FailedAt); !crashed && panicked != "" {
			result.Log = stack
		}
	}
	if options.Out != "" {
		result.Dir = filepath.Join(options.Out, result.Scenario, result.Variant, fmt.Sprintf("%s-seed-%d", result.Clock, result.Seed))
		if err := save(simulation, events, amended, result.Dir); err != nil {
			result.Verdict, result.Message, result.Dir = trace.Error, "saving the run: "+err.Error(), ""
		}
	}
	return result
}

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

// applyCheckers turns the outcome of a run that passed into a failure if a checker objects, and says so.
func applyCheckers(names []string, events []trace.Event, logDir string) bool {
	outcome := events[len(events)-1].Outcome
	if outcome.Verdict != trace.Passed {
		return false
	}
	violations := checkers.Judge(names, events, os.DirFS(logDir))
	if len(violations) == 0 {
		return false
	}
	warnings, kinds := outcome.Warnings, outcome.Kinds
	*outcome = violations[0].Outcome()
	outcome.Warnings, outcome.Kinds = warnings, kinds
	return true
}

// endWith completes a trace that the director did not.
func endWith(events []trace.Event, header trace.Header, failure error) []trace.Event {
	if len(events) == 0 {
		events = []trace.Event{{Header: &header}}
	}
	outcome := &trace.Outcome{Verdict: trace.Error, Message: failure.Error()}
	if failed, ok := errors.AsType[*host.Failure](failure); ok {
		outcome.FailedAt = failed.Process
		if failed.Crashed && failed.Process != host.Director {
			outcome.Verdict = trace.Failed
		}
	}
	last := events[len(events)-1]
	if last.Outcome != nil {
		return events
	}
	return append(events, trace.Event{Seq: last.Seq + 1, At: last.At, Outcome: outcome})
}

// save replaces what an earlier run left in dir. Amended says that events differ from the director's file.
func save(simulation *host.Simulation, events []trace.Event, amended bool, dir string) error {
	logs, traceFile := filepath.Join(dir, reports.LogsFolder), filepath.Join(dir, reports.TraceFile)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.RemoveAll(logs)); err != nil {
		return err
	}
	if err := os.CopyFS(logs, os.DirFS(simulation.LogDir())); err != nil {
		return err
	}
	if !amended {
		content, err := os.ReadFile(simulation.TraceFile())
		if err != nil {
			return err
		}
		return os.WriteFile(traceFile, content, 0o644)
	}
	var content bytes.Buffer
	for _, event := range events {
		if err := json.NewEncoder(&content).Encode(event); err != nil {
			return err
		}
	}
	return os.WriteFile(traceFile, content.Bytes(), 0o644)
}

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

// The folders that a search fills.
const (
	// FindingsFolder has a scenario file for each finding.
	FindingsFolder = results.FindingsFolder
	runsFolder     = "runs"
	// operatorFolder has the Controller file that an audit has written.
	operatorFolder     = "operator"
	patchesFolder      = "patches"
	unrepeatableFolder = "unrepeatable"
)

// Finding is a failure that has been shrunk. Failures at the same place, from faults on the same targets
// or at the same call sites, are one finding.
type Finding struct {
	// Name is that of its scenario, and with ".yaml" of its file.
	Name string `json:"name"`
	// Place is the condition, checker or process that fails, or else the variant and its step or never.
	Place   string   `json:"place"`
	Targets []string `json:"targets"`
	// Sites are those of the requests that its faults took.
	Sites    []string `json:"sites,omitempty"`
	Sentence string   `json:"sentence"`
	// Stage is empty unless an audit has found it without a fault.
	Stage Stage `json:"stage,omitempty"`
	// Replay is the command that runs a test package as it was searched. It is empty for a scenario.
	Replay string `json:"replay,omitempty"`
}

// File is where the finding's scenario lies in a search's folder.
func (f Finding) File(out string) string { return filepath.Join(out, FindingsFolder, f.Name+".yaml") }

// ReplayCommand plays the finding of a test package again.
func (f Finding) ReplayCommand(out string) string {
	// The file has the seed.
	before, after, isTest := strings.Cut(f.Replay, " --seed ")
	if !isTest {
		return ""
	}
	_, after, _ = strings.Cut(after, " ")
	return before + " " + text.Command("--finding", f.File(out)) + " " + after
}

// placeOf names a failed check on a condition without its scenario, since one bug shows so in many.
func (t *trial) placeOf(failedAt string) string {
	check := t.claimAt(failedAt)
	switch {
	case check == nil:
		return failedAt
	case t.fields[failedAt].place != "":
		return t.fields[failedAt].place
	case check.Condition == "" || strings.HasPrefix(check.Object, "$"):
		return t.subject.Title + " " + failedAt
	}
	place := t.subject.kindOf(*check) + " " + check.Condition
	if neverNamed(t.Scenario, failedAt) != nil {
		return "never " + place
	}
	return place
}

// placeWithoutFault is one that no other failure has. A finding that needs no fault would otherwise be taken to explain
// all that faults break in the same place.
func (s Standalone) placeWithoutFault(failedAt string) string {
	return s.Title + " " + failedAt + " without a fault"
}

// causeOf takes a crash for a restart of the caller's process, whichever request it follows.
func (t *trial) causeOf(place string, steps []scenarios.Step, sites sitesOfFaults) Finding {
	finding := Finding{Place: place, Targets: []string{}}
	for _, step := range steps {
		target := targetOf(step)
		if step.Inject != nil && step.Inject.Do == faults.Crash {
			target = t.processes[step.Name]
		}
		finding.Targets = addNew(finding.Targets, target)
		if site := sites.of(step); site != "" {
			finding.Sites = addNew(finding.Sites, site)
		}
	}
	slices.Sort(finding.Targets)
	return finding
}

// name leaves out the sites, so that an accepted finding keeps it when lines move.
func (f Finding) name() string {
	return nameFrom(f.Place, digest(f.Place, strings.Join(f.Targets, ";"))[:6])
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameFrom makes a scenario's name of some words and a suffix.
func nameFrom(words, suffix string) string {
	const longest = 80
	name := notInName.ReplaceAllString(strings.ToLower(words), "-")
	return strings.Trim(name[:min(len(name), longest)], "-") + "-" + suffix
}

// report shrinks a failure and writes its file, unless a known finding explains it.
func (t *trial) report(ctx context.Context, observed observed) error {
	failed, sites := observed.Run, sitesOfFaultsIn(observed.events)
	place := cmp.Or(brokenProcess(failed), t.placeOf(failed.FailedAt))
	inserted := func(step scenarios.Step) bool { return slices.Contains(t.inserted, step.Name) }
	t.record.Finding = t.explaining(t.causeOf(place, faultSteps(t.Scenario, inserted), sites))
	if t.record.Finding != nil {
		return nil
	}
	play := func(ctx context.Context, scenario scenarios.Scenario) (reports.Run, error) {
		run, err := t.subject.observe(ctx, t.request(scenario))
		// Without the other faults, one may take another request.
		if failsAlike(run.Run, failed) {
			sites = sitesOfFaultsIn(run.events)
		}
		return run.Run, err
	}
	small := shrinker{play: play, mayTouch: inserted, best: t.Scenario, failure: failed}
	if err := small.shrink(ctx); err != nil {
		return err
	}
	left := faultSteps(small.best, inserted)
	// A check that the search has added may rightly not hold with another seed. The scenario's own steps must.
	if len(left) == 0 && t.claimAt(failed.FailedAt) != nil && brokenProcess(failed) == "" && stepIndex(t.subject.Scenario, failed.FailedAt) < 0 {
		t.record.Verdict = Inconclusive
		t.record.Notes = append(t.record.Notes, failed.FailedAt+" fails with this seed without any fault")
		return nil
	}
	if len(left) == 0 {
		place = t.subject.placeWithoutFault(failed.FailedAt)
	}
	finding := t.causeOf(place, left, sites)
	finding.Name = finding.name()
	finding.Sentence = sentence(left, sites, small.failure, t.endings[failed.FailedAt])

	t.writing.Lock()
	defer t.writing.Unlock()
	if t.record.Finding = t.explaining(finding); t.record.Finding != nil {
		return nil
	}
	return t.publish(ctx, finding, small.best, small.failure)
}

// reportWithoutFault makes a finding of a checker that the clean run of a variant breaks.
func (s *subject) reportWithoutFault(ctx context.Context, variant Standalone, checker string) error {
	record := Record{Subject: variant.Title, Trial: cleanTrial + "." + checker, Seed: s.search.Seed, Verdict: Failed}
	if _, known := s.search.lookUp(record); known {
		return nil
	}
	t := trial{search: s.search, subject: s, record: &record}
	scenario := t.settled(variant.Scenario, []string{checker})
	// One of them may happen while the run settles, and end it.
	scenario.Never = nil
	run, err := t.play(ctx, scenario)
	if err != nil {
		return err
	}
	t.record.Hash = run.TraceHash
	ownFaults := faultSteps(scenario, func(scenarios.Step) bool { return true })
	finding := Finding{Place: variant.placeWithoutFault(checker), Targets: []string{}, Sentence: sentence(ownFaults, nil, run, "")}
	finding.Name = nameFrom(finding.Place, digest(finding.Place)[:6])
	if err := t.publish(ctx, finding, scenario, run); err != nil {
		return err
	}
	return t.note(record)
}

// publish writes the file of a new finding, whose scenario has ended in failure.
func (t *trial) publish(ctx context.Context, finding Finding, scenario scenarios.Scenario, failure reports.Run) error {
	scenario.Name, scenario.Description, scenario.Seed = finding.Name, finding.Sentence, &t.record.Seed
	scenario.Source, scenario.Tags = "lockstep chaos, on "+t.subject.Title, []string{"chaos"}
	if t.subject.isAudited {
		scenario.Source, scenario.Tags = "lockstep audit, on "+t.subject.Title, []string{"audit"}
	}
	if err := WriteScenario(finding.File(t.Out), scenario); err != nil {
		return err
	}
	if err := t.confirm(ctx, finding, failure); err != nil {
		return err
	}
	t.record.Finding = &finding
	t.remember(finding)
	return nil
}

// confirm plays the file as it was written, and keeps its trace and logs.
func (t *trial) confirm(ctx context.Context, finding Finding, expected reports.Run) error {
	written, err := scenarios.Load(finding.File(t.Out))
	if err != nil {
		return fmt.Errorf("reading a finding back: %w", err)
	}
	run, err := t.playWhole(ctx, written[0], filepath.Join(t.Out, runsFolder))
	if err == nil && !failsAlike(run, expected) {
		t.record.Notes = append(t.record.Notes, fmt.Sprintf("%s did not fail again: %s", finding.Name, cmp.Or(run.Message, "it passed")))
	}
	return err
}

// keep writes the trial as it is, for one that says something about Lockstep and not about a controller.
func (t *trial) keep(scenario scenarios.Scenario, why string) error {
	scenario.Name, scenario.Seed = nameFrom(t.subject.Title, t.record.Trial), &t.record.Seed
	file := filepath.Join(why, scenario.Name+".yaml")
	t.record.Notes = append(t.record.Notes, "kept as "+file)
	return WriteScenario(filepath.Join(t.Out, file), scenario)
}

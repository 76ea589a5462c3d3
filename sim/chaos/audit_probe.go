package chaos

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// probe is one stage of a life. It looks at a run, and if that seems wrong, writes a scenario that fails on it.
type probe struct {
	*life
	trial *trial
	*Record
}

func (l *life) newProbe(record *Record, worker int) *probe {
	record.Verdict = Survived
	of := &subject{Standalone: Standalone{Title: l.title()}, search: l.search, run: l.run, isAudited: true}
	return &probe{l, &trial{search: l.search, subject: of, worker: worker, record: record}, record}
}

// sighting is a run, and what the operator did in it.
type sighting struct {
	observed
	audit.Conduct
}

// talksToPods says that the operator has asked a container for something, which a simulated one may not have given.
func (s sighting) talksToPods() bool {
	isToPod := func(r *trace.Request) bool { return r.Resource == faults.PodCalls || r.Resource == "pods/exec" }
	isUnanswered := func(warning string) bool { return strings.Contains(warning, link.NotHTTP) }
	return slices.ContainsFunc(s.Requests(0), isToPod) || slices.ContainsFunc(s.Warnings, isUnanswered)
}

func (p *probe) look(ctx context.Context, scenario scenarios.Scenario, seed uint64) (sighting, error) {
	p.Simulations++
	request := Request{Scenario: scenario, Seed: seed, Worker: p.trial.worker}
	// Only changes are many enough for a snapshot to pay.
	if p.Stage == StageChange && stepIndex(scenario, "change") > 0 {
		request.SharedSteps = len(p.base.Steps)
	}
	run, err := p.trial.subject.observe(ctx, request)
	seen := sighting{run, audit.ConductOf(p.Name(), run.events)}
	if err != nil || p.Hash != "" {
		return seen, err
	}
	p.Hash = run.TraceHash
	p.Used = slices.DeleteFunc(seen.Used(), func(used string) bool { return slices.Contains(p.alwaysUsed, used) })
	return seen, p.trial.mayRepeat(ctx, scenario)
}

// explore plays a scenario that should pass. If it does not, the record says why, and ok is false.
func (p *probe) explore(ctx context.Context, scenario scenarios.Scenario, when string) (seen sighting, ok bool, err error) {
	seen, err = p.look(ctx, scenario, p.Seed)
	switch {
	case err != nil:
	case brokeNothing(seen.Run):
		return seen, true, nil
	case hasPanicked(seen.Run):
		err = p.reportPanic(ctx, scenario, seen.Run, when)
	case seen.Verdict == trace.Error && !seen.BadInput && len(seen.Steps) > 0:
		p.conclude(Broken, seen.Message)
	default:
		p.conclude(Inconclusive, problemOf(seen.Run))
	}
	return seen, false, err
}

func (p *probe) conclude(verdict Verdict, note string) {
	p.Verdict, p.Notes = verdict, append(p.Notes, note)
}

func problemOf(run reports.Run) string {
	found, _, _ := strings.Cut(run.Found, "\n")
	return text.Clip(cmp.Or(found, run.Message), 2*longestQuote)
}

const noPanic = "no-panic"

func hasPanicked(run reports.Run) bool {
	return run.FailedAt == noPanic || run.Verdict == trace.Failed && (strings.Contains(run.Log, "panic") || strings.Contains(run.Log, "fatal error: "))
}

var (
	frame      = regexp.MustCompile(`[\w./@-]+\.go:\d+`)
	ofLibrary  = regexp.MustCompile(`^t?(runtime/|k8s\.io/|sigs\.k8s\.io/controller-runtime|net/http/)|^[^/]*$`)
	panicWords = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
)

func (p *probe) reportPanic(ctx context.Context, scenario scenarios.Scenario, run reports.Run, when string) error {
	frames := slices.DeleteFunc(frame.FindAllString(run.Log, -1), ofLibrary.MatchString)
	site := path.Base(cmp.Or(append(frames, "a place that its log does not show")...))
	words := cmp.Or(panicWords.FindString(run.Log), problemOf(run))
	return p.publish(ctx, "panic at "+site, when+", the operator panics at "+site+": "+words, scenario, run)
}

// accuse makes a finding of a scenario if it fails at its last step.
func (p *probe) accuse(ctx context.Context, place, sentence string, scenario scenarios.Scenario) error {
	if p.Finding = p.search.explaining(Finding{Place: place}); p.Finding != nil {
		p.Verdict = Failed
		return nil
	}
	seen, err := p.look(ctx, scenario, p.Seed)
	switch {
	case err != nil || brokeNothing(seen.Run):
		return err // it was only late
	case seen.FailedAt != scenario.Steps[len(scenario.Steps)-1].Name || seen.Verdict != trace.Failed:
		p.conclude(Inconclusive, "it looks wrong, but no check could show that: "+sentence+" "+problemOf(seen.Run))
		return nil
	}
	logged := p.newError(seen)
	if p.Stage == StageChange && logged != "" && seen.talksToPods() && !seen.WasRefused(seen.StartOf("change")) {
		p.conclude(Unjudged, "the change needs a workload that is only simulated: "+logged)
		return nil
	}
	if logged != "" && !strings.Contains(sentence, logged) {
		sentence += " The operator keeps logging: " + logged
	}
	return p.publish(ctx, place, sentence, scenario, seen.Run)
}

func (p *probe) publish(ctx context.Context, place, sentence string, scenario scenarios.Scenario, failure reports.Run) error {
	finding := Finding{Place: place, Targets: []string{}, Sentence: strings.Join(strings.Fields(sentence), " "), Stage: p.Stage}
	finding.Name, p.Verdict = finding.name(), Failed
	p.search.writing.Lock()
	defer p.search.writing.Unlock()
	if p.Finding = p.search.explaining(finding); p.Finding != nil {
		return nil
	}
	return p.trial.publish(ctx, finding, scenario, failure)
}

// newError returns one that the operator keeps logging, and does not log when the sample is left alone, or "".
func (p *probe) newError(seen sighting) string {
	for _, logged := range loggedErrors(seen.observed) {
		isSame := func(usual trace.LoggedError) bool { return logs.Gist(usual.Message) == logs.Gist(logged.Message) }
		if !slices.ContainsFunc(p.usualErrors, isSame) {
			return logged.Message
		}
	}
	return ""
}

// loggedErrors returns those that persist at the end of a run. They are known only if it has failed, or has had
// the checker for them.
func loggedErrors(run observed) []trace.LoggedError {
	if len(run.events) == 0 {
		return nil
	}
	return run.events[len(run.events)-1].Outcome.Errors
}

// loggedError returns the latest of them, or "".
func loggedError(run observed) string {
	if all := loggedErrors(run); len(all) > 0 {
		return all[0].Message
	}
	return ""
}

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/health"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// comingUp is how long a sample may take to become healthy.
	comingUp = 3 * time.Minute
	// firstSamples is how many of a kind are tried for one that becomes healthy.
	firstSamples = 6
	restWindow   = time.Minute
)

// creation is how a sample has fared.
type creation struct {
	project.Sample
	// base is empty if the sample is of no further use.
	base                 scenarios.Scenario
	isHealthy, isBlocked bool
	// needsWorkload says that the operator has talked to its pods, and isIgnored that it has done nothing at all.
	needsWorkload, isIgnored bool
	errors                   []trace.LoggedError
}

func (c creation) isUsable() bool { return len(c.base.Steps) > 0 }

func (c creation) isFailing() bool { return !c.isHealthy && len(c.errors) > 0 }

// meet chooses the sample, and learns what the operator does when it is left alone with it.
func (l *life) meet(ctx context.Context, s *search) (searchable, error) {
	l.search, l.written, l.others = s, map[string]bool{}, slices.DeleteFunc(slices.Clone(l.kind.Samples), project.Sample.IsDoubtful)
	var best creation
	for i, sample := range l.kind.Samples[:min(len(l.kind.Samples), firstSamples)] {
		// If one needs the real workload, so will the others. One more is tried, in case it does without.
		if best.isUsable() && !best.isBlocked || best.needsWorkload && i > 1 || i > 0 && sample.IsDoubtful() {
			break
		}
		l.others = slices.DeleteFunc(l.others, func(other project.Sample) bool { return other.Unstructured == sample.Unstructured })
		record := l.recordOf(StageCreate, sampleName(sample))
		record.Extent = new(l.extent())
		made, err := l.newProbe(&record, 0).create(ctx, sample)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = s.noteClean(record)
		}
		if err != nil {
			return nil, err
		}
		if made.isIgnored {
			break
		}
		if made.isUsable() && (!best.isUsable() || !made.isBlocked) {
			best = made
		}
	}
	if !best.isUsable() {
		return nil, nil
	}
	l.sample = best.Sample
	l.base = best.base
	l.isHealthy = best.isHealthy
	l.isBlocked = best.isBlocked
	l.isFailing = best.isFailing()
	l.usualErrors = best.errors
	return l, l.learn(ctx)
}

func (l *life) learn(ctx context.Context) error {
	seen, err := l.newProbe(&Record{}, 0).look(ctx, l.then(sleep("rest", 2*restWindow)), l.search.Seed)
	l.rested, l.settled, l.alwaysUsed = seen.Conduct, seen.StartOf("rest"), seen.Used()
	if v := l.sampleAt(seen.Conduct, l.settled); v != nil {
		l.hasFinished = health.HasFinished(audit.Content(v))
	}
	if !l.hasFinished {
		l.changes = audit.Changes(l.sample, l.kind.Samples)
	}
	l.faulted = []*faulted{l.withFaults("life", 0, l.deletion()...)}
	var calibrating sync.Mutex
	var usual *endState
	l.usual = func(ctx context.Context, p *probe) (*endState, error) {
		calibrating.Lock()
		defer calibrating.Unlock()
		if usual != nil {
			return usual, nil
		}
		later := l.then(sleep("rest", 0))
		later.Steps = slices.Insert(later.Steps, 0, sleep("late-start", 7*time.Second))
		other, err := l.newProbe(&Record{}, p.trial.worker).look(ctx, later, l.search.Seed+1)
		if err == nil {
			usual = new(endStateOf(stateAt(seen.events, l.settled), stateAt(seen.events, forEver), stateAt(other.events, forEver)))
		}
		return usual, err
	}
	return err
}

// unreadable finds the errors of an operator that cannot make sense of an object.
var unreadable = regexp.MustCompile(`(?i)unmarshal|unknown unit|invalid duration|(failed to|cannot|could not|unable to|error) pars(e|ing)|strconv\.|quantities must match`)

func (p *probe) create(ctx context.Context, sample project.Sample) (made creation, err error) {
	scenario := scenarios.Scenario{
		APIVersion: scenarios.APIVersion, Kind: scenarios.Kind, Name: p.title(), Controllers: []scenarios.ControllerUse{{Use: p.controller}},
		Checkers: []string{noPanic, checkers.NoRepeatedError},
		Steps:    []scenarios.Step{apply("create", append(slices.Clip(sample.Needs), sample)...)},
	}
	// A status may look well only because it is not filled in yet.
	scenario.Steps = append(scenario.Steps, sleep("begin", 10*time.Second))
	if sample.Schema.ReportsStatus() {
		scenario.Steps = append(scenario.Steps, await("healthy", scenarios.Check{Selector: scenarios.Selector{Object: sample.Selector()}, Healthy: new(true)}, comingUp))
	}
	scenario.Steps = append(scenario.Steps, sleep("come-to-rest", 30*time.Second))
	seen, err := p.look(ctx, scenario, p.Seed)
	if containers := seen.EndlessJobs(); err == nil && len(containers) > 0 {
		for _, container := range containers {
			scenario.Pods = append(scenario.Pods, scenarios.PodRule{
				Where: `self.metadata.ownerReferences.exists(o, o.kind == "Job")`, Container: container.Name, Run: &scenarios.Lifetime{Duration: 5 * time.Second},
			})
			p.Assumed = append(p.Assumed, fmt.Sprintf("the container %s of Jobs, with the image %s, succeeds after 5s", container.Name, container.Image))
		}
		seen, err = p.look(ctx, scenario, p.Seed)
	}
	if err != nil {
		return made, err
	}
	if len(seen.Steps) == 0 {
		return made, badinput.Errorf("nothing can be judged, since %s\n%s", seen.Message, seen.Log)
	}
	made = creation{Sample: sample, isHealthy: seen.StartOf("come-to-rest") < audit.End && sample.Schema.ReportsStatus(), errors: loggedErrors(seen.observed)}
	when := fmt.Sprintf("When the %s %s from %s is created", sample.GetKind(), sample.GetName(), sample.File)
	if len(seen.Steps) == 1 {
		p.conclude(Skipped, sample.File+" is refused: "+problemOf(seen.Run))
		return made, nil
	}
	if hasPanicked(seen.Run) {
		return made, p.reportPanic(ctx, scenario, seen.Run, when)
	}
	// A repository may also install the CRDs of what its operator deploys.
	if made.isIgnored = !seen.HasLookedAt(p.kind.Plural) && !made.isHealthy; made.isIgnored {
		p.conclude(Skipped, p.kind.Name+" is left out, since the operator never looked at its sample in the namespace default")
		return made, nil
	}
	made.needsWorkload = seen.talksToPods()
	p.Timings, p.Used = timingsOf(seen, sample), seen.Used()
	// What it cannot read may also be a simulated container's answer.
	if logged := loggedError(seen.observed); unreadable.MatchString(logged) && len(sample.Lacks) == 0 && !made.needsWorkload {
		return made, p.publish(ctx, "cannot read "+p.title()+" "+quantities.ReplaceAllString(logged, ""), when+", the operator cannot read it, and keeps logging: "+logged, scenario, seen.Run)
	}
	isWell := brokeNothing(seen.Run)
	scenario.Checkers = []string{noPanic}
	if seen.FailedAt == "healthy" {
		scenario.Steps[stepIndex(scenario, "healthy")] = sleep("try", time.Minute)
	}
	if err := p.blameRefusal(ctx, scenario, seen, isWell, when); err != nil {
		return made, err
	}
	if !isWell && p.Finding == nil {
		p.Verdict, p.Blocked = Unjudged, fmt.Sprintf("The %s from %s does not become healthy: %s", p.kind.Name, sample.File, obstacleOf(seen, sample))
		if made.isFailing() {
			p.Blocked += " No faults are tried on a sample whose reconciles fail anyway."
		}
	}
	made.base, made.isBlocked = scenario, !isWell
	return made, nil
}

// blameRefusal reports a request that the operator lacks the permission for, or in which it sends an invalid object.
// It may probe for what it can do without, so where all is well only a lost Event counts.
func (p *probe) blameRefusal(ctx context.Context, scenario scenarios.Scenario, seen sighting, isWell bool, when string) error {
	for _, r := range slices.Backward(seen.Requests(0)) {
		isForbidden := r.Code == http.StatusForbidden && strings.Contains(r.Error, " cannot "+r.Verb+" resource")
		isInvalid := r.Code == http.StatusUnprocessableEntity && r.Verb == "create"
		if !isForbidden && !isInvalid || isWell && r.Resource != "events" {
			continue
		}
		matcher := faults.RequestMatcher{From: p.Name(), Verb: r.Verb, Resource: r.Resource}
		scenario.Steps = append(slices.Clip(scenario.Steps), scenarios.Step{
			Name: "is-not-refused", Expect: &scenarios.Check{Request: &scenarios.RequestSelector{RequestMatcher: matcher, Code: r.Code}, Count: new(0)},
		})
		sentence := fmt.Sprintf("%s, the API server refuses the operator's %s of %s at %s: %s.", when, r.Verb, r.Resource, path.Base(r.Site), text.Clip(r.Error, 2*longestQuote))
		return p.accuse(ctx, fmt.Sprintf("%s of %s gets %d", r.Verb, r.Resource, r.Code), sentence, scenario)
	}
	return nil
}

// obstacleOf quotes why a sample is not well, and says what would help.
func obstacleOf(seen sighting, sample project.Sample) string {
	words := []string{strings.TrimSuffix(problemOf(seen.Run), ".") + "."}
	if logged := loggedError(seen.observed); logged != "" && seen.FailedAt != checkers.NoRepeatedError {
		words = append(words, "The operator keeps logging: "+logged+".")
	} else if i := slices.IndexFunc(seen.Explanations, func(e reports.Explanation) bool { return e.Failed }); i >= 0 && logged == "" {
		// The object's own complaint is there already.
		others := slices.DeleteFunc(slices.Clone(seen.Explanations[i].Findings), func(finding string) bool { return strings.Contains(finding, " says: ") })
		words = append(words, others[:min(len(others), 1)]...)
	}
	if len(sample.Lacks) > 0 {
		words = append(words, "The repository has nothing for "+strings.Join(sample.Lacks, ", ")+".")
	}
	isRemedy := func(warning string) bool { return strings.Contains(warning, "pod rule") }
	for _, warning := range slices.Backward(seen.Warnings) {
		if isRemedy(warning) && !seen.talksToPods() {
			return strings.Join(append(words, "It may matter that a container is only simulated: "+warning+"."), " ")
		}
		if isRemedy(warning) {
			return strings.Join(append(words, "The likely cause is a workload that is only simulated: "+warning+".",
				"If it is written in Go, Lockstep can run it: see docs/operators.md#real-workloads."), " ")
		}
	}
	return strings.Join(append(words, "It may need something that this cluster lacks: see docs/audit.md#if-the-operator-needs-its-workload."), " ")
}

func timingsOf(seen sighting, sample project.Sample) (timings []string) {
	for _, c := range seen.Conditions {
		if c.Object == strings.ToLower(sample.GetKind())+"/"+sample.GetName() && c.Status == "True" {
			timings = append(timings, c.Type+" after "+wording.Seconds(c.AtSeconds))
		}
	}
	return timings
}

package reports

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// summarizeSpecs fills in what a test package has in place of steps.
func (r *Run) summarizeSpecs(events []trace.Event) {
	r.Suite = &Suite{Suite: *events[0].Header.Suite, Specs: []Spec{}}
	for _, part := range specs.Split(events) {
		spec := Spec{
			Name: part.Name, Flaky: part.Flaky, Declared: part.Declared, Place: part.Place, Message: part.Message,
			AtSeconds: part.Began.Seconds(), DecidedAtSeconds: part.Decided.Seconds(), Seconds: between(part.Began.Seconds(), part.Ended.Seconds()),
		}
		switch part.State {
		case trace.SpecPassed:
			spec.Verdict = trace.Passed
		case trace.SpecFailed:
			spec.Verdict = trace.Failed
		}
		if spec.Verdict != "" {
			spec.summarize(part)
		}
		if spec.Verdict == trace.Failed && spec.Name == r.FailedAt && r.Message == "" {
			r.Message = strings.TrimSpace(spec.Message + "\n" + spec.Place)
			r.Explanations = spec.Explanations()
		}
		r.Suite.Specs = append(r.Suite.Specs, spec)
	}
}

// housekeeping has the groups in which an API server makes objects for itself when it starts.
var housekeeping = []string{"flowcontrol.apiserver.k8s.io", "apiregistration.k8s.io"}

func (s *Spec) summarize(part specs.Part) {
	events := part.UntilDecided()
	own := stepsOf(events)
	history := objects.HistoryOf(events, nil)
	s.Conditions = slices.DeleteFunc(conditionsOf(events, history, &own), func(c Condition) bool { return slices.Contains(housekeeping, c.APIGroup) })
	if len(s.Conditions) == 0 {
		s.Conditions = nil
	}
	for i := range s.Conditions {
		condition := &s.Conditions[i]
		// A spec tends to make a namespace for itself, with another name each time.
		condition.Group, _, _ = strings.Cut(condition.Group, " in ")
		if since := condition.SinceCreationSeconds; since != nil && *since > condition.AtSeconds {
			condition.SinceCreationSeconds = nil
		}
	}
	if part.Troubled() {
		s.Findings = investigate(events, history, &own).explainSpec()
	}
}

// Explanations has one if the spec has failed, and the trace says anything about it.
func (s Spec) Explanations() []Explanation {
	if len(s.Findings) == 0 {
		return nil
	}
	return []Explanation{{Step: specs.Body, Seconds: between(s.AtSeconds, s.DecidedAtSeconds), Failed: true, Findings: s.Findings}}
}

// explainSpec takes the spec to have waited for what it asked for last.
func (in *investigator) explainSpec() []string {
	var last *trace.Request
	var since float64
	times := 0
	for _, event := range in.events {
		r := event.Request
		if r == nil || r.By != trace.BySpec || r.Resource == "" {
			continue
		}
		if last == nil || targetOf(r) != targetOf(last) || r.Verb != last.Verb {
			since, times = event.At.Seconds(), 0
		}
		last = r
		times++
	}
	if last == nil {
		return nil
	}
	resource, _, _ := strings.Cut(last.Resource, "/")
	subject := path.Join(resource, last.Name)
	if last.Namespace != "" {
		subject += " in " + last.Namespace
	} else if last.Name == "" {
		subject += " in all namespaces"
	}
	asked := fmt.Sprintf("The spec's last request was to %s %s%s", last.Verb, subject, objects.AtSite(last))
	if times > 1 {
		asked += fmt.Sprintf(", %d times from %s on", times, wording.Seconds(since))
	}
	if !last.Succeeded() {
		asked += ". The answer: " + describeAnswer(last)
	}
	end := in.run.SimulatedSeconds
	findings := append([]string{strings.TrimSuffix(asked, ".") + "."}, in.history.FamilyOf(subject, end).States(end)...)
	// One request is no wait, so a silence means nothing.
	waited := Step{Name: specs.Body, Action: "expect", Summary: subject}
	if times > 1 {
		waited.Action = "await"
	}
	return append(findings, in.explainFailure(waited).Findings...)
}

// specTimings returns how long each spec took in the runs where it passed, and when its conditions settled.
func specTimings(runs []Run) (lengths, conditions []Timing) {
	var ofSpecs, ofConditions sampler
	generated := generatedWords(runs)
	for _, run := range runs {
		for _, spec := range run.ranSpecs() {
			if spec.Verdict == trace.Passed {
				ofSpecs.add(subject{spec: spec.Name}, Sample{run.Seed, spec.Seconds})
			}
			stable := func(word string) string {
				if generated[subject{spec.Name, word}] {
					return "*"
				}
				return word
			}
			key := func(c Condition) string {
				return word.ReplaceAllStringFunc(c.Group, stable) + " " + c.Type + "=" + c.Status
			}
			for _, row := range lastOfEach(spec.Conditions, key) {
				ofConditions.add(subject{spec.Name, row.key}, Sample{run.Seed, row.AtSeconds})
			}
		}
	}
	return ofSpecs.timings(), ofConditions.timings()
}

// ranSpecs leaves out those that were skipped. Of two that have one name, the first stands for both.
func (r Run) ranSpecs() (ran []Spec) {
	seen := map[string]bool{}
	for _, spec := range r.specs() {
		if spec.Verdict != "" && !seen[spec.Name] {
			seen[spec.Name] = true
			ran = append(ran, spec)
		}
	}
	return ran
}

func (r Run) specs() []Spec {
	if r.Suite == nil {
		return nil
	}
	return r.Suite.Specs
}

var (
	word = regexp.MustCompile(`[a-z0-9]+`)
	// looksRandom has a digit, or no vowel, like the names that Kubernetes generates.
	looksRandom = regexp.MustCompile(`\d|^[^aeiou]+$`)
)

// generatedWords finds the parts of names that each spec makes up: they look random, and some of its runs lack them.
func generatedWords(runs []Run) map[subject]bool {
	tried, found := map[string]int{}, map[subject]int{}
	for _, run := range runs {
		for _, spec := range run.ranSpecs() {
			tried[spec.Name]++
			words := map[string]bool{}
			for _, condition := range spec.Conditions {
				for _, part := range word.FindAllString(condition.Group, -1) {
					words[part] = true
				}
			}
			for part := range words {
				found[subject{spec.Name, part}]++
			}
		}
	}
	generated := map[subject]bool{}
	for key, times := range found {
		generated[key] = times < tried[key.spec] && looksRandom.MatchString(key.name)
	}
	return generated
}

// SpecNames has those of the specs that ran, sorted.
func (s Series) SpecNames() []string {
	names := map[string]bool{}
	for _, timing := range slices.Concat(s.Specs, s.Conditions) {
		if timing.Spec != "" {
			names[timing.Spec] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const specFaultKind = "SpecFault"

// specFault is the file of a finding in a test package.
type specFault struct {
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Package is an import path.
	Package string       `json:"package"`
	Spec    string       `json:"spec"`
	Seed    uint64       `json:"seed"`
	Fault   faults.Fault `json:"fault"`
}

// faultedIn returns the first request that the plan's fault took, or nil.
func faultedIn(events []trace.Event) *trace.Request {
	behind := trace.FaultsBehind(events)
	for _, event := range events {
		if r := event.Request; r != nil && behind[r.ID] == specFaultName && r.Verb != "watch" {
			return r
		}
	}
	return nil
}

// sentence reads like the first line of a bug report.
func (t *specTrial) sentence(h harm) string {
	faulted := faultedIn(h.Events)
	told := fmt.Sprintf("When %s, %s.", causeOf(t.fault, faulted), h.account)
	if faulted == nil || faulted.Succeeded() || h.symptom != staysWrong {
		return told
	}
	again := 0
	for _, event := range h.Events {
		// What the spec's cleaning up causes is no retry.
		if event.Spec != nil && event.Spec.State == trace.SpecDecided {
			break
		}
		if r := event.Request; r != nil && r.ID > faulted.ID && r.Fault == "" && r.Site == faulted.Site && r.Verb == faulted.Verb && r.Name == faulted.Name {
			again++
		}
	}
	if again == 0 {
		return told + " The controller did not try again."
	}
	return told + fmt.Sprintf(" The controller made that call again %s.", wording.Count(again, "time"))
}

func causeOf(fault faults.Fault, faulted *trace.Request) string {
	if faulted == nil {
		return strings.Replace(describe(scenarios.Step{Inject: &fault}, ""), faults.Test+"'s", "the controller's", 1)
	}
	call := fmt.Sprintf("the %s of %s at %s", faulted.Verb, strings.TrimSpace(faulted.Resource+" "+faulted.Name), path.Base(faulted.Site))
	switch {
	case fault.Webhook != "" && fault.Do == faults.Refuse:
		return fmt.Sprintf("the webhook %s drops its call for %s", fault.Webhook, call)
	case fault.Webhook != "":
		return fmt.Sprintf("the webhook %s is slow for %s", fault.Webhook, call)
	case fault.Do == faults.LoseResponse:
		return "the answer to " + call + " is lost"
	}
	if fault.Times != nil && *fault.Times > 1 {
		return fmt.Sprintf("%s %s, up to %d times in a row", call, effectInWords(fault), *fault.Times)
	}
	return call + " " + effectInWords(fault)
}

// findingOf goes by the line and the object's role, since one line may write all of a controller's children.
func (t *specTrial) findingOf(h harm) Finding {
	finding := Finding{Place: t.spec.of.ImportPath + " " + h.symptom, Sentence: t.sentence(h)}
	target := targetOf(scenarios.Step{Inject: &t.fault})
	faulted := faultedIn(h.Events)
	if faulted != nil {
		file, _, _ := strings.Cut(path.Base(faulted.Site), ":")
		role := cmp.Or(t.fault.Request, &faults.RequestMatcher{}).Name
		target = strings.Join([]string{faulted.Verb, faulted.Resource, role, "in", file, t.purpose}, " ")
		finding.Sites = []string{strings.Join([]string{faulted.Site, faulted.Verb, faulted.Resource, role}, " ")}
	}
	finding.Targets = []string{target}
	finding.Name = nameFrom(target+" "+h.symptom, digest(t.spec.of.ImportPath, h.symptom, target)[:6])
	finding.Replay = t.spec.of.clean.ReplayCommand()
	return finding
}

// report writes the file of a new finding, and keeps the trace and the logs of the run that shows it.
func (s *suiteSearch) report(ctx context.Context, t *specTrial, h harm) error {
	finding := t.findingOf(h)
	s.writing.Lock()
	defer s.writing.Unlock()
	t.record.Finding = s.explaining(finding)
	if t.record.Finding != nil {
		return nil
	}
	content, err := toYAML(specFault{scenarios.APIVersion, specFaultKind, finding.Name, finding.Sentence, s.ImportPath, t.spec.Name, s.seed, t.fault})
	if err != nil {
		return err
	}
	if err := atomicfile.Write(finding.File(s.Out), content); err != nil {
		return err
	}
	if _, err := t.save(ctx, h.Holds, filepath.Join(s.Out, runsFolder, finding.Name), ""); err != nil {
		return err
	}
	t.record.Finding = &finding
	s.remember(finding)
	return nil
}

func (t *specTrial) save(ctx context.Context, holds []trace.Hold, out, variant string) (reports.Run, error) {
	request := t.request(&t.fault, holds)
	request.Out, request.Variant = out, variant
	run, _, err := t.run(ctx, request)
	return run, err
}

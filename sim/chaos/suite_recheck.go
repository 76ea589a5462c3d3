package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/yamlfile"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// Rechecked is a finding in a test package that has been played again.
type Rechecked struct {
	Name, File string
	// Verdict is Failed while the bug is there, and Survived once it is fixed. Sentence says why it is anything but that.
	Verdict  Verdict
	Sentence string
}

// savedFault is a specFault, and where it was read.
type savedFault struct {
	specFault
	document *yamlfile.Document
}

func readSpecFaults(paths []string) (saved []savedFault, err error) {
	for _, path := range paths {
		documents, err := documentsIn(path)
		if err != nil {
			return nil, err
		}
		before := len(saved)
		for _, document := range documents {
			// A folder of findings may have scenarios too, and the Controller files that they need.
			if kind := document.Text("kind"); document.File() != path && (kind == scenarios.Kind || kind == "Controller") {
				continue
			}
			one, err := decodeSpecFault(document)
			if err != nil {
				return nil, badinput.Mark(err)
			}
			saved = append(saved, one)
		}
		if len(saved) == before {
			return nil, badinput.Errorf("%s holds no finding of lockstep test --faults", path)
		}
	}
	return saved, nil
}

func decodeSpecFault(document *yamlfile.Document) (saved savedFault, err error) {
	if kind := document.Text("kind"); kind != specFaultKind {
		return saved, document.Errorf("kind", "kind: must be %s, but is %q; a scenario is for lockstep run", specFaultKind, kind)
	}
	saved.document = document
	if err := document.Decode(&saved.specFault).Err(); err != nil {
		return saved, err
	}
	if saved.APIVersion != scenarios.APIVersion {
		return saved, document.Errorf("apiVersion", "apiVersion: must be %s, but is %q", scenarios.APIVersion, saved.APIVersion)
	}
	for _, key := range []string{"name", "package", "spec"} {
		if document.Text(key) == "" {
			return saved, document.Errorf(key, "%s is missing", key)
		}
	}
	if !filepath.IsLocal(saved.Name) || strings.Contains(saved.Name, "/") {
		return saved, document.Errorf("name", "name: %q cannot name a folder", saved.Name)
	}
	saved.Fault.Name = specFaultName
	if mistake, isWrong := errors.AsType[*faults.KeyError](saved.Fault.Validate()); isWrong {
		return saved, document.Errorf(strings.TrimSuffix("fault."+mistake.Key, "."), "fault: %v", mistake)
	}
	if saved.Fault.Do == faults.Crash {
		return saved, document.Errorf("fault.do", "fault.do: a controller in a test binary cannot crash alone")
	}
	return saved, nil
}

// Recheck plays the findings of [Test] in these files and folders again, and judges each as the search did. The reports
// and the runs are saved in the Out of tests, in place of those that are there.
func Recheck(ctx context.Context, files, packages []string, tests sim.TestOptions, patience time.Duration) (all []Rechecked, err error) {
	saved, err := readSpecFaults(files)
	if err := cmp.Or(err, checkForFaults(tests), Options{Patience: patience, Out: tests.Out}.withDefaults(tests.Jobs).check()); err != nil {
		return nil, err
	}
	folder, err := results.Claim(tests.Out)
	if err != nil {
		return nil, err
	}
	defer folder.Release()
	if _, err := os.Stat(filepath.Join(tests.Out, JournalFile)); err == nil {
		return nil, badinput.Errorf("%s holds a search; choose another folder", tests.Out)
	}
	if err := folder.Clear(); err != nil {
		return nil, err
	}
	r := rechecker{out: tests.Out, patience: cmp.Or(patience, DefaultPatience)}
	err = sim.WithPackages(ctx, packages, tests, func(built []sim.Package) error {
		r.packages = built
		for _, one := range saved {
			rechecked, err := r.recheck(ctx, one)
			if err != nil {
				return err
			}
			all = append(all, rechecked)
		}
		return nil
	})
	if len(r.report.Runs) == 0 {
		return all, err
	}
	return all, errors.Join(err, folder.Save(r.report))
}

type rechecker struct {
	packages []sim.Package
	out      string
	patience time.Duration
	// suites are those whose clean run has been played.
	suites []*testSuite
	report reports.Report
}

func (r *rechecker) suiteOf(ctx context.Context, saved savedFault) (*testSuite, error) {
	if i := slices.IndexFunc(r.suites, func(s *testSuite) bool { return s.ImportPath == saved.Package && s.seed == saved.Seed }); i >= 0 {
		return r.suites[i], nil
	}
	i := slices.IndexFunc(r.packages, func(p sim.Package) bool { return p.ImportPath == saved.Package })
	if i < 0 {
		return nil, badinput.Mark(saved.document.Errorf("package", "package: the command does not name %s", saved.Package))
	}
	s := &testSuite{Package: r.packages[i], seed: saved.Seed, patience: r.patience}
	if _, err := s.playClean(ctx); err != nil {
		return nil, err
	}
	if len(s.specs) == 0 && !s.clean.OK() {
		return nil, badinput.Errorf("%s does not run: %s", saved.Package, s.clean.Message)
	}
	r.suites = append(r.suites, s)
	return s, nil
}

func (r *rechecker) recheck(ctx context.Context, saved savedFault) (Rechecked, error) {
	rechecked := Rechecked{Name: saved.Name, File: saved.document.File()}
	s, err := r.suiteOf(ctx, saved)
	if err != nil {
		return rechecked, err
	}
	var names []string
	for _, one := range s.specs {
		names = append(names, one.Name)
	}
	i := slices.Index(names, saved.Spec)
	if i < 0 {
		return rechecked, badinput.Mark(saved.document.Errorf("spec", "spec: no spec named %q has run%s", saved.Spec, spelling.Hint(saved.Spec, names)))
	}
	t := specTrial{specPlan: specPlan{spec: s.specs[i], fault: saved.Fault}, record: &Record{}}
	var found *harm
	if t.spec.Troubled() {
		t.conclude(Failed, "The spec does not pass even without the fault: it fails at %s.", t.spec.Place)
	} else if found, err = t.try(ctx); err != nil {
		return rechecked, err
	}
	rechecked.Verdict, rechecked.Sentence = t.record.Verdict, strings.Join(t.record.Notes, "; ")
	holds := t.passedWith
	if found != nil {
		rechecked.Sentence, holds = t.sentence(*found), found.Holds
	}
	run, err := t.save(ctx, holds, r.out, saved.Name)
	if err != nil {
		return rechecked, err
	}
	run.File, run.Description = rechecked.File, saved.Description
	switch rechecked.Verdict {
	case Survived:
	case Failed:
		run.Verdict, run.Message = trace.Failed, rechecked.Sentence
	default:
		run.Verdict, run.Message = trace.Error, fmt.Sprintf("it is %s: %s", rechecked.Verdict, rechecked.Sentence)
	}
	r.report.Runs = append(r.report.Runs, run)
	return rechecked, nil
}

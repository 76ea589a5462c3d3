package suite

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// Outcome is how one run of a suite went.
type Outcome struct {
	// Verdict is failed only if one of Specs has failed.
	Verdict trace.Verdict
	// Message says what is wrong if the verdict is error.
	Message  string
	BadInput bool
	Warnings []string
	Specs    []Spec
	// Hash covers each turn of each process, all that they sent, and the verdicts of the specs.
	Hash      string
	Simulated time.Duration
	Stalls    []conductor.Stall
}

// Spec adds what shrinking needs.
type Spec struct {
	reports.Spec
	// Focus is the flag that has the test binary run little else.
	Focus string
	// Began and FailedAt count from the start of the simulation. They are 0 if they are not known.
	Began, FailedAt time.Duration
}

// FirstFailure returns the first spec that failed and whose name contains some text.
func (o Outcome) FirstFailure(named string) (Spec, bool) {
	i := slices.IndexFunc(o.Specs, func(spec Spec) bool { return spec.Verdict == trace.Failed && strings.Contains(spec.Name, named) })
	if i < 0 {
		return Spec{}, false
	}
	return o.Specs[i], true
}

func (s *Suite) outcomeOf(ended *simulation) (Outcome, error) {
	o := Outcome{Verdict: trace.Passed, Simulated: ended.Elapsed()}
	log := ended.log()
	specs, err := readGinkgoReport(filepath.Join(ended.dir, process, ginkgoReport))
	if err != nil {
		return o, err
	}
	var unfinished string
	o.Specs, unfinished = readTests(log, specs)

	_, stuck := errors.AsType[*conductor.Stuck](ended.err)
	_, clusterFailed := errors.AsType[*host.Failure](ended.err)
	if ended.cluster != nil {
		o.Warnings = slices.Clone(ended.cluster.Unmodelled())
	}
	if ended.err != nil && !stuck && !clusterFailed && !errors.Is(ended.err, conductor.ErrDeadlock) {
		return o, ended.err
	}
	_, failed := o.FirstFailure("")
	lastWords, crashed := logs.LastWords(log)
	switch succeeded := ended.status == "exit status 0"; {
	case ended.status == "exit status 2" && strings.Contains(log, "\nUsage of "+ownDir):
		complaint, _, _ := strings.Cut(log, "\nUsage of "+ownDir)
		o.Verdict, o.BadInput, o.Message = trace.Error, true, "the test binary refuses its flags: "+complaint
	case clusterFailed:
		o.fail(unfinished, ended.cluster.WithLog(ended.err).Error())
	case ended.err != nil:
		o.fail(unfinished, ended.err.Error()+"\n"+lastWords)
	case !succeeded && (!failed || crashed && unfinished != ""):
		o.fail(unfinished, "the test binary ended with "+ended.status+"\n"+lastWords)
	case failed:
		o.Verdict = trace.Failed
	case !slices.ContainsFunc(o.Specs, func(spec Spec) bool { return spec.Verdict != "" }):
		o.Warnings = append(o.Warnings, "no test ran")
	}
	s.explain(&o, ended.Refused(), log)

	sum := sha256.New()
	fmt.Fprintln(sum, ended.Digest(), ended.status)
	for _, spec := range o.Specs {
		fmt.Fprintln(sum, spec.Name, spec.Verdict, spec.Seconds)
	}
	o.Hash = fmt.Sprintf("%.8x", sum.Sum(nil))
	return o, nil
}

// fail blames the test that was running, if there was one.
func (o *Outcome) fail(test, message string) {
	failure := Spec{Spec: reports.Spec{Name: cmp.Or(test, "TestMain"), Verdict: trace.Failed, Message: message}}
	if test != "" {
		failure.Focus = focusOnTest(test)
	}
	o.Verdict, o.Specs = trace.Failed, append(o.Specs, failure)
}

// explain names what the suite may have needed, and cannot have.
func (s *Suite) explain(o *Outcome, refused []string, log string) {
	for _, program := range refused {
		problem := "the suite starts " + program + ", and only Go programs that Lockstep has built can run in virtual time"
		if o.Verdict == trace.Failed && strings.Contains(log, program+": lockstep: ") {
			o.Verdict, o.BadInput, o.Message = trace.Error, true, problem
		} else {
			o.Warnings = append(o.Warnings, problem)
		}
	}
	if o.Verdict != trace.Passed && len(s.Program.Cgo) > 0 {
		o.Warnings = append(o.Warnings, "virtual time has no cgo, so these packages lack their C code: "+strings.Join(s.Program.Cgo, ", "))
	}
}

package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/reports/trace"
)

// ginkgoSuite is the part of Ginkgo's JSON report that Lockstep reads. Ginkgo's own types would bring its flags into
// every program that imports Lockstep.
type ginkgoSuite struct {
	StartTime                  time.Time
	SuiteConfig                struct{ DryRun bool }
	SpecialSuiteFailureReasons []string
	SpecReports                []ginkgoSpec
}

type ginkgoSpec struct {
	ContainerHierarchyTexts       []string
	LeafNodeType, LeafNodeText    string
	LeafNodeLocation              ginkgoLocation
	State                         string
	StartTime                     time.Time
	RunTime                       time.Duration
	NumAttempts, MaxFlakeAttempts int
	CapturedGinkgoWriterOutput    string
	Failure                       ginkgoFailure
	AdditionalFailures            []struct{ Failure ginkgoFailure }
	SpecEvents                    []struct {
		SpecEventType, NodeType string
		TimelineLocation        struct{ Time time.Time }
	}
}

type ginkgoFailure struct {
	Message, ForwardedPanic string
	Location                ginkgoLocation
	TimelineLocation        struct{ Time time.Time }
}

type ginkgoLocation struct {
	FileName   string
	LineNumber int
}

func (l ginkgoLocation) String() string { return fmt.Sprintf("%s:%d", l.FileName, l.LineNumber) }

// readGinkgoReport returns nil if Ginkgo has not run, or not to its end.
func readGinkgoReport(path string) (*ginkgoSuite, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var suites []*ginkgoSuite
	if err == nil {
		err = json.Unmarshal(content, &suites)
	}
	if err != nil {
		return nil, fmt.Errorf("reading Ginkgo's report: %w", err)
	}
	if len(suites) == 0 {
		return nil, nil
	}
	return suites[0], nil
}

// addGinkgo puts Ginkgo's specs in the place of the test that ran them. That stays only if it failed and none of them did.
func (g *goTests) addGinkgo(suite *ginkgoSuite) {
	var runner *spec
	for _, m := range g.moments {
		if m.state == trace.SpecStarted && !m.at.After(suite.StartTime) {
			runner = m.spec
		}
	}
	first, last := len(g.moments), suite.StartTime
	for _, reported := range suite.SpecReports {
		if suite.SuiteConfig.DryRun {
			reported.State = "skipped"
		}
		// A spec that an interrupt has left out has no time.
		if reported.StartTime.IsZero() {
			reported.StartTime = last
		}
		last = reported.StartTime.Add(reported.RunTime)
		g.addSpec(reported)
	}
	if runner == nil {
		return
	}
	if runner.State != trace.SpecFailed || failed(g.moments[first:]) {
		g.forget(func(test *spec) bool { return test == runner })
	} else if reasons := suite.SpecialSuiteFailureReasons; len(reasons) > 0 {
		runner.Message = strings.Join(reasons, "\n")
	}
}

func failed(moments []moment) bool {
	return slices.ContainsFunc(moments, func(m moment) bool { return m.state == trace.SpecFailed })
}

// addSpec leaves out the nodes of the whole suite, unless they have failed.
func (g *goTests) addSpec(reported ginkgoSpec) {
	added := &spec{Spec: trace.Spec{Name: reported.name()}}
	isIt := reported.LeafNodeType == "It"
	if isIt {
		added.Declared = reported.LeafNodeLocation.String()
	}
	end, decided := trace.SpecPassed, reported.endOfIt()
	switch reported.State {
	case "skipped", "pending":
		end = trace.SpecSkipped
	case "passed":
		added.Flaky = reported.NumAttempts > 1 && reported.MaxFlakeAttempts > 0
		if added.Flaky && len(reported.AdditionalFailures) > 0 {
			decided = added.failAs(reported.AdditionalFailures[0].Failure)
		}
	default:
		end = trace.SpecFailed
		decided = added.failAs(reported.Failure)
	}
	if !isIt && end != trace.SpecFailed {
		return
	}
	if end != trace.SpecSkipped {
		g.move(reported.StartTime, added, trace.SpecStarted)
	}
	if end != trace.SpecSkipped && !decided.IsZero() {
		g.move(decided, added, trace.SpecDecided)
	}
	g.move(reported.StartTime.Add(reported.RunTime), added, end)
}

// failAs returns when the failure was.
func (s *spec) failAs(failure ginkgoFailure) time.Time {
	s.Place = failure.Location.String()
	s.Message = strings.TrimSpace(failure.Message + "\n" + failure.ForwardedPanic)
	return failure.TimelineLocation.Time
}

func (g ginkgoSpec) name() string {
	texts := slices.DeleteFunc(append(g.ContainerHierarchyTexts, g.LeafNodeText), func(text string) bool { return text == "" })
	if g.LeafNodeType != "It" {
		texts = slices.Insert(texts, 0, "["+g.LeafNodeType+"]")
	}
	return strings.Join(texts, " ")
}

// endOfIt is zero if Ginkgo does not say.
func (g ginkgoSpec) endOfIt() (end time.Time) {
	for _, event := range g.SpecEvents {
		if event.SpecEventType == "Node (End)" && event.NodeType == "It" {
			end = event.TimelineLocation.Time
		}
	}
	return end
}

package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// ginkgoSpec is the part of Ginkgo's JSON report that all its releases share. Ginkgo's own types would bring
// its flags into every program that imports Lockstep.
type ginkgoSpec struct {
	ContainerHierarchyTexts    []string
	LeafNodeType, LeafNodeText string
	LeafNodeLocation           ginkgoLocation
	State                      string
	StartTime                  time.Time
	RunTime                    time.Duration
	Failure                    struct {
		Message, ForwardedPanic string
		Location                ginkgoLocation
		TimelineLocation        struct{ Time time.Time }
	}
}

type ginkgoLocation struct {
	FileName   string
	LineNumber int
}

// readGinkgoReport returns nothing if Ginkgo has not run, or not to its end.
func readGinkgoReport(path string) (specs []Spec, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var suites []struct {
		SuiteConfig struct{ DryRun bool }
		SpecReports []ginkgoSpec
	}
	if err == nil {
		err = json.Unmarshal(content, &suites)
	}
	if err != nil {
		return nil, fmt.Errorf("reading Ginkgo's report: %w", err)
	}
	for _, suite := range suites {
		for _, reported := range suite.SpecReports {
			if suite.SuiteConfig.DryRun {
				reported.State = "skipped"
			}
			if spec := reported.spec(); reported.LeafNodeType == "It" || spec.Verdict == trace.Failed {
				specs = append(specs, spec)
			}
		}
	}
	return specs, nil
}

func (g ginkgoSpec) spec() Spec {
	texts := slices.DeleteFunc(append(g.ContainerHierarchyTexts, g.LeafNodeText), func(text string) bool { return text == "" })
	spec := Spec{Spec: reports.Spec{Seconds: g.RunTime.Seconds()}}
	if g.LeafNodeType == "It" {
		spec.Focus = fmt.Sprintf("-ginkgo.focus-file=%s:%d", regexp.QuoteMeta(filepath.Base(g.LeafNodeLocation.FileName)), g.LeafNodeLocation.LineNumber)
	} else {
		texts = slices.Insert(texts, 0, "["+g.LeafNodeType+"]")
	}
	spec.Name = strings.Join(texts, " ")
	switch g.State {
	case "passed":
		spec.Verdict = trace.Passed
	case "skipped", "pending":
	default:
		spec.Verdict, spec.Message = trace.Failed, strings.TrimSpace(g.Failure.Message+"\n"+g.Failure.ForwardedPanic)
		spec.Place = fmt.Sprintf("%s:%d", g.Failure.Location.FileName, g.Failure.Location.LineNumber)
		spec.Began = g.StartTime.Sub(conductor.Epoch)
		if at := g.Failure.TimelineLocation.Time; !at.IsZero() {
			spec.FailedAt = at.Sub(conductor.Epoch)
		}
	}
	return spec
}

package suite

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var example = &Suite{Package: build.TestPackage{Module: "example.com/m"}}

// The spec of this model fails if all its culprits are stalled. Each site is visited once.
func TestShrinkingFindsExactlyTheCulprits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []conductor.Stall
		for line := range rapid.IntRange(2, 40).Draw(t, "sites") {
			frame := &conductor.Frame{File: "example.com/m/m.go", Line: line}
			all = append(all, conductor.Stall{Site: &conductor.Site{Created: frame, Stack: []*conductor.Frame{frame}}, For: time.Millisecond})
		}
		culprits := rapid.SliceOfNDistinct(rapid.SampledFrom(all), 0, 2, func(s conductor.Stall) int { return s.Site.Created.Line }).Draw(t, "culprits")
		failure := reports.Spec{Name: "spec", Verdict: trace.Failed}
		first := func(_ context.Context, trials []Trial) (int, Failure, error) {
			for i, trial := range trials {
				made := trial.Exactly
				if trial.Odds != nil {
					made = slices.DeleteFunc(slices.Clone(all), func(s conductor.Stall) bool { return trial.Odds(s.Site) == 0 })
				}
				if !slices.ContainsFunc(culprits, func(s conductor.Stall) bool { return !slices.Contains(made, s) }) {
					return i, Failure{failure, made}, nil
				}
			}
			return -1, Failure{}, nil
		}
		shrunk, found, err := Search{Suite: example, First: first, Failure: Failure{failure, all}, Tell: t.Logf}.Shrink(context.Background())
		slices.SortFunc(culprits, func(a, b conductor.Stall) int { return a.Site.Created.Line - b.Site.Created.Line })
		if err != nil || !found || !slices.Equal(shrunk.Stalls, culprits) {
			t.Fatalf("found %v with %d stalls at %v: %v", found, len(shrunk.Stalls), shrunk.Places, err)
		}
	})
}

func TestAStallIsToldByTheModulesOwnFrames(t *testing.T) {
	created := &conductor.Frame{Function: "k8s.io/wait.Start", File: "k8s.io/wait@v1.0.0/wait.go", Line: 7}
	waits := &conductor.Frame{Function: "runtime.selectgo", File: "runtime/select.go", Line: 1}
	library := &conductor.Frame{Function: "k8s.io/rest.Do", File: "k8s.io/rest@v1.0.0/rest.go", Line: 2}
	own := &conductor.Frame{Function: "example.com/m/pkg.Reconcile", File: "example.com/m@v1.2.3/pkg/job.go", Line: 3}
	for _, c := range []struct {
		stack        []*conductor.Frame
		place, words string
	}{
		{[]*conductor.Frame{waits, library, own}, "wait.go:7,job.go:3", "waiting at pkg/job.go:3 (pkg.Reconcile), was held for 128 ms."},
		{[]*conductor.Frame{waits, library}, "wait.go:7,rest.go:2", "waiting at k8s.io/rest@v1.0.0/rest.go:2 (rest.Do), was"},
		{[]*conductor.Frame{waits}, "wait.go:7,wait.go:7", "about to start"},
	} {
		site := &conductor.Site{Created: created, Stack: c.stack}
		place, sentence := example.PlaceOf(site), example.Sentences([]conductor.Stall{{Site: site, For: 128 * time.Millisecond}})[0]
		if place != c.place || CheckPlaces([]string{place}) != nil || !strings.Contains(sentence, c.words) {
			t.Errorf("%s: %s", place, sentence)
		}
	}
}

package html

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// specView is a row in the list of a run's specs. Page, unless nil, is the place of its own view in summary.Runs.
type specView struct {
	Name    string  `json:"name"`
	Word    string  `json:"word"`
	Seconds float64 `json:"seconds"`
	Place   string  `json:"place,omitempty"`
	Message string  `json:"message,omitempty"`
	Page    *int    `json:"page,omitempty"`
}

// specTimings is how one spec, and each condition in it, spreads over seeds.
type specTimings struct {
	Name  string       `json:"name"`
	Table tables.Table `json:"table"`
}

// packSuite packs the list of a run's specs, and the timelines of those for which there is room. A spec that failed
// gets one whatever it takes. So do all in a report of one run, which is how a reader gets to the others.
func (p *packer) packSuite(place int, run reports.Run) error {
	var list timeline
	for _, spec := range run.Suite.Specs {
		list.Specs = append(list.Specs, specView{Name: spec.Name, Word: spec.Word(), Seconds: spec.Seconds, Place: spec.Place, Message: spec.Message})
	}
	wanted := func(spec reports.Spec) bool {
		return spec.Verdict != "" && (p.alone || p.room > 0 || spec.Troubled() && p.room > -timelineBytes)
	}
	defer func() {
		if !p.alone && p.room <= 0 && run.Dir != "" {
			p.summary.Runs[place].MoreTimelines = "This page had no room for the timeline of every spec. To see them all, run: " + text.Command("lockstep", "report", run.Dir)
		}
	}()
	if !slices.ContainsFunc(run.Suite.Specs, wanted) {
		return p.add(place, list)
	}
	events, _ := run.ReadTrace() // the list is of use without one
	parts := specs.Split(events)
	if len(parts) != len(list.Specs) {
		return p.add(place, list)
	}
	logs := readLogs(run.Dir, events[0].Origin)
	for i, spec := range run.Suite.Specs {
		if !wanted(spec) {
			continue
		}
		own := parts[i].Whole()
		if !slices.ContainsFunc(own, func(event trace.Event) bool { return event.Request != nil || event.Object != nil }) {
			continue
		}
		summarized := reports.Summarize(own)
		t := timelineOf(summarized, own)
		t.Logs = logsBetween(logs, spec.AtSeconds, spec.AtSeconds+spec.Seconds)
		list.Specs[i].Page = new(len(p.summary.Runs))
		p.summary.Runs = append(p.summary.Runs, viewOfSpec(run, spec))
		if err := p.add(*list.Specs[i].Page, t); err != nil {
			return err
		}
	}
	return p.add(place, list)
}

// viewOfSpec can stand beside the same spec with another seed.
func viewOfSpec(run reports.Run, spec reports.Spec) runView {
	view := runView{
		Title: fmt.Sprintf("%s, seed %d", spec.Name, run.Seed), Scenario: run.Scenario + " " + spec.Name, Seed: strconv.FormatUint(run.Seed, 10),
		Verdict: spec.Verdict, TraceHash: run.TraceHash, SimulatedSeconds: spec.Seconds, Explanations: viewsOf(spec.Explanations()),
	}
	for _, detail := range []reports.Detail{{Label: "at", Text: spec.Place}, {Label: "problem", Text: spec.Message}, {Label: "replay", Text: run.ReplayCommand()}} {
		if detail.Text != "" {
			view.Details = append(view.Details, detail)
		}
	}
	return view
}

func timingsOfSpecs(series reports.Series) (all []specTimings) {
	for _, name := range series.SpecNames() {
		if table := tables.OfSpec(series, name); len(table.Rows) > 1 {
			all = append(all, specTimings{name, table})
		}
	}
	return all
}

package simtest

import (
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/sim"
)

func condition(object, conditionType string, history ...reports.Transition) reports.Condition {
	return reports.Condition{Object: object, Type: conditionType, History: history, Transition: history[len(history)-1]}
}

func became(status string, at float64) reports.Transition {
	return reports.Transition{Status: status, AtSeconds: at}
}

// healedAt20 is a run whose only heal came 20 s in.
var healedAt20 = sim.Result{
	Scenario: "outage", Seed: 7, Clock: reports.VirtualClock, File: "outage.yaml", Verdict: trace.Failed, FailedAt: "late",
	Faults: []reports.Fault{{Name: "down", Fired: 3, HealedAtSeconds: new(20.0)}, {Name: "idle"}},
	Awaits: []reports.Await{{Name: "ready", Seconds: 2, AtSeconds: 24.3}, {Name: "late", Failed: true}},
	Conditions: []reports.Condition{
		condition("workload/a", "Admitted", became("True", 1)),
		condition("workload/a", "PodsReady", became("True", 2), became("False", 3), became("True", 24.3), became("True", 90)),
		condition("workload/b", "PodsReady", became("True", 28)),
		condition("job/a", "Suspended", became("True", 1), became("False", 2)),
	},
}

func TestMatchers(t *testing.T) {
	for name, c := range map[string]struct {
		matcher types.GomegaMatcher
		holds   bool
		says    string
	}{
		"verdict":               {Pass(), false, `its verdict is "failed"`},
		"known bug":             {Reproduce(), false, "lockstep run outage.yaml --seed 7"},
		"place":                 {FailAt("late"), true, "it failed at late"},
		"fired":                 {HaveFired("down"), true, "number 3"},
		"unfired":               {HaveFired("idle"), false, "number 0"},
		"exactly at the limit":  {Reach("workload/a", "PodsReady").Within(4300 * time.Millisecond).OfTheHeal(), true, "took 4.3s"},
		"from the first step":   {Reach("workload/a", "PodsReady").Within(5 * time.Second), false, "took 24.3s"},
		"the slowest of a kind": {Reach("workloads", "PodsReady").Within(5 * time.Second).OfTheHeal(), false, "workload/b took 8s"},
		"before the heal":       {Reach("workload", "Admitted").OfTheHeal(), false, "before any heal"},
		"left again":            {Reach("job/a", "Suspended"), false, "ended with Suspended=False"},
		"another status":        {Reach("Job/a", "Suspended=False"), true, "took 2s"},
		"no such object":        {Reach("pod", "PodsReady"), false, "no such object"},
		"await":                 {Meet("ready").Within(2 * time.Second), true, "took 2s"},
		"await since the heal":  {Meet("ready").Within(2 * time.Second).OfTheHeal(), false, "took 4.3s"},
		"failed await":          {Meet("late"), false, "that await failed"},
		"unknown await":         {Meet("redy"), false, "no await of that name"},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			g.Expect(c.matcher.Match(healedAt20)).To(gomega.Equal(c.holds))
			g.Expect(c.matcher.FailureMessage(healedAt20)).To(gomega.ContainSubstring(c.says))
		})
	}
}

func TestMatchersRefuseWhatTheyCannotJudge(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(Pass().Match("passed")).Error().To(gomega.MatchError(gomega.ContainSubstring("not a string")))
	g.Expect(HaveFired("dwon").Match(healedAt20)).Error().To(gomega.HaveOccurred())
	broken := sim.Result{Verdict: trace.Error, Message: "no boot"}
	g.Expect(Reach("pod", "Ready").Match(broken)).Error().To(gomega.MatchError(gomega.ContainSubstring("no boot")))

	evidence := judge.Evidence{Claims: []judge.Claim{{Of: trace.OfNever, Name: "typo", Doubt: "there never was such a job"}}}
	outcome, err := judge.Judge([]trace.Event{{Header: &trace.Header{}}, {Outcome: evidence.Pending()}}, checkers.Outside{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	unjudged := reports.Summarize([]trace.Event{{Outcome: &outcome}})
	g.Expect(FailAt("typo").Match(unjudged)).Error().To(gomega.MatchError(gomega.ContainSubstring("there never was such a job")))
}

func TestReachMindsDeletionsAndGroups(t *testing.T) {
	ready := func(object, group string, deleted bool) reports.Condition {
		return reports.Condition{Object: object, APIGroup: group, Type: "Ready", Transition: reports.Transition{Status: "True"}, Deleted: deleted}
	}
	result := sim.Result{
		Verdict: trace.Passed, Conditions: []reports.Condition{ready("pod/web", "", true), ready("pod/db", "", false), ready("mouse/a", "zoo.example.com", false)},
		Kinds: []trace.Kind{{Kind: "Pod", Resource: "pods", ShortNames: []string{"po"}}, {Group: "zoo.example.com", Kind: "Mouse", Resource: "mice"}},
	}
	for object, wanted := range map[string]bool{
		"pod/web": false, "pod/db": true, "po": true, "mice.zoo.example.com/a": true, "mouse.zoo.example.com": true, "mice.other.example.com": false,
	} {
		if matches, err := Reach(object, "Ready").Match(result); matches != wanted || err != nil {
			t.Errorf("%s: %v, %v", object, matches, err)
		}
	}
}

package judge

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports/trace"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func traceOf(e Evidence, strict bool, more ...trace.Event) []trace.Event {
	return slices.Concat([]trace.Event{{Header: &trace.Header{Strict: strict}}}, more, []trace.Event{{Outcome: e.Pending()}})
}

func TestAVerdictNeverSaysMoreThanItsRulings(t *testing.T) {
	stops := rapid.SampledFrom([]*Stop{nil, nil, {Cause: Check, At: "bug"}, {Cause: Check, At: "other"}, {Cause: Rejection, At: "bug"}, {Cause: Crash}, {Cause: Input}})
	claims := rapid.SampledFrom([]Claim{
		{Of: trace.OfNever, Name: "held"}, {Of: trace.OfNever, Name: "doubted", Doubt: "a slip"}, {Of: trace.OfPodRule, Name: "idle", Unused: "no pod"},
		{Of: trace.OfFault, Name: "over", Unfired: &Stop{At: "over"}, Over: true}, {Of: trace.OfFault, Name: "live", Unfired: &Stop{At: "live"}},
	})
	rapid.Check(t, func(t *rapid.T) {
		g, strict := NewWithT(t), rapid.Bool().Draw(t, "strict")
		e := Evidence{Stop: stops.Draw(t, "stop"), Claims: rapid.SliceOfN(claims, 0, 3).Draw(t, "claims"), Reproduces: rapid.SampledFrom([]string{"", "bug"}).Draw(t, "reproduces")}
		e.Unmodelled = rapid.SliceOfN(rapid.Just("a storage driver"), 0, 1).Draw(t, "unmodelled")
		panics := rapid.SliceOfN(rapid.Just(logs.Panic{Process: "widget/0"}), 0, 1).Draw(t, "panics")
		events := traceOf(e, strict)
		outcome, err := Judge(events, checkers.Outside{Panics: panics})
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect(outcome.Rulings).To(HaveLen(len(e.Claims) + len(panics)))
		if outcome.Verdict == trace.Passed || outcome.Verdict == trace.Reproduced {
			g.Expect(outcome.Rulings).NotTo(ContainElement(HaveField("Standing", trace.Broken)))
			g.Expect(outcome.Unjudged).To(BeEmpty())
			g.Expect(strict && len(e.Unmodelled) > 0).To(BeFalse())
			g.Expect(outcome.Warnings).To(ContainElements(e.Unmodelled))
		}
		if OnlyUnjudged(outcome.Message) {
			g.Expect(outcome.Verdict).To(Equal(trace.Failed))
			g.Expect(outcome.Rulings).NotTo(ContainElement(HaveField("Standing", trace.Broken)))
			g.Expect(outcome.Unjudged[0]).To(Equal(trace.Unjudged{Name: outcome.FailedAt, Reason: outcome.Found}))
		}
		if outcome.Verdict == trace.Passed {
			g.Expect(e.Stop).To(BeNil())
			g.Expect(outcome.Rulings).NotTo(ContainElement(HaveField("Standing", trace.NotJudged)))
		}
		// The trace alone, without its logs, gives the same again.
		events[len(events)-1].Outcome = &outcome
		g.Expect(Judge(events, checkers.Outside{})).To(Equal(outcome))
	})
}

func TestATraceWithoutEvidenceKeepsItsVerdictUnlessAProcessPanicked(t *testing.T) {
	g := NewWithT(t)
	saved := trace.Outcome{Verdict: trace.Reproduced, FailedAt: "bug", Message: "it is not so"}
	events := []trace.Event{{Header: &trace.Header{}}, {Outcome: &saved}}
	g.Expect(Judge(events, checkers.Outside{})).To(Equal(saved))
	g.Expect(Judge(events, checkers.Outside{Panics: []logs.Panic{{Process: "widget/0"}}})).To(And(HaveField("Verdict", trace.Failed), HaveField("FailedAt", "widget/0")))
}

func TestNearMisses(t *testing.T) {
	widget := trace.Event{Object: &trace.Object{Kind: "Widget", Content: []byte(`{"status":{"conditions":[{"type":"PodsReady","reason":"Started"}]}}`)}}
	words := vocabularyOf([]trace.Event{widget})
	for _, c := range []struct{ kind, key, word, meant string }{
		{"Job", "type", "Completed", "Complete"}, {"Job", "type", "Faild", "Failed"}, {"Job", "type", "failed", ""},
		{"Job", "reason", "BackofLimitExceded", "BackoffLimitExceeded"}, {"Job", "reason", "deadlineExceeded", "DeadlineExceeded"},
		{"Pod", "phase", "Runnig", "Running"}, {"Widget", "type", "PodReady", "PodsReady"}, {"Widget", "type", "Faild", "Failed"},
		{"Widget", "type", "Evitced", "Evicted"}, {"Widget", "phase", "Suspnded", "Suspended"}, {"Widget", "reason", "Faild", "Failed"},
		{"Widget", "type", "Completed", ""}, {"Widget", "type", "Evicted", ""}, {"Widget", "type", "NotReady", ""}, {"Widget", "reason", "Stalled", ""},
	} {
		doubt := words.nearMiss(c.kind, []builtin.Word{{Key: c.key, Text: c.word, AnyCase: c.key == "type"}})
		if c.meant == "" && doubt != "" || c.meant != "" && !strings.Contains(doubt, fmt.Sprintf("did you mean %q?", c.meant)) {
			t.Errorf("%+v: %q", c, doubt)
		}
	}
}

func TestOnlyACrashIsTheFaultOfTheSoftware(t *testing.T) {
	g := NewWithT(t)
	for err, wanted := range map[error]trace.Outcome{
		&kube.ProcessError{Process: "kueue/0", Crashed: true, Err: errors.New("crashed")}: {Verdict: trace.Failed, FailedAt: "kueue/0"},
		&kube.ProcessError{Process: "etcd/0", Err: errors.New("ended")}:                   {Verdict: trace.Error, FailedAt: "etcd/0"},
		fmt.Errorf("setting up: %w", badinput.Errorf("no such thing")):                    {Verdict: trace.Error, BadInput: true},
	} {
		g.Expect(Judge(traceOf(Evidence{Stop: StopOf(err)}, false), checkers.Outside{})).To(And(
			HaveField("Verdict", wanted.Verdict), HaveField("FailedAt", wanted.FailedAt), HaveField("BadInput", wanted.BadInput), HaveField("Message", err.Error())))
	}
}

func TestAKnownBugMayBeOneThatACheckerSees(t *testing.T) {
	g, busy := NewWithT(t), checkers.Outside{Busy: []checkers.Busy{{Process: "widget/0", WakeupsPerSecond: 100}}}
	verdict := func(reproduces, clock string, seen checkers.Outside) trace.Outcome {
		events := traceOf(Evidence{Checkers: []string{"no-busy-process"}, Reproduces: reproduces}, false)
		events[0].Header.Clock, events[1].At = clock, time.Minute
		outcome, err := Judge(events, seen)
		g.Expect(err).NotTo(HaveOccurred())
		return outcome
	}
	g.Expect(verdict("", "virtual", busy)).To(And(HaveField("Verdict", trace.Failed), HaveField("Found", HavePrefix("widget/0 wakes 100 times a second"))))
	g.Expect(verdict("no-busy-process", "virtual", busy).Verdict).To(Equal(trace.Reproduced))
	g.Expect(verdict("no-busy-process", "virtual", checkers.Outside{}).Verdict).To(Equal(trace.Fixed))
	g.Expect(verdict("no-busy-process", "real", checkers.Outside{})).To(And(HaveField("Verdict", trace.Failed), HaveField("Message", HaveSuffix("was not judged"))))
}

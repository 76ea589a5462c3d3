package steps

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/play/outline"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// stage plays one run on a fake cluster, whose clock moves a second whenever everything is blocked.
type stage struct {
	*WithT
	*fakeCluster
	faults   *faults.Set
	requests RequestFeed
	abort    context.CancelCauseFunc
	// at has what the cluster does of its own accord, by second.
	at      map[int]func()
	seconds int
	course  *Course
	rulings []trace.Ruling
}

func onStage(t *testing.T, name string, test func(*stage)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			cluster := &fakeCluster{clock: clocktesting.NewFakeClock(time.Now()), objects: map[string]*observe.Version{}}
			cluster.began = cluster.clock.Now()
			course := NewCourse(cluster, cluster.clock)
			test(&stage{WithT: NewWithT(t), fakeCluster: cluster, course: course, faults: faults.NewSet(course, cluster.clock), at: map[int]func(){}})
		})
	})
}

func (s *stage) play(text string) trace.Outcome {
	var run scenarios.Run
	s.Expect(yaml.UnmarshalStrict([]byte(text), &run)).To(Succeed())
	ctx, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	s.abort = abort
	done := make(chan *trace.Outcome, 1)
	left := run.Steps
	feed := func(rest bool) (next []scenarios.Step) {
		if next = left; !rest {
			next = left[:min(len(left), 1)]
		}
		left = left[len(next):]
		return next
	}
	go func() {
		done <- Play(ctx, Env{
			Config: &rest.Config{Host: "http://cluster.invalid", Transport: s.fakeCluster}, Observer: s, Requests: &s.requests,
			Direct:   &rest.Config{Host: "http://cluster.invalid", Transport: directAPI{s.fakeCluster}, QPS: -1},
			Recorder: s.course, Course: s.course, Clock: s.clock, Kubelet: s, Faults: s.faults, Processes: s, Steps: feed,
		}, outline.Of(run))
	}()
	for synctest.Wait(); len(done) == 0; synctest.Wait() {
		s.seconds++
		// The bubble's own clock times the contexts.
		time.Sleep(time.Second)
		s.clock.Step(time.Second)
		if act := s.at[s.seconds]; act != nil {
			synctest.Wait()
			act()
		}
	}
	events := slices.Concat([]trace.Event{{Header: &trace.Header{}}}, s.events, []trace.Event{{At: time.Duration(s.seconds) * time.Second, Outcome: <-done}})
	outcome := must(judge.Judge(events, checkers.Outside{}))
	s.rulings = outcome.Rulings
	outcome.Kinds, outcome.Rulings, outcome.Evidence = nil, nil, nil
	return outcome
}

func (s *stage) passes(text string) {
	s.Expect(s.play(text)).To(Equal(trace.Outcome{Verdict: trace.Passed}))
}

// phases gives pod a these phases in one instant.
func (s *stage) phases(phases ...string) func() {
	return func() {
		for _, phase := range phases {
			s.set("pods/a", "{status: {phase: "+phase+"}}")
		}
	}
}

func (s *stage) lastWaited() time.Duration { return *s.steps[len(s.steps)-1].Waited }

const (
	running = "object: pod/a, match: {status: {phase: Running}}"
	failed  = "object: pod/a, match: {status: {phase: Failed}}"
)

func TestAwait(t *testing.T) {
	onStage(t, "sees a state that lasts no time, and the next check starts from there", func(s *stage) {
		s.at[3] = s.phases("Pending", "Running", "Failed")
		s.passes("steps: [{name: up, await: {" + running + "}}, {expect: {" + running + "}}, {await: {" + failed + "}}]")
		s.Expect(s.steps[1]).To(Equal(trace.Step{
			Number: 1, Name: "up", Action: "await", Summary: `pod/a: {"status":{"phase":"Running"}}`,
			State: trace.StepPassed, Waited: new(3 * time.Second),
		}))
	})
	onStage(t, "says what was there when time ran out", func(s *stage) {
		s.phases("Pending")()
		s.Expect(s.play("steps: [{sleep: 1s}, {line: 7, await: {" + running + ", within: 1m}}]")).To(Equal(trace.Outcome{
			Verdict: trace.Failed, FailedAt: "step 2", Line: 7, Message: "the check did not come true within 1m",
			Expected: `pod/a: {"status":{"phase":"Running"}}, within 1m`, Found: `pod/a: status.phase is "Pending"`,
		}))
		s.Expect(s.seconds).To(Equal(61))
		s.Expect(s.steps[3].State).To(Equal(trace.StepFailed))
	})
	onStage(t, "since counts to when the check came true, though that was during another step", func(s *stage) {
		s.at[4] = s.phases("Running")
		s.passes("steps: [{name: t0, sleep: 1s}, {sleep: 20s}, {await: {" + running + ", since: t0, within: 5s}}]")
		s.Expect(s.lastWaited()).To(Equal(3 * time.Second))
	})
	for window, message := range map[string]string{"within: 2s": "too late, after 3s", "notBefore: 4s": "too early, after 3s"} {
		onStage(t, window, func(s *stage) {
			s.at[4] = s.phases("Running")
			outcome := s.play("steps: [{name: t0, sleep: 1s}, {sleep: 20s}, {await: {" + running + ", since: t0, " + window + "}}]")
			s.Expect(outcome.Message).To(HaveSuffix(message))
		})
	}
}

func TestKeepAndNever(t *testing.T) {
	onStage(t, "keep fails on a flicker", func(s *stage) {
		s.phases("Running")()
		s.at[7] = s.phases("Failed", "Running")
		outcome := s.play("steps: [{keep: {" + running + ", for: 1m}}]")
		s.Expect(outcome.Message).To(Equal("the check stopped being true after 7s"))
		s.Expect(outcome.Found).To(ContainSubstring("Failed"))
	})
	onStage(t, "keep lasts its time", func(s *stage) {
		s.phases("Running")()
		s.passes("steps: [{keep: {" + running + ", for: 1m}}]")
		s.Expect(s.seconds).To(Equal(60))
	})
	for _, step := range []string{"sleep: 1m", "await: {object: pod/b}", "restart: kueue"} {
		onStage(t, "a never ends "+step, func(s *stage) {
			s.onControl = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
			s.at[2] = s.phases("Failed", "Running")
			outcome := s.play("{steps: [{" + step + "}], never: [{name: fails, line: 9, " + failed + "}]}")
			s.Expect([]any{outcome.Verdict, outcome.FailedAt, outcome.Line, s.seconds}).To(HaveExactElements(trace.Failed, "fails", 9, 2))
		})
	}
	onStage(t, "a never with a misspelt field is reported", func(s *stage) {
		s.phases("Running")()
		outcome := s.play(`{steps: [{sleep: 1s}], never: [{name: typo, object: pods, cel: "self.stauts.phase == 'Failed'"}]}`)
		s.Expect(outcome.Verdict).To(Equal(trace.Failed))
		s.Expect(outcome.Unjudged).To(ConsistOf(HaveField("String()", MatchRegexp(`^typo: .*"stauts"; did you mean "status"`))))
	})
}

func TestVerdicts(t *testing.T) {
	const (
		bug    = "{name: bug, expect: {" + running + "}}"
		inject = "{line: 4, inject: {name: outage, webhook: hook, do: refuse}}"
	)
	for _, c := range []struct {
		name, run string
		verdict   trace.Verdict
		failedAt  string
	}{
		{"at the step", "reproduces: bug, steps: [" + bug + "]", trace.Reproduced, "bug"},
		{"at the never", "reproduces: bug, steps: [{sleep: 1s}], never: [{name: bug, " + failed + "}]", trace.Reproduced, "bug"},
		{"with instead", "reproduces: bug, instead: {" + failed + "}, steps: [" + bug + "]", trace.Reproduced, "bug"},
		{"in another way", "reproduces: bug, instead: {object: pod/b}, steps: [" + bug + "]", trace.Failed, "bug"},
		{"elsewhere", "reproduces: bug, steps: [{expect: {object: pod/b}}, " + bug + "]", trace.Failed, "step 1"},
		{"not at all", "reproduces: bug, steps: [{name: bug, sleep: 1s}]", trace.Fixed, ""},
		{"an unknown kind is no bug", "reproduces: bug, steps: [{name: bug, expect: {object: pdos}}]", trace.Error, "bug"},
		{"a fault never fires", "steps: [" + inject + "]", trace.Failed, "outage"},
		{"a fault with a probability matches nothing", "steps: [{inject: {name: f, webhook: hook, do: refuse, probability: 0.1}}]", trace.Failed, "f"},
		{"without the fault", "reproduces: bug, steps: [" + inject + ", {heal: outage}, " + bug + "]", trace.Failed, "outage"},
		{"a namesake hides no fault", "steps: [" + inject + ", {heal: outage}, {inject: {name: outage, webhook: hook, do: refuse, probability: 0.1}}]", trace.Failed, "outage"},
		{"a live fault's name is taken", "steps: [{inject: {name: f, webhook: a, do: refuse, for: 1m}}, {inject: {name: f, webhook: b, do: refuse}}]", trace.Error, "step 2"},
		{"not fixed without the fault", "reproduces: bug, steps: [" + inject + ", {name: bug, sleep: 1s}]", trace.Failed, "outage"},
	} {
		onStage(t, c.name, func(s *stage) {
			s.phases("Failed")()
			defer s.clock.Step(time.Minute) // ends the faults that have a time
			outcome := s.play("{" + c.run + "}")
			s.Expect([]any{outcome.Verdict, outcome.FailedAt}).To(HaveExactElements(c.verdict, c.failedAt))
		})
	}
	onStage(t, "an unknown kind names its step and line", func(s *stage) {
		s.Expect(s.play("steps: [{line: 12, await: {object: pdos}}]")).To(Equal(trace.Outcome{
			Verdict: trace.Error, BadInput: true, FailedAt: "step 1", Line: 12, Message: `the cluster has no kind "pdos"; did you mean "pods"?`,
		}))
	})
	onStage(t, "the director aborts", func(s *stage) {
		panicked := trace.Outcome{Verdict: trace.Failed, FailedAt: "kueue/0", Message: "kueue/0 crashed"}
		s.at[2] = func() { s.abort(&kube.ProcessError{Process: "kueue/0", Crashed: true, Err: errors.New("crashed")}) }
		s.Expect(s.play("{reproduces: bug, steps: [{name: bug, await: {object: pods}}]}")).To(Equal(panicked))
	})
	onStage(t, "any other cause is an error", func(s *stage) {
		s.at[2] = func() { s.abort(errors.New("the link broke")) }
		outcome := s.play("steps: [{sleep: 1h}]")
		s.Expect([]any{outcome.Verdict, outcome.Message}).To(HaveExactElements(trace.Error, "the link broke"))
	})
}

func TestRequestsAndFaults(t *testing.T) {
	patch := &faults.Request{From: "kueue/0", Verb: "patch", Resource: "workloads", Name: "w"}
	onStage(t, "requests count from the first step", func(s *stage) {
		s.at[1] = func() { s.requests.Add(patch, 409) }
		s.at[5] = func() { s.requests.Add(patch, 200) }
		outcome := s.play(`steps:
- sleep: 2s
- expect: {request: {from: kueue, code: 409}, count: 1}
- await: {request: {verb: patch}, count: 2}
- expect: {request: {verb: patch, code: 500}}`)
		s.Expect(outcome.Expected).To(Equal("requests to patch answered with 500: at least one"))
		s.Expect(outcome.Found).To(Equal("no such request\n1 answered with 200 instead\n1 answered with 409 instead"))
	})
	const awaitFault = "steps: [{inject: {name: f, request: {from: kueue, verb: patch}, do: refuse}}, {await: {fault: f, within: 9s}}]"
	onStage(t, "await a fault", func(s *stage) {
		// A refusal never reaches the transport.
		s.at[3] = func() { _ = s.faults.TakeRequest(1, patch).Apply(context.Background(), faults.Transport{}) }
		s.passes(awaitFault)
		s.Expect(s.lastWaited()).To(Equal(3 * time.Second))
	})
	for window, message := range map[string]string{"within: 2s": "the fault fired too late", "notBefore: 4s": "the fault fired too early", "within: 3s": ""} {
		onStage(t, "a fault is timed at its firing, "+window, func(s *stage) {
			s.at[3] = func() { _ = s.faults.TakeRequest(1, patch).Apply(context.Background(), faults.Transport{}) }
			outcome := s.play("steps: [{name: t0, inject: {name: f, request: {}, do: refuse}}, {sleep: 20s}, {await: {fault: f, since: t0, " + window + "}}]")
			s.Expect(outcome.Message).To(Equal(message))
		})
	}
	create := &faults.Request{From: "kueue/0", Verb: "create", Resource: "pods", Namespace: "default", Name: "a"}
	onStage(t, "a write whose answer is held counts once, and with its code later", func(s *stage) {
		var answered func(*faults.Request, int)
		s.at[1] = func() { answered = s.requests.Writing(create, true); s.phases("Pending")() }
		s.at[5] = func() { answered(create, 201) }
		s.passes(`steps:
- await: {object: pod/a}
- expect: {request: {verb: create}, count: 1}
- await: {request: {verb: create, code: 201}, count: 1}
- expect: {request: {verb: create}, count: 1}`)
	})
	onStage(t, "a never hears of the write that the last step saw", func(s *stage) {
		s.at[1] = func() { s.requests.Writing(create, false); s.phases("Pending")() }
		s.Expect(s.play("{steps: [{await: {object: pod/a}}], never: [{name: made, request: {verb: create}}]}").FailedAt).To(Equal("made"))
	})
	onStage(t, "a write that has changed nothing yet does not count", func(s *stage) {
		s.at[1] = func() { s.requests.Writing(create, false) }
		s.passes("steps: [{sleep: 2s}, {expect: {request: {verb: create}, count: 0}}]")
	})
	onStage(t, "a fault that does not fire shows its misses", func(s *stage) {
		s.at[3] = func() { s.faults.TakeRequest(1, &faults.Request{From: "kueue/0", Verb: "update", Resource: "jobs"}) }
		outcome := s.play(awaitFault)
		s.Expect(outcome.Message).To(Equal("the fault did not fire within 9s"))
		s.Expect(outcome.Found).To(ContainSubstring("kueue/0 update jobs"))
	})
}

func TestRulings(t *testing.T) {
	onStage(t, "each part has one, and a failure excuses what follows it", func(s *stage) {
		s.phases("Failed")()
		outcome := s.play(`{checkers: [no-orphan, no-panic], never: [{name: extra, object: pod/b}], steps: [
			{name: a, expect: {` + failed + `}}, {name: b, expect: {` + running + `}}, {name: c, expect: {object: pods}}]}`)
		s.Expect(outcome.Unjudged).To(BeEmpty())
		standings := map[string]trace.Standing{}
		for _, ruling := range s.rulings {
			standings[ruling.Name] = ruling.Standing
		}
		s.Expect(standings).To(Equal(map[string]trace.Standing{
			"a": trace.Held, "b": trace.Broken, "c": trace.NotJudged, "extra": trace.Held, "no-orphan": trace.NotJudged, "no-panic": trace.Held,
		}))
	})
	onStage(t, "a run settles for a checker, and no never looks on", func(s *stage) {
		s.phases("Running")()
		s.at[5] = s.phases("Failed")
		s.passes(`{checkers: [no-orphan], never: [{name: fails, ` + failed + `}], steps: [{kill: a}, {start: a}]}`)
		s.Expect(s.seconds).To(Equal(20))
	})
}

func TestControl(t *testing.T) {
	onStage(t, "passes each step on", func(s *stage) {
		s.passes(`steps: [{kill: a}, {start: a}, {restart: b/0}, {pause: {process: a, for: 1m}}, {node: {name: w, state: down}}]`)
		s.Expect(s.calls).To(HaveExactElements("kill a", "start a", "restart b/0", "pause a 1m0s", "node w down"))
		s.Expect(s.seconds).To(BeZero())
	})
	onStage(t, "a process that never gets ready fails the step", func(s *stage) {
		s.onControl = func(ctx context.Context) error { <-ctx.Done(); return errors.New("a is not ready") }
		s.Expect(s.play("steps: [{start: a}]").Message).To(MatchRegexp("within 5m.*a is not ready"))
	})
	onStage(t, "a process that does not exist is bad input", func(s *stage) {
		s.onControl = func(context.Context) error { return badinput.Errorf("no such process") }
		s.Expect(s.play("steps: [{kill: a}]").BadInput).To(BeTrue())
	})
	onStage(t, "exit ends once its status is seen", func(s *stage) {
		s.phases("Running")()
		s.at[1] = func() {
			s.set("pods/a", "{status: {phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 3}}}]}}")
			s.remove("pods/a")
		}
		s.passes("steps: [{exit: {object: pods, code: 3}}, {expect: {" + failed + "}}]")
		s.Expect(s.calls).To(HaveExactElements("exit default/a 3"))
	})
	onStage(t, "exit goes on when its status is held up", func(s *stage) {
		s.phases("Running")()
		s.onControl = func(ctx context.Context) error { <-ctx.Done(); return context.Cause(ctx) }
		s.passes("steps: [{exit: {object: pods}}]")
	})
}

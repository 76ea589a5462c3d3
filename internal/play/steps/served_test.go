package steps

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
)

// directAPI lists at a revision. Its watches open and end at once, and only while it can serve.
type directAPI struct{ *fakeCluster }

func (c directAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	c.mu.Lock()
	i := slices.IndexFunc(c.history, func(v *observe.Version) bool { return v.ResourceVersion == r.URL.Query().Get("resourceVersion") })
	content := map[string]any{}
	if i >= 0 {
		content = runtime.DeepCopyJSON(c.history[i].Content())
	}
	c.mu.Unlock()
	if c.asServed != nil {
		if err := c.asServed(content); err != nil {
			return nil, err
		}
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	if i >= 0 {
		must(0, json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{content}}))
	}
	return w.Result(), nil
}

// defaultsExcept gives every object a default, and fails from one second of the run until another.
func (s *stage) defaultsExcept(from, until time.Duration) {
	s.asServed = func(content map[string]any) error {
		if now := s.clock.Since(s.began); now >= from && now < until {
			return errors.New("connection refused")
		}
		content["spec"] = map[string]any{"restartPolicy": "Always"}
		return nil
	}
}

func TestServedForm(t *testing.T) {
	const defaulted = "object: pod/a, match: {spec: {restartPolicy: Always}}"
	onStage(t, "is what selectors, claims, oldSelf and remembered objects have", func(s *stage) {
		s.defaultsExcept(0, 0)
		s.phases("Pending", "Running")()
		s.passes(`steps: [{expect: {object: pods, where: has(self.spec), as: pod}}, {keep: {` + defaulted + `, for: 2s}},
			{expect: {object: $pod, cel: pod.spec == oldSelf.spec}}]`)
	})
	onStage(t, "breaks a never", func(s *stage) {
		s.defaultsExcept(0, 0)
		s.at[1] = s.phases("Pending")
		s.Expect(s.play("{steps: [{sleep: 3s}], never: [{name: restarts, " + defaulted + "}]}").FailedAt).To(Equal("restarts"))
	})
	onStage(t, "is timed at the commit, also when it is served later", func(s *stage) {
		s.defaultsExcept(2*time.Second, 8*time.Second)
		s.at[3] = s.phases("Pending")
		s.passes("steps: [{await: {" + defaulted + "}}]")
		s.Expect(s.lastWaited()).To(Equal(3 * time.Second))
		s.Expect(s.seconds).To(BeNumerically(">=", 8))
	})
	onStage(t, "leaves a check not judged if it never comes", func(s *stage) {
		s.defaultsExcept(0, time.Hour)
		s.at[1] = s.phases("Pending")
		outcome := s.play("{steps: [{sleep: 3s}], never: [{name: restarts, " + defaulted + "}]}")
		s.Expect(outcome.Verdict).To(Equal(trace.Failed))
		s.Expect(outcome.Unjudged).To(ConsistOf(trace.Unjudged{Name: "restarts", Reason: "a version of pod/a could not be read in v1, " +
			"and was taken as it is stored, without defaults (no answer from the API server: connection refused); " +
			"let the API server serve it before the object changes again and before the run ends"}))
	})
	onStage(t, "leaves a step not judged that chose its objects without it", func(s *stage) {
		s.defaultsExcept(0, time.Hour)
		s.phases("Pending")()
		outcome := s.play(`steps: [{patch: {object: pods, where: "!has(self.spec)", merge: {status: {phase: Running}}}}]`)
		s.Expect(outcome).To(And(HaveField("Verdict", trace.Failed), HaveField("Found", HavePrefix("it may have acted on other objects"))))
	})
	onStage(t, "is waited for once if the API server hangs", func(s *stage) {
		s.asServed = func(map[string]any) error {
			time.Sleep(time.Minute)
			return errors.New("timed out")
		}
		s.at[1] = s.phases("Pending", "Pending", "Running")
		outcome := s.play("steps: [{await: {" + running + "}}]")
		s.Expect(outcome.Unjudged).To(ConsistOf(HaveField("Reason", ContainSubstring("no answer within 5s"))))
		s.Expect(s.lastWaited()).To(Equal(time.Second))
		ended := s.events[slices.IndexFunc(s.events, func(e trace.Event) bool { return e.Step != nil && e.Step.State == trace.StepPassed })]
		s.Expect(ended.At).To(BeNumerically("<=", 7*time.Second))
	})
}

func TestComputedValues(t *testing.T) {
	const remember = "{expect: {object: pod/a, as: pod}}"
	onStage(t, "keep their type, and are not searched again", func(s *stage) {
		s.set("pods/a", "{spec: {priority: 2000000000, odd: {$cel: pod}}}")
		s.passes("steps: [" + remember + `, {patch: {object: pod/a, merge: {status: {
			sum: {$cel: pod.spec.priority + 1}, list: [{$cel: pod.spec.odd}], text: $pod, two: {$cel: pod, keys: 2}}}}}]`)
		s.Expect(s.bodies[len(s.bodies)-1]).To(MatchJSON(
			`{"status": {"sum": 2000000001, "list": [{"$cel": "pod"}], "text": "$pod", "two": {"$cel": "pod", "keys": 2}}}`))
	})
	onStage(t, "fail the step for want of a field, and send nothing", func(s *stage) {
		s.phases("Pending")()
		outcome := s.play("steps: [" + remember + ", {apply: {apiVersion: v1, kind: Pod, metadata: {name: {$cel: pod.status.podIP}}}}]")
		s.Expect([]string{outcome.FailedAt, outcome.Found}).To(HaveExactElements("step 2", "no such key: podIP"))
		s.Expect(s.calls).To(BeEmpty())
	})
	onStage(t, "quote no Secret", func(s *stage) {
		s.set("secrets/s", "{data: {key: hunter2}}")
		outcome := s.play(`steps: [{expect: {object: secret/s, as: s}}, {patch: {object: $s, merge: {a: {$cel: 's.data[s.data.key]'}}}}]`)
		s.Expect(outcome.Verdict).To(Equal(trace.Failed))
		s.Expect(outcome.Found).NotTo(ContainSubstring("hunter2"))
	})
}

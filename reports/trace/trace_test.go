package trace_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/lockstep/lockstep/reports/trace"
)

// recording describes a short run. Any field can be changed to see what that does to the trace.
type recording struct {
	scenario, bootProcess string
	stepTakes             time.Duration
}

var usual = recording{"a", "etcd/0", 3 * time.Second}

func (r recording) write() []byte {
	var out bytes.Buffer
	clock := clocktesting.NewFakeClock(time.Unix(1000, 0))
	w := trace.NewWriter(clock)
	w.Record(trace.Event{Process: &trace.Process{Name: r.bootProcess, State: trace.ProcessReady}})
	clock.Step(30 * time.Second)
	if err := w.Begin(&out, trace.Header{Scenario: r.scenario}); err != nil {
		panic(err)
	}
	w.Record(trace.Event{Object: &trace.Object{Kind: "Node", Name: "node-0", Content: []byte(`{"a": "<b>"}`)}})
	clock.Step(2 * time.Second)
	w.Record(trace.Event{Step: &trace.Step{Number: 1, State: trace.StepStarted}})
	clock.Step(r.stepTakes)
	w.Record(trace.Event{Outcome: &trace.Outcome{Verdict: trace.Passed}})
	w.Record(trace.Event{Process: &trace.Process{Name: "late"}})
	return out.Bytes()
}

func (r recording) events() []trace.Event {
	events, err := trace.Read(bytes.NewReader(r.write()))
	Expect(err).NotTo(HaveOccurred())
	return events
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

var _ = Describe("Writer", func() {
	It("leaves out the boot and what follows the outcome, and counts from the first step", func() {
		Expect(usual.events()).To(HaveExactElements(
			HaveField("Header.Version", trace.Version),
			And(HaveField("Seq", 1), HaveField("At", -2*time.Second)),
			And(HaveField("At", BeZero()), HaveField("Origin", BeTemporally("==", time.Unix(1032, 0)))),
			And(HaveField("Seq", 3), HaveField("At", 3*time.Second), HaveField("Outcome", Not(BeNil()))),
		))
	})
	It("writes what it held back when a run ends before any step", func() {
		var out bytes.Buffer
		w := trace.NewWriter(clocktesting.NewFakeClock(time.Now()))
		Expect(w.Begin(&out, trace.Header{})).To(Succeed())
		w.Record(trace.Event{Process: &trace.Process{}})
		w.Record(trace.Event{Outcome: &trace.Outcome{Verdict: trace.Error}})
		Expect(trace.Read(&out)).To(HaveLen(3))
	})
	It("reports a failed write, and a second beginning", func() {
		w := trace.NewWriter(clocktesting.NewFakeClock(time.Now()))
		Expect(w.Begin(fullDisk{}, trace.Header{})).To(MatchError(io.ErrShortWrite))
		Expect(w.Err()).To(MatchError(io.ErrShortWrite))
		Expect(w.Begin(io.Discard, trace.Header{})).To(MatchError(ContainSubstring("already begun")))
	})
})

var _ = DescribeTable("Hash",
	func(other recording, same bool) {
		agree := trace.Hash(other.events()) == trace.Hash(usual.events())
		Expect(agree).To(Equal(same))
	},
	Entry("ignores the scenario's name", recording{"b", "etcd/0", 3 * time.Second}, true),
	Entry("covers the boot", recording{"a", "etcd/1", 3 * time.Second}, false),
	Entry("covers time", recording{"a", "etcd/0", 3*time.Second + 1}, false),
)

var _ = Describe("Read", func() {
	It("reads a file that is cut anywhere as far as it goes", func() {
		data, whole := usual.write(), usual.events()
		for cut := range len(data) - 1 {
			events, err := trace.Read(bytes.NewReader(data[:cut]))
			Expect(err).To(MatchError(trace.ErrCutShort))
			Expect(append([]trace.Event{}, events...)).To(Equal(whole[:bytes.Count(data[:cut+1], []byte("\n"))]))
		}
	})
	It("reads a file that an editor saved", func() {
		saved := "\ufeff" + strings.ReplaceAll(string(usual.write()), "\n", "\r\n\r\n")
		Expect(trace.Read(strings.NewReader(saved))).To(Equal(usual.events()))
	})
	DescribeTable("refuses", func(content, message string) {
		_, err := trace.Read(strings.NewReader(content))
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("a newer version", `{"at":"1s","header":{"version":2}}`, "version 2, and this lockstep knows 1: upgrade"),
		Entry("another file", "kind: Scenario", "not a Lockstep trace"),
		Entry("damage in the middle", `{"header":{"version":1}}`+"\n{oops\n{}\n", "line 2: not a trace event"),
	)
})

var _ = DescribeTable("FaultsBehind links a request to a webhook call",
	func(change func(*trace.Event), linked bool) {
		call := trace.Event{At: 9, Webhook: &trace.Webhook{ID: 2, Resource: "jobs", Object: "a", Fault: "f"}}
		change(&call)
		request := trace.Event{At: 10, Request: &trace.Request{ID: 1, Verb: "update", Resource: "jobs", Name: "a", Took: 5}}
		blamed := trace.FaultsBehind([]trace.Event{call, request})[1] == "f"
		Expect(blamed).To(Equal(linked))
	},
	Entry("made while it was open", func(*trace.Event) {}, true),
	Entry("that outlasted it", func(e *trace.Event) { e.At, e.Webhook.Took = 12, 6 }, true),
	Entry("for a conversion", func(e *trace.Event) { e.Webhook.Operation, e.Webhook.Name = "CONVERT", "jobs.example.com" }, true),
	Entry("but not for another object", func(e *trace.Event) { e.Webhook.Object = "b" }, false),
	Entry("nor made before it", func(e *trace.Event) { e.At = 4 }, false),
	Entry("nor made after it", func(e *trace.Event) { e.At = 11 }, false),
)

func FuzzRead(f *testing.F) {
	f.Add(usual.write())
	f.Fuzz(func(t *testing.T, data []byte) {
		events, err := trace.Read(bytes.NewReader(data))
		if len(events) > 0 && (events[0].Header == nil || (err != nil && !errors.Is(err, trace.ErrCutShort))) {
			t.Fatalf("got %d events, the first %+v, with error %v", len(events), events[0], err)
		}
	})
}

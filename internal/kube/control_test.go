package kube

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("Processes", func() {
	var b *bench
	ctx := context.Background()

	inBackground := func(step func(context.Context, scenarios.ProcessChange) error, change scenarios.ProcessChange) chan error {
		done := make(chan error, 1)
		go func() { done <- step(ctx, change) }()
		return done
	}
	next := func() (message link.Message) {
		GinkgoHelper()
		Eventually(b.sent).Should(Receive(&message))
		return message
	}
	after := func(duration time.Duration) link.Message {
		GinkgoHelper()
		Eventually(b.time.HasWaiters).Should(BeTrue())
		b.time.Step(duration)
		return next()
	}
	watch := func(replica string) {
		b.Saw(&faults.Request{From: replica, Verb: "watch", Resource: "pods"}, http.StatusOK)
	}
	writeLease := func(replica string, code int) {
		b.Saw(&faults.Request{From: replica, Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Name: "lock"}, code)
	}
	end := func(replica, status string) { b.Exited(link.Exited{Process: replica, Status: status}) }

	BeforeEach(func() {
		b = newBench(planned("widget", 2))
		started := inBackground(b.Start, scenarios.ProcessChange{Process: "widget"})
		watch(after(stagger).Start.Process)
		watch(after(stagger).Start.Process)
		Eventually(started).Should(Receive(BeNil()))
		b.change(func() { b.booted = true })
	})

	It("kills the leader, and starts that same replica again", func() {
		writeLease("widget/1", http.StatusOK)
		writeLease("widget/0", http.StatusConflict)
		killed := inBackground(b.Kill, scenarios.ProcessChange{Process: "widget/leader"})
		Expect(next().Signal).To(Equal(&link.Signal{Process: "widget/1"}))
		end("widget/1", "signal: killed")
		Eventually(killed).Should(Receive(BeNil()))

		writeLease("widget/0", http.StatusOK)
		started := inBackground(b.Start, scenarios.ProcessChange{Process: "widget/leader"})
		Expect(after(stagger).Start.Process).To(Equal("widget/1"))
		watch("widget/1")
		Eventually(started).Should(Receive(BeNil()))
		Expect(b.events()[4:]).To(Equal([]string{"widget/1 killed", "widget/1 started", "widget/1 ready"}))
		Expect(b.failures).To(BeEmpty())
	})

	It("kills a process that outstays its grace period, and sends it no webhook calls meanwhile", func() {
		killed := inBackground(b.Kill, scenarios.ProcessChange{Process: "widget", Graceful: true})
		Expect(next().Signal.Graceful).To(BeTrue())
		Expect(next().Signal.Graceful).To(BeTrue())
		_, served := b.WebhookBackend("widget")
		Expect(served).To(BeFalse())
		end("widget/0", "exit status 0")
		Expect(after(gracePeriod).Signal).To(Equal(&link.Signal{Process: "widget/1"}))
		end("widget/1", "signal: killed")
		Eventually(killed).Should(Receive(BeNil()))
	})

	It("restarts with another version and config", func() {
		restarted := inBackground(b.Restart, scenarios.ProcessChange{Process: "widget/0", Version: "v1.1.0", Config: map[string]any{"size": "large"}})
		end(next().Signal.Process, "signal: killed")
		start := after(stagger).Start
		Expect(start.Version).To(Equal("v1.1.0"))
		Expect(string(start.Files["config.yaml"])).To(Equal("size: large\n"))
		watch("widget/0")
		Eventually(restarted).Should(Receive(BeNil()))
	})

	It("restarts a controller that gives up, ever more slowly", func() {
		for _, delay := range []time.Duration{time.Second, 10 * time.Second, 20 * time.Second} {
			end("widget/0", "exit status 1")
			b.time.Step(delay - time.Millisecond)
			Expect(b.time.HasWaiters()).To(BeTrue())
			Expect(after(time.Second).Start.Process).To(Equal("widget/0"))
		}
		Expect(b.failures).To(BeEmpty())
	})

	It("keeps a replica down that is killed while it waits for its restart", func() {
		end("widget/0", "exit status 1")
		Expect(b.Kill(ctx, scenarios.ProcessChange{Process: "widget/0"})).To(Succeed())
		Eventually(b.time.HasWaiters).Should(BeFalse())
		Expect(b.sent).To(BeEmpty())
	})

	It("brings back the victim of a crash fault", func() {
		crashed := make(chan error, 1)
		go func() { crashed <- b.Crash(ctx, "widget/1") }()
		end(next().Signal.Process, "signal: killed")
		Eventually(crashed).Should(Receive(BeNil()))
		Expect(after(2 * restartDelay).Start.Process).To(Equal("widget/1"))
	})

	It("reports a panic", func() {
		b.Exited(link.Exited{Process: "widget/1", Status: "exit status 2", Crashed: true})
		Expect(b.failures).To(Receive(And(HaveField("Process", "widget/1"), HaveField("Crashed", true))))
	})

	It("reports any exit during the boot", func() {
		b.change(func() { b.booted = false })
		end("widget/0", "exit status 1")
		Expect(b.failures).To(Receive(MatchError("widget/0 ended unexpectedly (exit status 1)")))
	})

	It("pauses every replica of a program", func() {
		Expect(b.Pause(ctx, "widget", time.Minute)).To(Succeed())
		Expect(next().Pause).To(Equal(&link.Pause{Process: "widget/0", For: time.Minute}))
		Expect(next().Pause.Process).To(Equal("widget/1"))
	})

	It("refuses to start what runs", func() {
		Expect(b.Start(ctx, scenarios.ProcessChange{Process: "widget"})).To(MatchError("widget is running already"))
	})

	DescribeTable("blames the scenario for a name that means nothing",
		func(name, message string) {
			err := b.Kill(ctx, scenarios.ProcessChange{Process: name})
			Expect(err).To(And(MatchError(badinput.Err), MatchError(ContainSubstring(message))))
		},
		Entry(nil, "gadget", `no process "gadget"`),
		Entry(nil, "widget/2", "the last is widget/1"),
		Entry(nil, "widget/leader", "do not compete"),
	)
})

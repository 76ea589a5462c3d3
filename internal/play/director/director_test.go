package director

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

func TestDirector(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Director")
}

var _ = Describe("The director", func() {
	It("names the process that ends the boot, and leaves when the host hangs up", func() {
		ours, theirs := net.Pipe()
		host, ended := link.NewConn(ours), make(chan error, 1)
		go func() { ended <- Run(context.Background(), link.NewConn(theirs), true) }()

		var plan link.Plan
		for _, name := range reconcilers.ControlPlane() {
			controller, err := reconcilers.Lookup(name)
			Expect(err).NotTo(HaveOccurred())
			plan.Programs = append(plan.Programs, link.Program{Controller: controller, Replicas: 1})
		}
		Expect(host.Send(link.Message{Plan: &plan})).To(Succeed())
		Expect(host.Receive()).To(HaveField("Start.Process", "etcd/0"))
		Expect(host.Send(link.Message{Exited: &link.Exited{Process: "etcd/0", Status: "exit status 1"}})).To(Succeed())
		Expect(host.Receive()).To(HaveField("Booted", &link.Booted{Error: "etcd/0 ended unexpectedly (exit status 1)", Process: "etcd/0"}))
		Expect(ours.Close()).To(Succeed())
		Expect(<-ended).To(Succeed())
	})

	DescribeTable("judges a failure outside the steps",
		func(err error, outcome trace.Outcome) {
			outcome.Message = err.Error()
			Expect(outcomeOf(err)).To(Equal(outcome))
		},
		Entry("a crash", &kube.ProcessError{Process: "kueue/0", Crashed: true, Err: errors.New("crashed")},
			trace.Outcome{Verdict: trace.Failed, FailedAt: "kueue/0"}),
		Entry("another end", &kube.ProcessError{Process: "etcd/0", Err: errors.New("ended")},
			trace.Outcome{Verdict: trace.Error, FailedAt: "etcd/0"}),
		Entry("bad input", fmt.Errorf("setting up: %w", badinput.Errorf("no such thing")),
			trace.Outcome{Verdict: trace.Error, BadInput: true}),
	)
})

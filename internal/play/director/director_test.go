package director

import (
	"context"
	"net"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/reconcilers"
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
})

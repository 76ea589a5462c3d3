package sim

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("the real clock", Label("members"), func() {
	It("takes a program from KUBEBUILDER_ASSETS only if the run asks for no other", func() {
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", "/assets")
		apiServer := func(run scenarios.Run, sources map[string]string) reconcilers.Source {
			members, err := membersOf(run, Options{Clock: Real, Sources: sources})
			Expect(err).NotTo(HaveOccurred())
			Expect(members[1].Controller.Name).To(Equal(reconcilers.APIServer))
			return members[1].Controller.Source
		}
		Expect(apiServer(scenarios.Run{}, nil).Executable).To(Equal("/assets/kube-apiserver"))
		Expect(apiServer(scenarios.Run{Kubernetes: "v1.34.3"}, nil).Version).To(Equal("v1.34.3"))
		Expect(apiServer(scenarios.Run{Controllers: []scenarios.ControllerUse{{Use: reconcilers.APIServer, Version: "v1.37.2"}}}, nil).Version).To(Equal("v1.37.2"))
		Expect(apiServer(scenarios.Run{}, map[string]string{reconcilers.APIServer: "/checkout"}).Dir).To(Equal("/checkout"))
	})

	It("refuses a checker that it could never judge", func() {
		Expect(membersOf(scenarios.Run{Checkers: []string{"no-busy-process"}}, Options{Clock: Real})).Error().To(MatchError(ContainSubstring("needs virtual time")))
	})
})

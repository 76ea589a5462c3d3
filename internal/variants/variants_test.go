package variants

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/scenarios"
)

func TestACheckoutReplacesOtherBuildsUnlessOneIsAskedFor(t *testing.T) {
	g := NewWithT(t)
	all := []scenarios.Scenario{{
		Name: "outage", Controllers: []scenarios.ControllerUse{{Use: "kueue"}}, Steps: []scenarios.Step{{Sleep: &metav1.Duration{}}},
		Variants: []scenarios.Variant{{Name: "new"}, {Name: "older", Controllers: []scenarios.ControllerUse{{Use: "kueue", Version: "v0.17.0"}}}},
	}, {Name: "plain", Steps: []scenarios.Step{{Sleep: &metav1.Duration{}}}}}
	sources := map[string]string{"kueue": "."}

	var progress strings.Builder
	g.Expect(Choose(all, "", sources, &progress)).To(HaveExactElements(
		And(HaveField("Run.Variant", "new"), HaveField("Sources", sources)),
		And(HaveField("Run.Scenario", "plain"), HaveField("Sources", BeEmpty())),
	))
	g.Expect(progress.String()).To(ContainSubstring("Leaving out older of outage"))
	g.Expect(Choose(all, "older", sources, nil)).To(HaveExactElements(HaveField("Run.Variant", "older")))
	g.Expect(Choose(all, "", nil, nil)).To(HaveLen(3))
}

package sim

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

func TestABaselineSeeksNoSymptomsButTakesAsLong(t *testing.T) {
	keep := &scenarios.Keep{For: metav1.Duration{Duration: time.Minute}}
	calm := withoutFaults(scenarios.Scenario{Steps: []scenarios.Step{{Name: "stuck", Keep: keep}, {Expect: &scenarios.Check{}}}})
	NewWithT(t).Expect(calm.Steps).To(HaveExactElements(
		And(HaveField("Name", "stuck"), HaveField("Sleep.Duration", time.Minute)), HaveField("Action()", "sleep")))
}

func TestAReplayPointsAtItsFirstDifference(t *testing.T) {
	g := NewWithT(t)
	const header, outcome = `{"header":{"version":1,"scenario":"outage","clock":"virtual"}}` + "\n", `{"outcome":{"verdict":"passed"}}`
	saved := func(content string) Result {
		dir := t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(dir, reports.TraceFile), []byte(content), 0o600)).To(Succeed())
		run, err := savedRun(dir)
		g.Expect(err).NotTo(HaveOccurred())
		return run
	}
	g.Expect(ReplayOptions{}.differences(saved(header+outcome), saved(header+`{"process":{"name":"kueue/0","state":"exited"}}`+"\n"+outcome))).
		To(ContainElement(ContainSubstring("B has kueue/0 exited")))
}

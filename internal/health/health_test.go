package health

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestComplaint(t *testing.T) {
	for status, complaint := range map[string]string{
		`{}`: "it has no status",
		`{conditions: [{type: Ready, status: "True"}, {type: BackupAvailable, status: "False"}], phase: Whatever}`: "",
		`{conditions: [{type: Ready, status: "False", reason: Waiting, message: no quorum}]}`:                      "Ready=False (Waiting: no quorum)",
		`{conditions: [{type: AllReplicasReady, status: "False"}, {type: NoWarnings, status: "True"}]}`:            "AllReplicasReady=False",
		`{conditions: [{type: AllReplicasReady, status: "True"}, {type: NoWarnings, status: "False"}]}`:            "",
		`{conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "True"}]}`:                          "Degraded=True",
		`{conditions: [{type: Reconciling, status: "True", message: scaling}]}`:                                    "Reconciling=True (scaling)",
		`{phase: Cluster in healthy state}`:                            "",
		`{phase: Setting up primary}`:                                  `status.phase is "Setting up primary"`,
		`{state: NotReady}`:                                            `status.state is "NotReady"`,
		`{applicationState: {state: FAILED, errorMessage: no driver}}`: `status.applicationState.state is "FAILED" (no driver)`,
		`{observedGeneration: "1", phase: Healthy}`:                    "",
		`{ready: false}`:                                               "status.ready is false",
		`{conditions: [{type: Issuing, status: "True"}]}`:              "Issuing=True",
		`{conditions: [{type: Progressing, status: "True"}, {type: Available, status: "True"}]}`: "",
		`{conditions: [{type: Running, status: "True"}]}`:                                        "",
		`{stage: started}`:                     "",
		`{stage: initialization}`:              `status.stage is "initialization"`,
		`{outcome: Error, message: no script}`: `status.outcome is "Error" (no script)`,
	} {
		var object map[string]any
		g := NewWithT(t)
		g.Expect(yaml.Unmarshal([]byte(`{apiVersion: shop.example/v1, kind: Widget, status: `+status+`}`), &object)).To(Succeed())
		g.Expect(Complaint(object)).To(Equal(complaint), status)
	}
}

func TestHasFinished(t *testing.T) {
	for status, hasFinished := range map[string]bool{
		`{}`: false,
		`{conditions: [{type: Completed, status: "True"}, {type: Available, status: "True"}]}`: false,
		`{stage: finished}`:  true,
		`{phase: Succeeded}`: false, // which many say of a reconcile
		`{conditions: [{type: Complete, status: "True"}]}`:        true,
		`{conditions: [{type: Complete, status: "False"}]}`:       false,
		`{conditions: [{type: RolloutComplete, status: "True"}]}`: false,
	} {
		var object map[string]any
		g := NewWithT(t)
		g.Expect(yaml.Unmarshal([]byte(`{status: `+status+`}`), &object)).To(Succeed())
		g.Expect(HasFinished(object)).To(Equal(hasFinished), status)
	}
}

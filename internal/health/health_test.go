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
		`{conditions: [{type: Reconciling, status: "True", message: scaling}]}`:                                    "scaling",
		`{phase: Cluster in healthy state}`:                            "",
		`{phase: Setting up primary}`:                                  `status.phase is "Setting up primary"`,
		`{state: NotReady}`:                                            `status.state is "NotReady"`,
		`{applicationState: {state: FAILED, errorMessage: no driver}}`: `status.applicationState.state is "FAILED" (no driver)`,
		`{observedGeneration: "1", phase: Healthy}`:                    "",
		`{ready: false}`:                                               "status.ready is false",
	} {
		var object map[string]any
		g := NewWithT(t)
		g.Expect(yaml.Unmarshal([]byte(`{apiVersion: shop.example/v1, kind: Widget, status: `+status+`}`), &object)).To(Succeed())
		g.Expect(Complaint(object)).To(Equal(complaint), status)
	}
}

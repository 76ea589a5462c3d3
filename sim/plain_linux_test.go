package sim

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("a plain process", Label("plain"), func() {
	const (
		deployed = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager, namespace: ops}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager, namespace: ops}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {serviceAccountName: manager, containers: [{name: manager, image: controller}]}}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: metrics, namespace: ops}}
---
`
		probed = `args: ["${HOST}:${HEALTH_PORT}", calm], ready: "http://${HOST}:${HEALTH_PORT}/"`
	)
	// play runs a program of testdata, with more keys in its Controller.
	play := func(ctx context.Context, program, keys, manifests, steps string) Result {
		GinkgoHelper()
		source, err := filepath.Abs(filepath.Join("testdata", program))
		Expect(err).NotTo(HaveOccurred())
		dir := writeFiles(map[string]string{
			"all.yaml": manifests,
			"run.yaml": "{apiVersion: lockstep/v1, kind: Scenario, name: run, controllers: [{use: ./op.yaml}], steps: [" + steps + "]}",
		})
		controller := fmt.Appendf(nil, "{apiVersion: lockstep/v1, kind: Controller, name: op, source: {dir: %q}, manifests: [%q], %s}", source, filepath.Join(dir, "all.yaml"), keys)
		Expect(os.WriteFile(filepath.Join(dir, "op.yaml"), controller, 0o600)).To(Succeed())
		return run(ctx, load(GinkgoT(), filepath.Join(dir, "run.yaml")), Options{})[0]
	}

	It("has every mistake in its manifests refused", func(ctx context.Context) {
		result := play(ctx, "moody", probed+", optionalGroups: [rbac.authorization.k8s.io]", deployed+`
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: ops}, dta: {mode: strict}}
---
{apiVersion: v1, kind: ConfigMapp, metadata: {name: misspelt-kind, namespace: ops}}
---
{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: removed-version, namespace: ops}}
---
{apiVersion: v1, kind: Service, metadata: {name: left-out, namespace: elsewhere}, spec: {prots: []}}`, "{sleep: 1s}")
		Expect(result).To(And(HaveField("Verdict", trace.Error), HaveField("BadInput", true)))
		Expect(result.Message).To(And(
			MatchRegexp(`ConfigMap settings of op: .*unknown field "dta"`),
			MatchRegexp(`ConfigMapp misspelt-kind of op: .*did you mean "ConfigMap"`),
			MatchRegexp(`Role removed-version of op: .*it has one in rbac.authorization.k8s.io/v1\b`),
			MatchRegexp(`Service left-out of op: .*unknown field "spec.prots"`),
			MatchRegexp(`ServiceMonitor metrics of op: .*optionalGroups: \[monitoring.coreos.com\]`)))
	})

	It("has only the rights of its Deployment's account, and does without an optional add-on", func(ctx context.Context) {
		result := play(ctx, "moody", probed+", optionalGroups: [monitoring.coreos.com]", deployed+`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: manager},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}, subjects: [{kind: ServiceAccount, name: manger, namespace: system}]}`, `
  {await: {request: {from: op, name: question, code: 403}, within: 5s}},
  {patch: {object: clusterrolebinding/manager, merge: {subjects: [{kind: ServiceAccount, name: manager, namespace: ops}]}}},
  {await: {request: {from: op, name: question, code: 404}, within: 5s}}`)
		Expect(unexpected([]Result{result})).To(BeEmpty())
		Expect(result.Warnings).To(BeEmpty())
	})

	It("is an error if it never speaks to the cluster", func(ctx context.Context) {
		result := play(ctx, "unruly", `args: ["${HOST}:${HEALTH_PORT}", calm]`, "{apiVersion: v1, kind: ConfigMap, metadata: {name: precious}}", "{keep: {object: configmap/precious, for: 2s}}")
		Expect(result).To(And(HaveField("Verdict", trace.Error), HaveField("FailedAt", "op/0"), HaveField("Message", ContainSubstring("made no request"))))
	})
})

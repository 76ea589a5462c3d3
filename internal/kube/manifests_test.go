package kube

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/internal/badinput"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: ops},
  spec: {template: {spec: {serviceAccountName: manager}}}}`
	daemonBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: daemon, namespace: nodes},
  subjects: [{kind: ServiceAccount, name: daemon}]}`
	managerBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: manager},
  subjects: [{kind: ServiceAccount, name: manager, namespace: ops}]}`
	misspeltBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: manager},
  subjects: [{kind: ServiceAccount, name: manger, namespace: system}]}`
	managerAccount = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager, namespace: ops}}`
	widgetCRD      = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, conversion: {strategy: Webhook, webhook: {clientConfig: {service: {name: s, path: /convert}}}}}}`
	validating = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hooks},
  webhooks: [{name: v.example.com, clientConfig: {service: {name: s, path: /validate}}},
    {name: u.example.com, clientConfig: {url: "https://hooks.example.com/by-url"}}]}`
)

// workload has a container and a service account of its own name.
func workload(kind, name string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s},
  spec: {template: {spec: {serviceAccountName: %[2]s, containers: [{name: %[2]s}]}}}}`, kind, name)
}

func names(objects []*unstructured.Unstructured) []string {
	var found []string
	for _, object := range objects {
		found = append(found, object.GetName())
	}
	return found
}

var _ = Describe("A program's manifests", func() {
	It("lose what hosts the program, and keep its own kinds for last", func() {
		m, err := readManifests(documents(deployment, managerBinding,
			`{apiVersion: example.com/v1, kind: Widget, metadata: {name: stock}}`, widgetCRD,
			`{apiVersion: v1, kind: Service, metadata: {name: s}}`,
			`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: a}}`), false)
		Expect(err).NotTo(HaveOccurred())
		Expect(names(m.others)).To(Equal([]string{"manager"}))
		Expect(names(m.custom)).To(Equal([]string{"stock"}))
		Expect(m.crds).To(HaveLen(1))
	})

	It("lose their schemas' descriptions, but not a field of that name", func() {
		m, err := readManifests(documents(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  spec: {versions: [{schema: {openAPIV3Schema: {description: a, properties: {description: {description: b, items: {description: c, type: string}}}}}}]}}`), false)
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Marshal(m.crds[0].Spec.Versions[0].Schema.OpenAPIV3Schema)).To(MatchJSON(`{"properties": {"description": {"items": {"type": "string"}}}}`))
	})

	DescribeTable("decide who it acts as",
		func(user string, manifests ...string) {
			Expect(newBench(planned("widget", 1, manifests...)).replicas["widget/0"].identity.user).To(Equal(user))
		},
		Entry("its Deployment's account", "system:serviceaccount:ops:manager", daemonBinding, managerBinding, deployment),
		Entry("the first that has a role", "system:serviceaccount:nodes:daemon", daemonBinding, managerBinding),
		Entry("its Deployment's, with no binding", "system:serviceaccount:ops:manager", deployment),
		Entry("its Deployment's, with a misspelt subject", "system:serviceaccount:ops:manager", deployment, misspeltBinding),
		Entry("its own, with a misspelt subject and no workload", "system:serviceaccount:ops:manager", managerAccount, misspeltBinding),
		Entry("its Deployment's, and not its agent's", "system:serviceaccount:ops:manager", workload("DaemonSet", "agent"), deployment),
		Entry("that of the container called manager", "system:serviceaccount:default:manager", workload("Deployment", "cache"), workload("Deployment", "manager")),
		Entry("an administrator, with no workload and no account", "widget", widgetCRD),
	)

	It("leave the account to the Controller if they have several", func() {
		widget := planned("widget", 1, workload("Deployment", "cache"), workload("Deployment", "operator"))
		widget.Controller.Namespace = "home"
		_, err := tryBench(widget)
		Expect(err).To(And(MatchError(badinput.Err), MatchError(ContainSubstring("(home/cache, home/operator)"))))
		widget.Controller.ServiceAccount = "home/operator"
		Expect(newBench(widget).replicas["widget/0"].identity.user).To(Equal("system:serviceaccount:home:operator"))
	})

	It("cannot give a plain process another account in an upgrade", func() {
		widget := planned("widget", 1, deployment)
		widget.Upgrades = map[string][]json.RawMessage{"v2.0.0": documents(workload("Deployment", "renamed"))}
		b := newBench(widget)
		b.member("widget").wanted = "v2.0.0"
		Expect(b.upgrade(GinkgoT().Context(), b.member("widget"))).Error().To(MatchError(ContainSubstring("from ops/manager to default/renamed")))
	})

	DescribeTable("are read as strictly as the API server would",
		func(manifest, right, wrong, problem string) {
			_, err := tryBench(planned("widget", 1, strings.Replace(manifest, right, wrong, 1)))
			Expect(err).To(And(MatchError(badinput.Err), MatchError(ContainSubstring(problem))))
		},
		Entry("a field of a CRD", widgetCRD, "conversion:", "converter:", `unknown field "spec.converter"`),
		Entry("a field of a webhook", validating, "clientConfig:", "ClientConfig:", `unknown field "webhooks[0].ClientConfig"`),
		Entry("a removed version", widgetCRD, "/v1,", "/v1beta1,", "use apiextensions.k8s.io/v1"),
	)

	It("get every namespace that they use", func() {
		p := newBench(planned("widget", 1, deployment, managerBinding, daemonBinding)).member("widget")
		Expect(names(p.namespaces())).To(Equal([]string{"ops", "nodes"}))
	})

	It("get a certificate in empty Secrets only", func() {
		secrets := newBench(planned("widget", 1,
			`{apiVersion: v1, kind: Secret, metadata: {name: empty}}`,
			`{apiVersion: v1, kind: Secret, metadata: {name: full}, data: {a: Yg==}}`)).member("widget").manifests.others
		Expect(secrets[0].Object["stringData"]).To(And(HaveKey("tls.crt"), HaveKey("tls.key"), HaveKey("ca.crt")))
		Expect(secrets[1].Object).NotTo(HaveKey("stringData"))
	})

	It("send every webhook to the proxy", func() {
		b := newBench(planned("widget", 1, validating, widgetCRD))
		m, proxy := b.member("widget").manifests, "https://"+b.webhookListener.Addr().String()+"/lockstep/widget/"
		hooks, conversion := m.validating[0].Webhooks, m.crds[0].Spec.Conversion.Webhook.ClientConfig
		Expect(*hooks[0].ClientConfig.URL).To(Equal(proxy + "v.example.com/validate"))
		Expect(*hooks[1].ClientConfig.URL).To(Equal(proxy + "u.example.com/by-url"))
		Expect(*conversion.URL).To(Equal(proxy + "widgets.example.com/convert"))
		Expect(hooks[0].ClientConfig.Service).To(BeNil())
		Expect(conversion.Service).To(BeNil())
		Expect(conversion.CABundle).To(Equal(b.authority.pem))
	})

	It("keep their configurations' names unless those clash", func() {
		b := newBench(planned("first", 1, validating), planned("second", 1, validating))
		Expect(b.member("first").manifests.validating[0].Name).To(Equal("hooks"))
		Expect(b.member("second").manifests.validating[0].Name).To(Equal("second-hooks"))
	})

	It("are named when they cannot be read", func() {
		_, err := tryBench(planned("widget", 1, deployment, `{metadata: {name: x}}`))
		Expect(err).To(MatchError(ContainSubstring("widget: manifest 2 ")))
	})
})

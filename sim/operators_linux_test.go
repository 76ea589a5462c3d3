package sim

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"

	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const shopFolder = "testdata/operators/shop"

// writeFiles returns the folder that it has made for them.
func writeFiles(files map[string]string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for name, content := range files {
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

// shopScenario runs the shop with other keys in its Controller.
func shopScenario(controller, scenario string) []scenarios.Scenario {
	GinkgoHelper()
	source, err := filepath.Abs(shopFolder)
	Expect(err).NotTo(HaveOccurred())
	if !strings.Contains(controller, "source:") {
		controller += fmt.Sprintf("\nsource: {dir: %q}", source)
	}
	return load(GinkgoT(), filepath.Join(writeFiles(map[string]string{
		"shop.yaml": "apiVersion: lockstep/v1\nkind: Controller\nname: shop\nnamespace: shop\n" + controller,
		"run.yaml":  "apiVersion: lockstep/v1\nkind: Scenario\nname: run\ncontrollers: [{use: ./shop.yaml}]\n" + scenario,
	}), "run.yaml"))
}

// publishShop serves two versions from a module proxy. The second has a new image for its manager, and a CRD.
func publishShop() (path string) {
	GinkgoHelper()
	source, proxy := GinkgoT().TempDir(), GinkgoT().TempDir()
	Expect(os.CopyFS(source, os.DirFS(shopFolder))).To(Succeed())
	// Go keeps a version for good, so the module is named after its content.
	digest, err := dirhash.HashDir(source, "", dirhash.DefaultHash)
	Expect(err).NotTo(HaveOccurred())
	path = fmt.Sprintf("example.test/shop%x", digest[3:9])
	versions := filepath.Join(proxy, path, "@v")
	Expect(os.MkdirAll(versions, 0o700)).To(Succeed())
	write := func(file, content string) { Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed()) }
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		mod := "module " + path + "\n\ngo 1.26\n"
		write(filepath.Join(source, "go.mod"), mod)
		write(filepath.Join(source, "chart/Chart.yaml"), "apiVersion: v2\nname: shop\nversion: 1.0.0\nappVersion: "+version)
		var archive bytes.Buffer
		Expect(modzip.CreateFromDir(&archive, module.Version{Path: path, Version: version}, source)).To(Succeed())
		write(filepath.Join(versions, version+".zip"), archive.String())
		write(filepath.Join(versions, version+".mod"), mod)
		write(filepath.Join(versions, version+".info"), fmt.Sprintf(`{"Version": %q}`, version))
		write(filepath.Join(source, "chart/templates/crd.yaml"), `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.shop.test},
  spec: {group: shop.test, scope: Namespaced, names: {plural: carts, kind: Cart}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	}
	usual, err := exec.Command("go", "env", "GOPROXY").Output()
	Expect(err).NotTo(HaveOccurred())
	GinkgoT().Setenv("GOPROXY", "file://"+proxy+","+strings.TrimSpace(string(usual)))
	GinkgoT().Setenv("GONOSUMDB", "example.test")
	return path
}

var _ = Describe("an operator as it ships", Label("operators"), func() {
	const bothImages = `images: {"*/manager": ./cmd/manager, shop-cloud: ./cmd/cloud}`
	const idle = "steps: [{sleep: 1s}]"

	It("runs in its pods, the same forked and cold", func(ctx context.Context) {
		all := load(GinkgoT(), "testdata/operators/in-pods.yaml")
		forked := run(ctx, all, Options{Seed: 1, Strict: true})
		Expect(unexpected(forked)).To(BeEmpty())
		Expect(forked).To(HaveEach(HaveField("Warnings", BeEmpty())))
		// Each call renders the chart again, with its random password.
		Expect(hashes(run(ctx, all[:1], Options{Seed: 1, Strict: true, Cold: true}))).To(Equal(hashes(forked[:1])))
	})

	It("is upgraded with its manifests, in pods and as a plain process", func(ctx context.Context) {
		source := fmt.Sprintf("helm: {chart: chart}\nsource: {module: %s, version: v1.0.0, ldflags: ['-X main.version=${VERSION}']", publishShop())
		const steps = `steps:
  - expect: {object: crds, count: 0}
  - restart: {process: shop, version: v1.1.0}
  - apply: [{apiVersion: shop.test/v1, kind: Cart, metadata: {name: one}}, {apiVersion: v1, kind: ResourceQuota, metadata: {name: one}}]
  - await: {object: configmap/seen, namespace: shop, match: {data: {version: v1.1.0}}, within: 5s}
`
		const replaced = `  - await: {object: pods, namespace: shop, labels: {app: manager}, cel: "self.spec.containers[0].image.endsWith('v1.1.0')", within: 5s}
  - expect: {object: pods, namespace: shop, labels: {app: cloud}, match: {status: {containerStatuses: [{restartCount: 1}]}}}
checkers: [no-stuck-finalizer]`
		Expect(unexpected(run(ctx, shopScenario(source+"}\n"+bothImages, steps+replaced), Options{Strict: true}))).To(BeEmpty())
		// It serves a certificate of its own here too.
		Expect(unexpected(run(ctx, shopScenario(source+", package: ./cmd/manager}", steps), Options{Strict: true}))).To(BeEmpty())
	})

	It("starts after what it requires, with a scenario's args and replicas", Label("slow"), func(ctx context.Context) {
		source, err := filepath.Abs(shopFolder)
		Expect(err).NotTo(HaveOccurred())
		first := writeFiles(map[string]string{
			"password.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: shop}, stringData: {password: open}}",
		})
		Expect(os.WriteFile(filepath.Join(first, "first.yaml"), fmt.Appendf(nil, `{apiVersion: lockstep/v1, kind: Controller, name: first,
  source: {dir: %q}, images: {shop-cloud: ./cmd/cloud}, manifests: [%q]}`, source, filepath.Join(first, "password.yaml")), 0o600)).To(Succeed())
		all := shopScenario(fmt.Sprintf("helm: {chart: chart, values: {secret: theirs}}\nimages: {'*/manager': ./cmd/manager}\nenv: {EXTRA: more}\nrequires: [%q]", filepath.Join(first, "first.yaml")), `steps:
  - await: {object: configmap/seen, namespace: shop, match: {data: {password: open, extra: more, region: north, args: /manager --in=shop --fast}}, within: 5s}
  - expect: {object: pods, namespace: shop, labels: {app: manager}, condition: Ready, count: 2}
  - restart: shop/1
  - restart: first`)
		all[0].Controllers[0].Args, all[0].Controllers[0].Replicas = []string{"--fast"}, 2
		Expect(unexpected(run(ctx, all, Options{Strict: true}))).To(BeEmpty())
	})

	It("runs a program that an init container has copied to a volume", func(ctx context.Context) {
		const controller = "images: {shop-cloud: ./cmd/cloud}\ncontents: {shop-cloud: {programs: {/bin/cloud: ./cmd/cloud}, files: {/etc/chart.yaml: chart/Chart.yaml}}}"
		Expect(unexpected(run(ctx, shopScenario(controller, `steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: guest}
      spec:
        volumes: [{name: shared, emptyDir: {}}]
        initContainers: [{name: copy, image: shop-cloud, command: [sh, -c, cp /bin/cloud /shared/ && cp /etc/chart.yaml /shared/region], volumeMounts: [{name: shared, mountPath: /shared}]}]
        containers:
          - {name: main, image: other, command: [/shared/cloud], volumeMounts: [{name: shared, mountPath: /shared}]}
          - {name: client, image: busybox, command: [sleep, 1h], readinessProbe: {exec: {command: [sh, -c, "wget -qO- localhost:8080 | grep 'name: shop'"]}}}
  - await: {object: pod/guest, condition: Ready, within: 20s}
  - get: {object: pod/guest, subresource: log, container: main, cel: 'self.log.contains("listening")'}`), Options{Strict: true}))).To(BeEmpty())
	})

	It("runs a chart's hooks in their order, and waits for each", func(ctx context.Context) {
		const hook = `{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "%d"}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: busybox, command: [sleep, "5"]}]}}}}`
		source := GinkgoT().TempDir()
		Expect(os.CopyFS(source, os.DirFS(shopFolder))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(source, "chart/templates/hooks.yaml"), fmt.Appendf(nil, hook+"\n---\n"+hook, "a-second", 2, "b-first", 1), 0o600)).To(Succeed())
		Expect(unexpected(run(ctx, shopScenario(fmt.Sprintf("helm: {chart: chart}\nsource: {dir: %q}\n", source)+bothImages, `steps:
  - expect: {object: job/b-first, namespace: shop, condition: Complete, as: first}
  - expect: {object: job/a-second, namespace: shop, cel: self.metadata.creationTimestamp >= first.status.completionTime, as: second}
  - expect: {object: deployment/manager, namespace: shop, cel: self.metadata.creationTimestamp >= second.status.completionTime}`), Options{Strict: true}))).To(BeEmpty())
	})

	It("gets a certificate from the real cert-manager, and real etcd members notice a partition and a NetworkPolicy", Label("slow"), func(ctx context.Context) {
		Expect(unexpected(run(ctx, load(GinkgoT(), "testdata/operators/from-the-catalogue.yaml"), Options{Strict: true}))).To(BeEmpty())
	})

	It("gets a new token before the old one runs out", Label("slow"), func(ctx context.Context) {
		Expect(unexpected(run(ctx, shopScenario("helm: {chart: chart}\n"+bothImages, `steps:
  - keep: {request: {from: kubelet, resource: serviceaccounts/token, name: manager}, count: 0, for: 47m}
  - await: {request: {from: kubelet, resource: serviceaccounts/token, name: manager, code: 201}, count: 1, within: 3m}
  - patch: {object: configmap/settings, namespace: shop, merge: {data: {mode: loud}}}
  - await: {request: {from: shop/manager/0, resource: configmaps, code: 200, where: "body.data.mode == 'loud'"}, within: 70s}`), Options{Strict: true}))).To(BeEmpty())
	})

	It("is covered, also in a process that is killed", func(ctx context.Context) {
		out := GinkgoT().TempDir()
		all := shopScenario("helm: {chart: chart}\n"+bothImages, "steps: [{apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: one}}}, {kill: shop/manager}]")
		Expect(unexpected(run(ctx, all, Options{Seeds: 2, Cover: true, Out: out}))).To(BeEmpty())
		report := exec.CommandContext(ctx, "go", "tool", "cover", "-func", filepath.Join(out, CoverFile))
		report.Dir = shopFolder
		// All but its log.Fatal has run of serveWebhook, and only in the process that was killed.
		Expect(report.Output()).To(And(MatchRegexp(`serveWebhook\s+8\d\.\d%`), MatchRegexp(`cloud/main.go:\d+:\s+main\s+100.0%`)))
	})

	DescribeTable("says what to change when it does not come up", func(ctx context.Context, controller string, advice ...string) {
		result := run(ctx, shopScenario(controller, idle), Options{})[0]
		Expect(result.Verdict).To(Equal(trace.Error))
		for _, words := range advice {
			Expect(result.Message + result.Log).To(ContainSubstring(words))
		}
	},
		Entry("a wrong pattern", "helm: {chart: chart}\nimages: {manager: ./cmd/manager}", "images matches no image", "registry.test:5000/shop/manager"),
		Entry("an exit", "helm: {chart: chart, values: {mode: exit}}\n"+bothImages, "shop/manager/0 keeps exiting (exit status 1)", "the mode is exit"),
		Entry("a failing probe", Label("slow"), "helm: {chart: chart, values: {mode: sick}}\n"+bothImages, "keeps failing its liveness"),
		Entry("no room", Label("slow"), "helm: {chart: chart, values: {cpu: 1000}}\n"+bothImages, "fits on none of the scenario's nodes", "Insufficient cpu"),
		Entry("no Secret", Label("slow"), "helm: {chart: chart, values: {secret: lost}}\n"+bothImages, "Deployment manager is not ready", `secret "lost" not found`),
		Entry("no caBundle", Label("slow"), "helm: {chart: chart, values: {mode: unpublished}}\n"+bothImages, "quotas.shop.test cannot be called", "its caBundle is empty"),
		Entry("no mapped webhook", Label("slow"), "helm: {chart: chart}\nimages: {shop-cloud: ./cmd/cloud}", "leads to no ready container with a mapped image"),
	)

	It("comes up with a warning if it does not serve a conversion webhook", Label("slow"), func(ctx context.Context) {
		files := writeFiles(map[string]string{"carts.yaml": `apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Service, metadata: {name: convert, namespace: shop}, spec: {selector: {app: manager}, ports: [{port: 443, targetPort: 9444}]}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: carts.shop.test}
    spec:
      group: shop.test
      scope: Namespaced
      names: {plural: carts, kind: Cart}
      conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: convert, namespace: shop}}}}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
        - {name: v1alpha1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}`})
		controller := fmt.Sprintf("helm: {chart: chart}\nmanifests: [%q]\n", filepath.Join(files, "carts.yaml")) + bothImages
		results := run(ctx, shopScenario(controller, `steps:
  - apply: {apiVersion: shop.test/v1, kind: Cart, metadata: {name: new}}
  - {apply: {apiVersion: shop.test/v1alpha1, kind: Cart, metadata: {name: old}}, rejected: conversion webhook}`), Options{})
		Expect(unexpected(results)).To(BeEmpty())
		Expect(results[0].Warnings).To(ContainElement(ContainSubstring("does not serve the conversion webhook of carts.shop.test")))
	})

	It("is an error if none of its programs ever runs", func(ctx context.Context) {
		Expect(run(ctx, shopScenario("images: {shop-cloud: ./cmd/cloud}", idle), Options{})).To(ConsistOf(And(
			HaveField("Verdict", trace.Error), HaveField("BadInput", true), HaveField("Message", ContainSubstring("no program of the Controller shop ever ran")))))
	})

	It("is refused by the real clock, even among scenarios that could run", func(ctx context.Context) {
		mixed := append(shopScenario("helm: {chart: chart}\n"+bothImages, idle), variants.Plain("plain"))
		Expect(Run(ctx, mixed, Options{Clock: Real})).Error().To(And(MatchError(ErrBadInput), MatchError(MatchRegexp(`run\.yaml: .*in virtual time only`))))
	})
})

package build

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/mod/module"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

var _ = Describe("building a module", func() {
	var f fixture
	var controller reconcilers.Controller

	BeforeEach(func(ctx context.Context) {
		f = newFixture(ctx)
		f.publish("example.test/widget", "v1.2.3", widgetModule("hello"))
		controller = widget(reconcilers.Source{Module: "example.test/widget", Version: "v1.2.3", Package: "./cmd"})
		controller.Manifests = []string{"config"}
	})

	It("builds once, and then needs no go command", func(ctx context.Context) {
		program := f.mustBuild(ctx, controller, "")
		Expect(outputOf(program)).To(Equal("hello"))
		Expect(program.Manifests).To(HaveLen(1))
		Expect(string(f.log.Contents())).To(ContainSubstring("Building widget from example.test/widget/cmd@v1.2.3 (the first build"))
		Expect(readTree(f.cache.path(workFolder))).To(BeEmpty())

		Expect(os.RemoveAll(f.cache.path("hooks"))).To(Succeed()) // the way to the go command
		Expect(f.mustBuild(ctx, controller, "")).To(Equal(program))
	})

	It("stamps the version", func(ctx context.Context) {
		plain := f.mustBuild(ctx, controller, "")
		controller.Source.LDFlags = []string{"-X example.test/widget/word.Word=${VERSION}"}
		stamped := f.mustBuild(ctx, controller, "")
		Expect(outputOf(stamped)).To(Equal("v1.2.3"))
		Expect(stamped.Fingerprint).NotTo(Equal(plain.Fingerprint))
	})

	It("patches a copy, with the same fingerprint in any cache", func(ctx context.Context) {
		patch := wordPatch("word/word.go", "hello", "patched") +
			"--- /dev/null\n+++ b/config/b.yaml\n@@ -0,0 +1 @@\n+{apiVersion: v1, kind: Namespace, metadata: {name: b}}\n"
		patched := f.mustBuild(ctx, controller, patchFile(patch))
		Expect(outputOf(patched)).To(Equal("patched"))
		Expect(patched.Manifests).To(HaveLen(2))
		Expect(outputOf(f.mustBuild(ctx, controller, ""))).To(Equal("hello"))

		elsewhere := newFixture(ctx)
		elsewhere.publish("example.test/widget", "v1.2.3", widgetModule("hello"))
		Expect(elsewhere.mustBuild(ctx, controller, patchFile(patch)).Fingerprint).To(Equal(patched.Fingerprint))
	})

	It("does not compile again what a patch leaves alone", func(ctx context.Context) {
		unseen := time.Now().String() // by Go's build cache
		f.publish("example.test/widget", "v1.3.0", widgetModule(unseen))
		controller.Source.Version = "v1.3.0"
		f.mustBuild(ctx, controller, "")

		// With every line overdue, the log has one for each package.
		f.progress.clock = overdueClock{}
		f.mustBuild(ctx, controller, patchFile("--- a/cmd/main.go\n+++ b/cmd/main.go\n@@ -5 +5 @@\n-func main() { println(word.Word) }\n+func main() { print(word.Word) }\n"))
		Expect(string(f.log.Contents())).To(And(ContainSubstring(": 1 packages compiled"), Not(ContainSubstring(": 2 packages compiled"))))
	})

	It("repeats replace directives, and takes nested modules from the same release", func(ctx context.Context) {
		f.publish("example.test/fork", "v1.0.0", tree{"go.mod": goMod("example.test/word"), "word.go": wordPackage("forked")})
		f.publish("example.test/widget/api", "v1.4.0", tree{
			"go.mod": goMod("example.test/widget/api", "require example.test/word v1.0.0"),
			"api.go": "package api\n\nimport \"example.test/word\"\n\nvar Word = word.Word\n",
		})
		f.publish("example.test/widget", "v1.4.0", tree{
			"go.mod": goMod("example.test/widget", "require example.test/widget/api v0.0.0", "require example.test/word v1.0.0",
				"replace example.test/widget/api => ./api", "replace example.test/word => example.test/fork v1.0.0"),
			"main.go": mainPackage("example.test/widget/api"),
		})
		program := f.mustBuild(ctx, widget(reconcilers.Source{Module: "example.test/widget", Version: "v1.4.0"}), "")
		Expect(outputOf(program)).To(Equal("forked"))
	})

	It("builds once for runs that ask at once", func(ctx context.Context) {
		programs := make([]Program, 4)
		var group sync.WaitGroup
		for i := range programs {
			group.Go(func() {
				defer GinkgoRecover()
				programs[i] = f.mustBuild(ctx, controller, "")
			})
		}
		group.Wait()
		Expect(programs).To(HaveEach(programs[0]))
		Expect(strings.Count(string(f.log.Contents()), "Built widget")).To(Equal(1))
	})

	It("says that a deadline ended the build, and goes on next time", func(ctx context.Context) {
		late, cancel := context.WithDeadline(ctx, time.Time{})
		defer cancel()
		_, err := f.Build(late, controller, "")
		Expect(err).To(MatchError(context.DeadlineExceeded))
		Expect(err).To(MatchError(ContainSubstring("the next call goes on from there")))
		Expect(outputOf(f.mustBuild(ctx, controller, ""))).To(Equal("hello"))
	})

	It("names a version that does not exist", func(ctx context.Context) {
		controller.Source.Version = "v1.9.9"
		_, err := f.Build(ctx, controller, "")
		Expect(err).To(MatchError(ContainSubstring("cannot download example.test/widget@v1.9.9")))
	})

	It("lists and cleans the cache, but leaves alone what is locked or not its own", func(ctx context.Context) {
		program := f.mustBuild(ctx, controller, "")
		tree{"programs/notes.txt": "mine"}.writeTo(f.CacheDir())
		Expect(List(f.CacheDir())).To(ConsistOf(And(HaveField("Name", "widget"), HaveField("Path", program.Path))))
		Expect(Clean(f.CacheDir(), 24*time.Hour)).To(BeEmpty())

		keys, err := f.cache.keys(programsFolder)
		Expect(err).NotTo(HaveOccurred())
		unlock, err := f.cache.tryLock(keys[0])
		Expect(err).NotTo(HaveOccurred())
		Expect(Clean(f.CacheDir(), 0)).To(BeEmpty())
		unlock()

		Expect(Clean(f.CacheDir(), 0)).To(HaveLen(1))
		Expect(readTree(f.cache.path(programsFolder))).To(Equal(tree{"notes.txt": "mine"}))
		Expect(f.mustBuild(ctx, controller, "")).To(Equal(program))
	})
})

type overdueClock struct{}

func (overdueClock) Now() time.Time                { return time.Time{} }
func (overdueClock) Since(time.Time) time.Duration { return reportEvery }

var _ = Describe("the pins", func() {
	DescribeTable("cover the catalogue", func(name, version string) {
		controller, err := reconcilers.Lookup(name)
		Expect(err).NotTo(HaveOccurred())
		controller, err = controller.Adjust(version, nil, nil)
		Expect(err).NotTo(HaveOccurred())
		target := module.Version{Path: controller.Source.Module, Version: controller.Source.Version}
		files, found, err := findPin(target, target.Path+strings.TrimPrefix(controller.Source.Package, "."))
		Expect(err).NotTo(HaveOccurred())
		Expect(found).To(BeTrue())
		Expect(string(files.sum)).To(ContainSubstring(target.Path + " " + target.Version + " h1:"))
	},
		EntryDescription("%s %s"),
		Entry(nil, reconcilers.Etcd, ""),
		Entry(nil, reconcilers.APIServer, ""),
		Entry(nil, reconcilers.ControllerManager, ""),
		Entry(nil, reconcilers.Scheduler, ""),
		Entry(nil, reconcilers.APIServer, "v1.34.3"),
		Entry(nil, reconcilers.ControllerManager, "v1.34.3"),
		Entry(nil, reconcilers.Scheduler, "v1.34.3"),
		Entry(nil, "kueue", ""),
		Entry(nil, "kueue", "v0.17.0"),
		Entry(nil, "kruise", ""),
	)

	It("give way, for another Kubernetes, to its staging modules at v0", func() {
		upstream := goMod(kubernetesModule, "require k8s.io/api v0.0.0", "replace k8s.io/api => ./staging/src/k8s.io/api")
		Expect(wrap(module.Version{Path: kubernetesModule, Version: "v1.33.1"}, []byte(upstream))).To(ContainSubstring("require k8s.io/api v0.33.1\n"))
	})
})

package build

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

var _ = Describe("a bundle", Ordered, func() {
	var packed, dir, patch string
	var controller reconcilers.Controller
	var plain, patched Program

	BeforeAll(func(ctx context.Context) {
		f := newFixture(ctx)
		f.publish("example.test/widget", "v1.2.3", widgetModule("hello"))
		controller = widget(reconcilers.Source{Module: "example.test/widget", Version: "v1.2.3", Package: "./cmd"})
		controller.Manifests = []string{"config"}
		patch = patchFile(wordPatch("word/word.go", "hello", "patched"))
		orders := []Order{{controller, ""}, {controller, patch}, {controller, ""}}
		jobs, err := f.jobsOf(orders)
		Expect(err).NotTo(HaveOccurred())
		packed = filepath.Join(GinkgoT().TempDir(), programsFolder)
		Expect(f.pack(ctx, packed, orders, jobs)).To(Succeed())
		plain, patched = f.mustBuild(ctx, controller, ""), f.mustBuild(ctx, controller, patch)
	})

	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS(packed))).To(Succeed())
		GinkgoT().Setenv(bundleVariable, dir)
	})

	withoutGo := func(ctx context.Context, controller reconcilers.Controller, patch string) (Program, error) {
		GinkgoT().Setenv("PATH", "")
		builder, err := New(ctx, Options{CacheDir: GinkgoT().TempDir()})
		if err != nil {
			return Program{}, err
		}
		return builder.Build(ctx, controller, patch)
	}

	It("gives programs and manifests without Go", func(ctx context.Context) {
		for file, built := range map[string]Program{"": plain, patch: patched} {
			program, err := withoutGo(ctx, controller, file)
			Expect(err).NotTo(HaveOccurred())
			Expect(program.Path).To(HavePrefix(dir))
			Expect(outputOf(program)).To(Equal(outputOf(built)))
			program.Path = built.Path
			Expect(program).To(Equal(built))
		}
		Expect(filepath.Join(dir, "change.patch")).To(BeARegularFile())
	})

	It("says what else needs Go", func(ctx context.Context) {
		other := widget(controller.Source)
		other.Source.Version = "v1.3.0"
		Expect(withoutGo(ctx, other, "")).Error().To(MatchError(ContainSubstring("cmd@v1.3.0 is not among the programs in " + dir + ": building controllers needs Go")))
		other.Manifests = []string{"config"}
		Expect(withoutGo(ctx, other, "")).Error().To(MatchError(ContainSubstring("needs Go")))
		Expect(withoutGo(ctx, widget(reconcilers.Source{Dir: widgetModule("mine").write()}), "")).Error().To(MatchError(ContainSubstring("needs Go")))
	})

	It("comes before the user's Go, which builds the rest", func(ctx context.Context) {
		f := newFixture(ctx)
		f.toolchain.Fingerprint = "another Go"
		Expect(f.mustBuild(ctx, controller, "").Path).To(HavePrefix(dir))
		Expect(outputOf(f.mustBuild(ctx, widget(reconcilers.Source{Dir: widgetModule("mine").write(), Package: "./cmd"}), ""))).To(Equal("mine"))
	})

	It("can be switched off", func(ctx context.Context) {
		GinkgoT().Setenv(bundleVariable, noBundle)
		Expect(withoutGo(ctx, controller, "")).Error().To(MatchError(HavePrefix("building controllers needs Go")))
	})

	replace := func(from, to string) func(string) error {
		return func(file string) error {
			content, _ := os.ReadFile(file) // an empty one fails the spec too
			return os.WriteFile(file, []byte(strings.Replace(string(content), from, to, 1)), 0o644)
		}
	}
	const programs = "widget-????????"
	DescribeTable("names what is wrong with it", func(ctx context.Context, pattern string, damage func(string) error, words string) {
		files, _ := filepath.Glob(filepath.Join(dir, pattern)) // the pattern is well formed
		for _, file := range files {
			Expect(damage(file)).To(Succeed())
		}
		Expect(withoutGo(ctx, controller, "")).Error().To(MatchError(And(ContainSubstring(dir), ContainSubstring(words))))
	},
		Entry("a changed program", programs, replace("hello", "hullo"), "is damaged or was replaced: its fingerprint is"),
		Entry("a missing program", programs, os.Remove, "no such file or directory; unpack the archive again"),
		Entry("a lost mode", programs, func(file string) error { return os.Chmod(file, 0o644) }, "is not executable"),
		Entry("changed manifests", "*-manifests-*", replace("Namespace", "Secret"), "is damaged or was replaced"),
		Entry("a broken index", indexFile, replace("{", ""), "lockstep.json is damaged"),
		Entry("no index", indexFile, os.Remove, "there is no lockstep.json in it"),
		Entry("other hooks", indexFile, replace(`"hooks": "`, `"hooks": "0`), "another version of Lockstep"),
		Entry("another platform", indexFile, replace(platform, "plan9/386"), `are for "plan9/386"`),
	)
})

var _ = Describe("the licences", func() {
	It("are those of Go and of each linked module, which must have one", func(ctx context.Context) {
		f := newFixture(ctx)
		gather := func(version string, files tree) (string, error) {
			f.publish("example.test/widget", version, files)
			controller := widget(reconcilers.Source{Module: "example.test/widget", Version: version, Package: "./cmd"})
			program := f.mustBuild(ctx, controller, patchFile(wordPatch("word/word.go", "hello", "patched")))
			dir := GinkgoT().TempDir()
			Expect(linkOrCopy(program.Path, filepath.Join(dir, "widget"))).To(Succeed())
			return filepath.Join(dir, licencesFolder), f.WriteLicences(ctx, dir)
		}
		files := widgetModule("hello")
		_, err := gather("v1.0.0", files)
		Expect(err).To(MatchError(ContainSubstring("widget@v1.0.0 has no licence file")))

		files["LICENSE"], files["word/NOTICE.txt"], files["word/license.go"] = "ours", "theirs", "package word\n"
		dir, err := gather("v1.1.0", files)
		Expect(err).NotTo(HaveOccurred())
		Expect(readTree(filepath.Join(dir, "example.test"))).To(Equal(tree{"widget@v1.1.0/LICENSE": "ours", "widget@v1.1.0/word/NOTICE.txt": "theirs"}))
		Expect(filepath.Join(dir, f.toolchain.Version, "LICENSE")).To(BeARegularFile())
	})
})

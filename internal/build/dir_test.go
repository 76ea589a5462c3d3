package build

import (
	"context"
	"os"
	"path/filepath"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

var _ = Describe("building a folder", func() {
	var f fixture
	BeforeEach(func(ctx context.Context) { f = newFixture(ctx) })
	in := func(dir string) reconcilers.Controller { return widget(reconcilers.Source{Dir: dir, Package: "./cmd"}) }

	It("follows edits, and leaves earlier programs as they were", func(ctx context.Context) {
		dir := widgetModule("one").write()
		first := f.mustBuild(ctx, in(dir), "")
		Expect(f.mustBuild(ctx, in(dir), "")).To(Equal(first))
		Expect(readTree(dir)).To(Equal(widgetModule("one")))

		widgetModule("two").writeTo(dir)
		Expect(outputOf(f.mustBuild(ctx, in(dir), ""))).To(Equal("two"))
		Expect(outputOf(first)).To(Equal("one"))
	})

	It("drops earlier programs that have lain unused", func(ctx context.Context) {
		dir := widgetModule("one").write()
		first := f.mustBuild(ctx, in(dir), "")
		Expect(os.Chtimes(filepath.Join(filepath.Dir(first.Path), recordFile), time.Time{}, time.Unix(1, 0))).To(Succeed())
		f.mustBuild(ctx, in(widgetModule("two").writeTo(dir)), "")
		Expect(first.Path).NotTo(BeAnExistingFile())
	})

	It("gives the same fingerprint wherever the folder is", func(ctx context.Context) {
		here := f.mustBuild(ctx, in(widgetModule("one").write()), "")
		there := newFixture(ctx).mustBuild(ctx, in(widgetModule("one").write()), "")
		Expect(there.Fingerprint).To(Equal(here.Fingerprint))
	})

	DescribeTable("finds dependencies as go build does, with a patch too", func(ctx context.Context, files tree) {
		files["app/cmd/main.go"] = mainPackage("example.test/word")
		root := files.write()
		controller := in(filepath.Join(root, "app"))
		Expect(outputOf(f.mustBuild(ctx, controller, ""))).To(Equal("found"))

		patch := "--- a/cmd/main.go\n+++ b/cmd/main.go\n@@ -5 +5 @@\n-func main() { println(word.Word) }\n+func main() { println(word.Word, 2) }\n"
		Expect(outputOf(f.mustBuild(ctx, controller, patchFile(patch)))).To(Equal("found 2"))
		Expect(readTree(root)).To(Equal(files))
	},
		Entry("by replace", tree{
			"app/go.mod":  goMod("example.test/app", "require example.test/word v1.0.0", "replace example.test/word => ../word"),
			"word/go.mod": goMod("example.test/word"), "word/word.go": wordPackage("found"),
		}),
		Entry("in a workspace", tree{
			"go.work": "go 1.26\nuse ./app\nuse ./word\n", "app/go.mod": goMod("example.test/app"),
			"word/go.mod": goMod("example.test/word"), "word/word.go": wordPackage("found"),
		}),
		Entry("in vendor", tree{
			"app/go.mod":                           goMod("example.test/app", "require example.test/word v1.0.0"),
			"app/vendor/modules.txt":               "# example.test/word v1.0.0\n## explicit; go 1.26\nexample.test/word\n",
			"app/vendor/example.test/word/word.go": wordPackage("found"),
		}),
	)

	DescribeTable("says what is wrong", func(ctx context.Context, files tree, message string) {
		_, err := f.Build(ctx, in(files.writeTo(widgetModule("one").write())), "")
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("with code that does not compile", tree{"word/word.go": "package word\n\nvar Word = nothing\n"}, "word.go:3:12: undefined: nothing"),
		Entry("with a library", tree{"cmd/main.go": "package library\n"}, "./cmd is not a main package"),
		Entry("with a package that is all cgo", tree{"word/word.go": "package word\n\nimport \"C\"\n\nvar Word = 1\n"}, "example.test/widget/word needs cgo"),
		Entry("with a package that is partly cgo", tree{
			"word/word.go": "package word\n", "word/c.go": "package word\n\nimport \"C\"\n\nvar Word = 1\n",
		}, "example.test/widget/word needs cgo"),
	)

	It("blames the input for a folder that is not there", func(ctx context.Context) {
		_, err := f.Build(ctx, in(filepath.Join(GinkgoT().TempDir(), "gone")), "")
		Expect(err).To(MatchError(badinput.Err))
	})
})

var _ = Describe("an executable", func() {
	It("is taken as it is, and takes no patch", func(ctx context.Context) {
		f := newFixture(ctx)
		controller := widget(reconcilers.Source{Executable: "sh"})
		program := f.mustBuild(ctx, controller, "")
		Expect(program.Hooked).To(BeFalse())
		Expect(program.Path).To(BeAnExistingFile())
		Expect(program.Fingerprint).NotTo(BeEmpty())

		_, err := f.Build(ctx, controller, patchFile(wordPatch("word.go", "a", "b")))
		Expect(err).To(MatchError(badinput.Err))
	})
})

var _ = Describe("the director", func() {
	It("is built again only when a file that it needs has changed", func(ctx context.Context) {
		f := newFixture(ctx)
		sources := fstest.MapFS{"go.sum": {}}
		buildWith := func(files tree) Program {
			for name, content := range files {
				sources[name] = &fstest.MapFile{Data: []byte(content)}
			}
			program, err := f.fromSources(ctx, "director", sources, "cmd")
			Expect(err).NotTo(HaveOccurred())
			return program
		}
		first := buildWith(widgetModule("one"))
		Expect(buildWith(tree{"word/word_test.go": "package word", "other/other.go": "package other"})).To(Equal(first))
		Expect(outputOf(buildWith(widgetModule("two")))).To(Equal("two"))
	})

	It("has its embedded files, and imports neither the builder nor the sources", func() {
		files, err := neededFiles(lockstep.Sources(), directorPackage)
		Expect(err).NotTo(HaveOccurred())
		Expect(files).To(HaveKey("internal/reconcilers/catalogue/etcd.yaml"))
		Expect(files).NotTo(Or(HaveKey("internal/build/build.go"), HaveKey(HaveSuffix(".html")), HaveKey(HaveSuffix("_test.go"))))
	})
})

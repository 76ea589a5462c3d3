package conductor

import (
	"os"
	"path/filepath"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

var _ = Describe("a process with copies", func() {
	project := func() string {
		dir, err := filepath.EvalSymlinks(GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		Expect(os.CopyFS(dir, fstest.MapFS{"f": {Data: []byte("1")}, "d/f": {Data: []byte("22")}, "d/e/f": {Data: []byte("333")}})).To(Succeed())
		Expect(os.Symlink("d/e", filepath.Join(dir, "l"))).To(Succeed())
		return dir
	}
	edit := func(dir, copies string, edits ...string) string {
		return newStage(Options{}).startWith(func(spec *Spec) {
			spec.Mounts, spec.WorkDir, spec.Copies = []Mount{{"/", "/"}}, dir, copies
		}, "a", append([]string{"edits"}, edits...)...).outputOf("a")
	}

	It("can hand over what it has made and changed, and removes nothing", func() {
		dir := project()
		s := newStage(Options{}).startWith(func(spec *Spec) {
			spec.Mounts, spec.WorkDir, spec.Copies = []Mount{{"/", "/"}}, dir, "copies"
		}, "a", "edits", "write d/n -", "append f -", "mkdir n/f -", "remove d/f -")
		s.outputOf("a")
		Expect(s.KeepChanges("a", filepath.Join(s.dir, "a/copies"))).To(Succeed())
		direct := project()
		edit(direct, "", "write d/n -", "append f -", "mkdir n/f -")
		Expect(edit(dir, "")).To(Equal(edit(direct, "")))
	})

	It("sees what it would see without them, and changes nothing on the machine", func() {
		untouched := edit(project(), "")
		paths := rapid.SampledFrom([]string{"f", "d", "l", "n", "d/f", "d/e", "d/n", "d/e/f", "l/f", "l/n", "n/f"})
		verbs := rapid.SampledFrom([]string{"write", "append", "truncate", "chmod", "mkdir", "remove", "remove-all", "rename", "link", "symlink", "in-root"})
		edits := rapid.Custom(func(t *rapid.T) string {
			return verbs.Draw(t, "verb") + " " + paths.Draw(t, "path") + " " + paths.Draw(t, "other")
		})
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			drawn, dir := rapid.SliceOfN(edits, 1, 8).Draw(t, "edits"), project()
			g := NewWithT(t)
			g.Expect(edit(dir, "copies", drawn...)).To(Equal(edit(project(), "", drawn...)))
			g.Expect(edit(dir, "")).To(Equal(untouched))
		})
	})
})

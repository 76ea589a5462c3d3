package build

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/badinput"
)

var _ = Describe("a patch", func() {
	const (
		hunk   = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
		change = "diff --git a/pkg/f b/pkg/f\n--- a/pkg/f\n+++ b/pkg/f\n" + hunk
	)
	apply := func(dir, text string) error {
		patch, err := readPatch(patchFile(text))
		if err != nil {
			return err
		}
		return patch.apply(dir)
	}

	DescribeTable("applies to a copy alone", func(text, before string, after tree) {
		original, copied := tree{"pkg/f": before}.write(), GinkgoT().TempDir()
		Expect(copyTree(original, copied, "")).To(Succeed())
		Expect(apply(copied, text)).To(Succeed())
		Expect(readTree(copied)).To(Equal(after))
		Expect(readTree(original)).To(Equal(tree{"pkg/f": before}))
	},
		Entry("from git, after a preamble", "Why this is so.\n\n"+change, "a\nb\nc\n", tree{"pkg/f": "a\nB\nc\n"}),
		Entry("from diff -ru", "--- old/pkg/f\t2026-01-01\n+++ new/pkg/f\t2026-01-01\n"+hunk, "a\nb\nc\n", tree{"pkg/f": "a\nB\nc\n"}),
		Entry("from diff -u", "--- pkg/f.orig\n+++ pkg/f\n"+hunk, "a\nb\nc\n", tree{"pkg/f": "a\nB\nc\n"}),
		Entry("saved on Windows", "\uFEFF"+strings.ReplaceAll(strings.TrimSpace(change), "\n", "\r\n"), "a\nb\nc\n", tree{"pkg/f": "a\nB\nc\n"}),
		Entry("with blank context trimmed", strings.Replace(change, " a\n", "\n", 1), "\nb\nc\n", tree{"pkg/f": "\nB\nc\n"}),
		Entry("at the nearest place", change, "x\na\nb\nc\na\nb\nc\n", tree{"pkg/f": "x\na\nB\nc\na\nb\nc\n"}),
		Entry("without context", "--- a/pkg/f\n+++ b/pkg/f\n@@ -1,0 +2 @@\n+x\n", "a\nb\n", tree{"pkg/f": "a\nx\nb\n"}),
		Entry("that renames", "diff --git a/pkg/f b/new/g\nrename from pkg/f\nrename to new/g\n", "a\n", tree{"new/g": "a\n"}),
		Entry("that deletes", "--- a/pkg/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "a\n", tree{}),
	)

	DescribeTable("says why it does not apply", func(text, before, message string) {
		err := apply(tree{"pkg/f": before}.write(), text)
		Expect(err).To(MatchError(badinput.Err))
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("to another version", change, "a\nx\nc\n", "change.patch does not apply to pkg/f: the lines of hunk 1 (near line 1) are not there"),
		Entry("twice", change, "a\nB\nc\n", "has the change already"),
		Entry("to a missing file", strings.ReplaceAll(change, "pkg/f", "pkg/g"), "", "no such file"),
		Entry("over a file", "--- /dev/null\n+++ b/pkg/f\n@@ -0,0 +1 @@\n+a\n", "", "it exists"),
		Entry("as prose", "Remove the retry.\n", "", "should be a unified diff"),
		Entry("when cut short", strings.TrimSuffix(change, " c\n"), "", "change.patch: line"),
	)

	It("cannot reach outside the copy", func() {
		root := tree{"source/keep": "", "outside/f": "a\nb\nc\n"}.write()
		Expect(os.Symlink("../outside", filepath.Join(root, "source/pkg"))).To(Succeed())
		for _, text := range []string{change, strings.ReplaceAll(change, "pkg/f", "../outside/f")} {
			Expect(apply(filepath.Join(root, "source"), text)).To(MatchError(ContainSubstring("escapes")))
		}
		Expect(readTree(filepath.Join(root, "outside"))).To(Equal(tree{"f": "a\nb\nc\n"}))
	})
})

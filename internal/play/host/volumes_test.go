package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestAProjectionShowsItsLastFilesAlone(t *testing.T) {
	parent := t.TempDir()
	names := []string{"a", "b", "dir/a", "dir/deep/b"}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		dir, err := os.MkdirTemp(parent, "")
		g.Expect(err).NotTo(HaveOccurred())
		for _, files := range rapid.SliceOfN(rapid.MapOf(rapid.SampledFrom(names), rapid.SliceOfN(rapid.Byte(), 1, 3)), 1, 4).Draw(t, "versions") {
			g.Expect(project(dir, files)).To(Succeed())
			found, tops := map[string][]byte{}, map[string]bool{}
			for _, name := range names {
				if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
					top, _, _ := strings.Cut(name, "/")
					found[name], tops[top] = content, true
				}
			}
			g.Expect(found).To(Equal(files))
			// Besides the links, there are ..data and its one folder.
			g.Expect(os.ReadDir(dir)).To(HaveLen(len(tops) + 2))
		}
	})
}

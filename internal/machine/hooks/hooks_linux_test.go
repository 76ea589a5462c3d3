package hooks

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// What the hooks do to a running program is tested with the conductor.
func TestHooks(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Hooks")
}

var _ = Describe("a toolchain", func() {
	var installed installation
	BeforeEach(func(ctx context.Context) {
		var err error
		installed, err = findGo(ctx)
		Expect(err).NotTo(HaveOccurred())
	})

	DescribeTable("keeps every line number", func(arch string) {
		files, err := hookedFiles(installed.Root, arch)
		Expect(err).NotTo(HaveOccurred())
		for _, h := range allHooks {
			name := strings.ReplaceAll(h.file, "ARCH", arch)
			original, err := os.ReadFile(filepath.Join(installed.Root, "src", name))
			Expect(err).NotTo(HaveOccurred())
			Expect(strings.Contains(files[name], h.code)).To(BeTrue(), h.code)
			Expect(strings.Count(files[name], "\n")).To(Equal(strings.Count(string(original), "\n")), name)
		}
	}, Entry(nil, "amd64"), Entry(nil, "arm64"))

	It("has one fingerprint in any cache", func() {
		one, err := prepare(installed, GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		Expect(prepare(installed, GinkgoT().TempDir())).To(HaveField("Fingerprint", one.Fingerprint))
	})

	DescribeTable("names the version and the way out if it does not fit", func(version, source, cause string) {
		root := GinkgoT().TempDir()
		Expect(os.MkdirAll(filepath.Join(root, "src/runtime"), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, "src/runtime/proc.go"), []byte(source), 0o600)).To(Succeed())
		Expect(prepare(installation{root, version}, root)).Error().To(MatchError(
			And(ContainSubstring(version), ContainSubstring(cause), ContainSubstring("GOTOOLCHAIN="))))
	},
		Entry("an anchor is gone", "go1.40.0", "package runtime\n", `runtime/proc.go: 0 lines begin with "ticks.init()`),
		Entry("an anchor is there twice", "go1.40.0", "package runtime\n"+strings.Repeat("\tticks.init() // run as early\n", 2), "2 lines begin"),
		Entry("it is too old", "go1.25.3", "", "too old"),
	)
})

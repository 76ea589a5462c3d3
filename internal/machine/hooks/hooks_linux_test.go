package hooks

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

	// edited is a Go of the future: the hooked files of the installed one, with one replacement in runtime/proc.go.
	edited := func(version, from, to string) installation {
		root := GinkgoT().TempDir()
		for name := range hooksByFile(runtime.GOARCH) {
			source, err := os.ReadFile(filepath.Join(installed.Root, "src", name))
			Expect(err).NotTo(HaveOccurred())
			if name == "runtime/proc.go" {
				Expect(bytes.Contains(source, []byte(from))).To(BeTrue(), from)
				source = bytes.Replace(source, []byte(from), []byte(to), 1)
			}
			Expect(os.MkdirAll(filepath.Join(root, "src", filepath.Dir(name)), 0o700)).To(Succeed())
			Expect(os.WriteFile(filepath.Join(root, "src", name), source, 0o600)).To(Succeed())
		}
		return installation{root, version}
	}
	const hookedLine = "func LockOSThread() {\n"

	DescribeTable("names the version, the cause and the way out if it does not fit", func(version, from, to, cause string) {
		Expect(prepare(edited(version, from, to), GinkgoT().TempDir())).Error().To(MatchError(
			And(ContainSubstring(version), ContainSubstring(cause), MatchRegexp(`GOTOOLCHAIN=go1\.26\.\d+ or GOTOOLCHAIN=go1\.27\.\d+`))))
	},
		Entry("an anchor is gone", "go1.40.0", "ticks.init()", "ticks.start()", `runtime/proc.go: 0 lines begin with "ticks.init()`),
		Entry("an anchor is there twice", "go1.40.0", hookedLine, hookedLine+"}\n"+hookedLine, "2 lines begin"),
		Entry("a hooked function has changed", "go1.40.0", hookedLine, hookedLine+"\tosyield()\n", "go into: LockOSThread in runtime/proc.go)"),
		Entry("a known release was patched", "go1.26.8", hookedLine, hookedLine+"\tosyield()\n", "LockOSThread"),
		Entry("it is too old", "go1.25.3", "", "", "too old"),
	)

	DescribeTable("accepts an unknown version whose hooked code is the same", func(from, to string) {
		Expect(prepare(edited("go1.40.0", from, to), GinkgoT().TempDir())).Error().NotTo(HaveOccurred())
	},
		Entry("with a comment and an empty line", hookedLine, hookedLine+"\n\t// new\n"),
		Entry("with newer syntax", hookedLine, "func (g *g) generic[T any]() {}\n\n"+hookedLine),
		Entry("with another function", hookedLine, "func other() {}\n\n"+hookedLine),
	)

	DescribeTable("shows a diff that turns Go's files into the hooked ones", func(ctx context.Context, arch string) {
		diff, err := Diff(ctx, arch)
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Contains(diff, NotReviewed)).To(BeFalse())
		if arch != runtime.GOARCH {
			return
		}
		root := edited("", "", "").Root
		apply := exec.CommandContext(ctx, "git", "apply", "--unidiff-zero", "--whitespace=nowarn")
		apply.Dir = root
		apply.Stdin = strings.NewReader(diff)
		Expect(apply.CombinedOutput()).To(BeEmpty())
		files, err := hookedFiles(installed.Root, arch)
		Expect(err).NotTo(HaveOccurred())
		for name, hooked := range files {
			patched, err := os.ReadFile(filepath.Join(root, "src", name))
			Expect(err).NotTo(HaveOccurred())
			Expect(string(patched)).To(Equal(hooked), name)
		}
	}, Entry(nil, "amd64"), Entry(nil, "arm64"))
})

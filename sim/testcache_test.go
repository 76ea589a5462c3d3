package sim

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// The real go command decides, on a module that is quick to build.
func TestGoTestReusesNoResultOfARun(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("testcache.go")
	g.Expect(err).NotTo(HaveOccurred())
	module := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": "module sim\n\ngo 1.26.0\n", "testcache.go": string(source),
		"run_test.go": `package sim
			import ("os"; "testing")
			func TestPlain(*testing.T) {}
			func TestRun(t *testing.T) {
				if err := keepOutOfTestCache(os.Getenv("CACHE")); err != nil { t.Fatal(err) }
			}`,
	} {
		g.Expect(os.WriteFile(filepath.Join(module, name), []byte(content), 0o600)).To(Succeed())
	}
	cache := t.TempDir()
	second := func(test string) (output []byte) {
		for range 2 {
			command := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-run="+test, ".")
			command.Dir = module
			command.Env = append(command.Environ(), "CACHE="+cache, "GOFLAGS=", "GOWORK=off")
			output, err = command.CombinedOutput()
			g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		}
		return output
	}
	g.Expect(string(second("TestPlain"))).To(ContainSubstring("(cached)"))
	g.Expect(string(second("TestRun"))).NotTo(ContainSubstring("(cached)"))
}

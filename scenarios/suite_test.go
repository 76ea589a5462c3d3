package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/scenarios"
)

func TestScenarios(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Scenarios")
}

// heading takes lines 1 to 3 of a file.
const heading = "apiVersion: lockstep/v1\nkind: Scenario\nname: example\n"

const (
	oneStep   = "steps: [{sleep: 1s}]\n"
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"
	widget    = "{apiVersion: lockstep/v1, kind: Controller, name: widget, source: {dir: .}}"
	diff      = "--- a/main.go\n+++ b/main.go\n@@ -1 +1 @@\n-old\n+new\n"
)

type files map[string]string

// enter makes a folder of files the working directory for one spec.
func enter(contents files) {
	GinkgoHelper()
	GinkgoT().Chdir(GinkgoT().TempDir())
	for path, text := range contents {
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
	}
}

func runsIn(path string) []scenarios.Run {
	GinkgoHelper()
	loaded, err := scenarios.Load(path)
	Expect(err).NotTo(HaveOccurred())
	var all []scenarios.Run
	for _, scenario := range loaded {
		runs, err := scenario.Runs()
		Expect(err).NotTo(HaveOccurred())
		all = append(all, runs...)
	}
	return all
}

func runsOf(body string) []scenarios.Run {
	GinkgoHelper()
	enter(files{"s.yaml": heading + body})
	return runsIn("s.yaml")
}

func mistakesIn(paths ...string) []string {
	GinkgoHelper()
	_, err := scenarios.Load(paths...)
	Expect(err).To(BeAssignableToTypeOf(scenarios.Errors{}))
	return strings.Split(err.Error(), "\n")
}

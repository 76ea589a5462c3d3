package lockstep

import (
	"os"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestTheNightlyRunsEachCheckThatCIDoesNot(t *testing.T) {
	g := NewWithT(t)
	makefile, err := os.ReadFile("Makefile")
	g.Expect(err).NotTo(HaveOccurred())
	var long []string
	for _, rule := range regexp.MustCompile(`(?m)^([\w-]+):.*\n(?:\t.*\n)*\t.*\$\(GO\) test `).FindAllSubmatch(makefile, -1) {
		if target := string(rule[1]); !slices.Contains([]string{"test", "race"}, target) {
			long = append(long, target)
		}
	}
	g.Expect(long).To(ContainElements("e2e", "suites", "flakes", "clocks", "mutations", "fuzz"))

	content, err := os.ReadFile(".github/workflows/nightly.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var nightly struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix struct{ Target []string } }
			Steps    []struct{ Run string }
		}
	}
	g.Expect(yaml.Unmarshal(content, &nightly)).To(Succeed())
	g.Expect(nightly.Jobs["check"].Strategy.Matrix.Target).To(ConsistOf(long))
	g.Expect(nightly.Jobs["check"].Steps).To(ContainElement(HaveField("Run", "make ${{ matrix.target }}")))
}

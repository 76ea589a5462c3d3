package scenarios_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/scenarios"
)

// FuzzLoad checks that any file either is refused with its mistakes, or has runs that survive being written
// out and read again.
func FuzzLoad(f *testing.F) {
	library, _ := filepath.Glob("job/*.yaml")
	for _, path := range library {
		data, err := os.ReadFile(path)
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		f.Add(data)
	}
	f.Add([]byte(heading + everyStep))
	f.Add([]byte(heading + "variants: [{name: a, reproduces: b}]\nsteps: [{name: b, only: [a], apply: [" + configMap + "]}]"))
	path := filepath.Join(f.TempDir(), "s.yaml")

	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		g.Expect(os.WriteFile(path, data, 0o644)).To(Succeed())
		loaded, err := scenarios.Load(path)
		if err != nil {
			errs, _ := errors.AsType[scenarios.Errors](err)
			g.Expect(errs).To(HaveEach(HaveField("File", Not(BeEmpty()))))
			return
		}
		for _, scenario := range loaded {
			runs, err := scenario.Runs()
			g.Expect(err).NotTo(HaveOccurred())
			written, err := json.Marshal(scenario)
			g.Expect(err).NotTo(HaveOccurred())
			var reread scenarios.Scenario
			g.Expect(json.Unmarshal(written, &reread)).To(Succeed())
			g.Expect(reread.Runs()).To(HaveLen(len(runs)))
		}
	})
}

package lockstep_test

import (
	"io/fs"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep"
)

func TestLibraryHoldsScenariosAndNoCode(t *testing.T) {
	g := NewWithT(t)
	g.Expect(fs.Glob(lockstep.Library(), "*")).To(ConsistOf("job", "jobset", "kruise", "kubernetes", "kueue", "prometheus-operator"))
	g.Expect(fs.Glob(lockstep.Library(), "kueue/*.yaml")).NotTo(BeEmpty())
	for _, name := range []string{"doc.go", "job/../doc.go", "yamlfile"} {
		g.Expect(fs.Stat(lockstep.Library(), name)).Error().To(Or(MatchError(fs.ErrNotExist), MatchError(fs.ErrInvalid)))
	}
}

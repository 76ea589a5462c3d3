package host

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/forktest"
)

func TestAForkSharesOnlyWhatNeverChangesOrIsReplaced(t *testing.T) {
	NewWithT(t).Expect(forktest.Shared((*Simulation).clone)).To(ConsistOf("recipe", "virtual", "progress.wanted", "tests.focus"))
}

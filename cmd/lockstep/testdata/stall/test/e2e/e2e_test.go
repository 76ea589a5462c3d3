package e2e

import (
	"os/exec"
	"testing"
)

func TestAStallOpens(t *testing.T) {
	for _, args := range [][]string{{"apply", "-f", "../../docs/examples/fruit.yaml"}, {"wait", "--for=condition=Ready", "stall/fruit"}} {
		if out, err := exec.Command("kubectl", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

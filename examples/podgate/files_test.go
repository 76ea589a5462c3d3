package main

import (
	"testing"

	"github.com/lockstep/lockstep/sim/simtest"
)

// The first way: a folder of scenario files, as subtests.
func TestScenarios(t *testing.T) {
	simtest.Run(t, "scenarios")
}

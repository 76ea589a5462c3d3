// Package outline says what the director must know of a run before its first step. It gets the steps themselves
// one at a time, so that two runs with one outline are the same run for as long as their steps are.
package outline

import (
	"bytes"
	"slices"

	"github.com/lockstep/lockstep/scenarios"
)

// Of leaves out what only disturbs or waits, and the names, places, time limits and most manifests of the other steps.
func Of(run scenarios.Run) scenarios.Run {
	outline := scenarios.Run{
		Date: run.Date, Pods: run.Pods, Never: run.Never, Reproduces: run.Reproduces, Instead: run.Instead, Checkers: run.Checkers,
	}
	for _, step := range run.Steps {
		if !Has(step) {
			continue
		}
		step.Name, step.Line = "", 0
		if manifests := step.Manifests(); manifests != nil {
			step.Apply, step.Create = new(slices.DeleteFunc(slices.Clone(*manifests), isPlain)), nil
		}
		if step.Await != nil {
			step.Await = &scenarios.Await{Check: step.Await.Check, Since: step.Await.Since}
		}
		if step.Keep != nil {
			step.Keep = &scenarios.Keep{Check: step.Keep.Check}
		}
		outline.Steps = append(outline.Steps, step)
	}
	return outline
}

// isPlain says that the director need not know of a manifest ahead of its step.
func isPlain(manifest scenarios.Manifest) bool {
	return !bytes.Contains(manifest.Object, []byte("CustomResourceDefinition")) && !bytes.Contains(manifest.Object, []byte(`"StorageClass"`))
}

// Has reports whether a step is in the outline: whether it brings, selects or checks anything.
func Has(step scenarios.Step) bool {
	return step.Manifests() != nil || CheckOf(&step) != nil || step.Selector().Object != ""
}

// CheckOf returns nil for a step that acts.
func CheckOf(step *scenarios.Step) *scenarios.Check {
	switch {
	case step.Await != nil && step.Await.Fault == "":
		return &step.Await.Check
	case step.Keep != nil:
		return &step.Keep.Check
	case step.Get != nil:
		return &step.Get.Check
	}
	return step.Expect
}

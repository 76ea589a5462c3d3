package trace

import (
	"encoding/json"
	"time"
)

// Suite says how a Go test package was run.
type Suite struct {
	// Package is as the command line names it.
	Package string `json:"package"`
	// Flags are those of go test but for -tags, from the command line and from GOFLAGS.
	Flags []string `json:"flags,omitempty"`
	// Args are the flags of the test binary.
	Args []string `json:"args,omitempty"`
	Tags []string `json:"tags,omitempty"`
	// StallAt, unless empty, has the only places where goroutines were stalled.
	StallAt []string `json:"stallAt,omitempty"`
	// Cluster says that the test binary was given one, and ClusterFile, unless empty, from which scenario.
	Cluster     bool   `json:"cluster,omitempty"`
	ClusterFile string `json:"clusterFile,omitempty"`
	// Kubernetes and Date are set if they were chosen.
	Kubernetes string    `json:"kubernetes,omitempty"`
	Date       time.Time `json:"date,omitzero"`
	// Holds count from the start of the Focus, or else of the run.
	Holds []Hold `json:"holds,omitempty"`
	// Focus, unless nil, is the one spec that the trace is about.
	Focus *Focus `json:"focus,omitempty"`
}

// Focus is a spec at which a run is disturbed, and after which it ends. Until then it is the run without a focus.
type Focus struct {
	Spec string `json:"spec"`
	// At is when the spec starts.
	At time.Time `json:"at"`
	// Faults, unless empty, is a list of the faults that are injected then.
	Faults json.RawMessage `json:"faults,omitempty"`
}

// Hold keeps a spec waiting, while its controllers go on. One of its numbers is set, and counts from 1.
type Hold struct {
	// BeforeRequest numbers the requests of specs, and holds one before it is sent.
	BeforeRequest int `json:"beforeRequest,omitempty"`
	// AfterWrite numbers their writes that succeed, and holds the answer.
	AfterWrite int           `json:"afterWrite,omitempty"`
	For        time.Duration `json:"for"`
}

// GivenLonger says what more time does to a spec that has failed. It is empty if that is unknown.
type GivenLonger string

// The answers.
const (
	PassesGivenLonger GivenLonger = "passes if given longer"
	StaysWrong        GivenLonger = "stays wrong"
)

// SpecState says what happened to a spec.
type SpecState string

// A spec starts, is decided, and then has passed, has failed or was skipped. A parallel test pauses, and starts again.
const (
	SpecStarted SpecState = "started"
	SpecPaused  SpecState = "paused"
	// SpecDecided is its first failure, or else the end of a Ginkgo spec's It. What follows is mostly cleaning up.
	SpecDecided SpecState = "decided"
	SpecPassed  SpecState = "passed"
	SpecFailed  SpecState = "failed"
	SpecSkipped SpecState = "skipped"
)

// Spec marks a change in the life of a Ginkgo spec, or of a test of package testing.
type Spec struct {
	// Number counts from 1, in the order in which specs start. Names need not differ.
	Number int       `json:"number"`
	Name   string    `json:"name"`
	State  SpecState `json:"state"`
	// Flaky is set on the end of a spec that passed only on a retry.
	Flaky bool `json:"flaky,omitempty"`
	// Declared is the file and line of a Ginkgo spec. Place is where it failed, and Message what it said.
	// They come with its end.
	Declared string `json:"declared,omitempty"`
	Place    string `json:"place,omitempty"`
	Message  string `json:"message,omitempty"`
}

// Ended says whether the event is the spec's last.
func (s *Spec) Ended() bool {
	return s.State == SpecPassed || s.State == SpecFailed || s.State == SpecSkipped
}

// Role says on whose behalf a request was made.
type Role string

// The roles. A scenario's steps count as a spec.
const (
	BySpec       Role = "spec"
	ByController Role = "controller"
	// ByDirectReconcile is a Reconcile that a spec has called itself, so that nothing calls it again after an error.
	ByDirectReconcile Role = "direct reconcile"
)

package scenarios

import "time"

// What every scenario file begins with.
const (
	APIVersion = "lockstep/v1"
	Kind       = "Scenario"
)

// Scenario is a cluster, what happens to it, and what must be true meanwhile.
type Scenario struct {
	// APIVersion and Kind may be left empty in Go.
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	// Name is in kebab-case, and unique among the scenarios that run together.
	Name string `json:"name"`
	// Description says what the scenario shows, in a sentence or two.
	Description string `json:"description,omitempty"`
	// Source is the report or test that the scenario comes from.
	Source string `json:"source,omitempty"`
	// Tags are free labels for groups of scenarios.
	Tags []string `json:"tags,omitempty"`
	// Kubernetes is the control plane's version. Empty means the catalogue's default.
	Kubernetes string `json:"kubernetes,omitempty"`
	// Date is the time of the first step in virtual time, such as 2027-03-28T01:59:00+01:00. Without one, it
	// comes a little after 2030-01-01T00:00:00Z.
	Date string `json:"date,omitempty"`
	// Controllers run beside the control plane, or adjust a part of it.
	Controllers []ControllerUse `json:"controllers,omitempty"`
	// Nodes are node-0 to node-2 when left out. An empty list means a cluster without nodes.
	Nodes []NodeGroup `json:"nodes,omitzero"`
	// Pods say what containers do. The first rule that matches and is not spent wins.
	Pods []PodRule `json:"pods,omitempty"`
	// Steps run in order, until the last has passed or one fails.
	Steps []Step `json:"steps"`
	// Never lists checks that must not be met at any moment.
	Never []Never `json:"never,omitempty"`
	// Checkers name general rules that the trace must keep, once the steps have passed.
	Checkers []string `json:"checkers,omitempty"`
	// Seed is the one to run with, unless the command line gives another.
	Seed *uint64 `json:"seed,omitempty"`
	// Reproduces names the step, never check or checker that a known bug makes fail.
	Reproduces string `json:"reproduces,omitempty"`
	// Instead is the wrong state that must hold when that step or never check fails.
	Instead *Check `json:"instead,omitempty"`
	// Variants get one run each. Without any, there is one run.
	Variants []Variant `json:"variants,omitempty"`

	// File is where the scenario was loaded from. Paths in the scenario are relative to its folder, or to
	// the working directory when it is empty.
	File string `json:"file,omitempty" yamlfile:"-"`
}

// ControllerUse adds a controller to the cluster, or adjusts a part of the control plane.
type ControllerUse struct {
	// Use is a name in the catalogue, or the path of a Controller file.
	Use string `json:"use"`
	// Version is an exact version of its module. Empty means the Controller's own.
	Version string `json:"version,omitempty"`
	// Replicas is how many copies run. The default is one.
	Replicas int `json:"replicas,omitempty"`
	// Config is merged over the Controller's own: maps merge and lists replace.
	Config map[string]any `json:"config,omitempty"`
	// Args are added to the Controller's own.
	Args []string `json:"args,omitzero"`
	// Patch is the path of a unified diff, which is applied to a copy of the source.
	Patch string `json:"patch,omitempty"`
}

// Variant is one run of a scenario, with changes.
type Variant struct {
	// Name is unique in the scenario.
	Name string `json:"name"`
	// Description says how the variant differs.
	Description string `json:"description,omitempty"`
	// Controllers are merged over the scenario's entry with the same use, or else added. Config merges;
	// every other field replaces.
	Controllers []ControllerUse `json:"controllers,omitempty"`
	// Kubernetes replaces the scenario's.
	Kubernetes string `json:"kubernetes,omitempty"`
	// Reproduces replaces the scenario's, and "" clears it.
	Reproduces *string `json:"reproduces,omitempty"`
	// Instead replaces the scenario's.
	Instead *Check `json:"instead,omitempty"`
}

// Run is one variant of a scenario, valid and complete: playing it needs no file. Its paths are for the
// builder and for messages, and must not reach the cluster or the trace.
type Run struct {
	Scenario string `json:"scenario"`
	// Variant is empty for a scenario without variants.
	Variant     string   `json:"variant,omitempty"`
	Description string   `json:"description,omitempty"`
	Source      string   `json:"source,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// File is the scenario's, as the user named it.
	File       string `json:"file,omitempty"`
	Kubernetes string `json:"kubernetes,omitempty"`
	// Date is zero if the scenario names none.
	Date time.Time `json:"date,omitzero"`
	// Controllers have absolute paths, and at least one replica.
	Controllers []ControllerUse `json:"controllers,omitempty"`
	// Nodes have their defaults filled in, cpu, memory and pods included.
	Nodes []NodeGroup `json:"nodes,omitempty"`
	Pods  []PodRule   `json:"pods,omitempty"`
	// Steps are those of this variant. Each [Apply] holds single objects, never a path or a List, without
	// the fields that a cluster they were pasted from has set.
	Steps      []Step  `json:"steps"`
	Never      []Never `json:"never,omitempty"`
	Reproduces string  `json:"reproduces,omitempty"`
	// Instead is set only together with Reproduces.
	Instead  *Check   `json:"instead,omitempty"`
	Checkers []string `json:"checkers,omitempty"`
	Seed     *uint64  `json:"seed,omitempty"`
}

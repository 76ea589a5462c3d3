package scenarios

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
)

// Step is one action or check. Exactly one of its pointers is set.
type Step struct {
	// Name labels the step in reports, and lets since and reproduces refer to it.
	Name string `json:"name,omitempty"`
	// Only limits the step to these variants.
	Only []string `json:"only,omitempty"`

	// Apply creates or updates objects: a manifest, the path of a file or a folder, or a list of those. In a
	// manifest or a patch, {$cel: owner.metadata.uid} stands for the value of CEL on remembered objects.
	Apply *Apply `json:"apply,omitempty"`
	// Create is like apply, but fails for an object that exists.
	Create *Apply `json:"create,omitempty"`
	// Patch changes the selected objects with a PATCH.
	Patch *Patch `json:"patch,omitempty"`
	// Replace reads each selected object, changes it, and writes it back with a PUT. On a conflict it
	// starts again from the read.
	Replace *Patch `json:"replace,omitempty"`
	// Delete deletes the selected objects, and does not wait until they are gone.
	Delete *Delete `json:"delete,omitempty"`
	// Evict evicts the selected pods, and does not wait until they are gone.
	Evict *Selector `json:"evict,omitempty"`
	// Exit ends the containers of the selected pods now.
	Exit *Exit `json:"exit,omitempty"`
	// Containers changes how the running containers of the selected pods answer, or turns them unready.
	Containers *ContainerChange `json:"containers,omitempty"`
	// Node cuts a node off, has it report NotReady, switches it off, brings it back, or takes it away.
	Node *NodeChange `json:"node,omitempty"`
	// Partition cuts the selected pods off from the others for a while.
	Partition *Partition `json:"partition,omitempty"`
	// Kill ends a process until it is started.
	Kill *ProcessChange `json:"kill,omitempty"`
	// Start starts a killed process, and waits until it is ready.
	Start *ProcessChange `json:"start,omitempty"`
	// Restart kills and starts a process.
	Restart *ProcessChange `json:"restart,omitempty"`
	// Pause keeps a process from running. The next step starts at once.
	Pause *Pause `json:"pause,omitempty"`
	// Stall keeps single goroutines of a process waiting now and then, as a loaded machine does. The next
	// step starts at once. It needs virtual time.
	Stall *Pause `json:"stall,omitempty"`
	// Inject starts a fault.
	Inject *faults.Fault `json:"inject,omitempty"`
	// Heal ends a fault.
	Heal *faults.Heal `json:"heal,omitempty"`
	// Sleep lets time pass.
	Sleep *metav1.Duration `json:"sleep,omitempty"`
	// Expect is a check that is true now.
	Expect *Check `json:"expect,omitempty"`
	// Await is a check that becomes true in time.
	Await *Await `json:"await,omitempty"`
	// Keep is a check that stays true.
	Keep *Keep `json:"keep,omitempty"`
	// Get is a check on what the API server answers to a GET or a LIST.
	Get *Get `json:"get,omitempty"`

	// Copies applies each manifest this many times, numbering the names from name-0.
	Copies int `json:"copies,omitempty"`
	// Rejected expects the step's write to fail with a message that contains this text.
	Rejected string `json:"rejected,omitempty"`

	// Line is where the step stands in its file.
	Line int `json:"line,omitempty" yamlfile:"line"`
}

// Action is the step's key in a file, such as "await". It is empty if the step has none.
func (s Step) Action() string {
	if actions := s.actions(); len(actions) > 0 {
		return actions[0]
	}
	return ""
}

// Manifests returns what the step applies or creates, or nil.
func (s Step) Manifests() *Apply { return cmp.Or(s.Apply, s.Create) }

func (s Step) actions() []string {
	return given(s.actionKeys()...)
}

func (s Step) actionKeys() []key {
	return []key{
		{"apply", s.Apply != nil}, {"create", s.Create != nil}, {"patch", s.Patch != nil}, {"replace", s.Replace != nil},
		{"delete", s.Delete != nil}, {"evict", s.Evict != nil}, {"exit", s.Exit != nil}, {"node", s.Node != nil},
		{"containers", s.Containers != nil}, {"partition", s.Partition != nil},
		{"kill", s.Kill != nil}, {"start", s.Start != nil}, {"restart", s.Restart != nil}, {"pause", s.Pause != nil},
		{"stall", s.Stall != nil}, {"inject", s.Inject != nil}, {"heal", s.Heal != nil}, {"sleep", s.Sleep != nil},
		{"expect", s.Expect != nil}, {"await", s.Await != nil}, {"keep", s.Keep != nil}, {"get", s.Get != nil},
	}
}

// key is a key of the format, and whether a value has it.
type key struct {
	name string
	set  bool
}

func given(keys ...key) []string {
	var names []string
	for _, k := range keys {
		if k.set {
			names = append(names, k.name)
		}
	}
	return names
}

// Selector says which objects the step acts on or checks. It is the zero value for a step that selects none.
func (s Step) Selector() Selector {
	switch patch := cmp.Or(s.Patch, s.Replace); {
	case patch != nil:
		return patch.Selector
	case s.Delete != nil:
		return s.Delete.Selector
	case s.Evict != nil:
		return *s.Evict
	case s.Exit != nil:
		return s.Exit.Selector
	case s.Containers != nil:
		return s.Containers.Selector
	case s.Partition != nil:
		return s.Partition.Selector
	case s.Expect != nil:
		return s.Expect.Selector
	case s.Await != nil:
		return s.Await.Selector
	case s.Keep != nil:
		return s.Keep.Selector
	case s.Get != nil:
		return s.Get.Selector
	}
	return Selector{}
}

package scenarios

import (
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Apply is a list of manifests. A file may give a single one without the list.
type Apply []Manifest

// UnmarshalJSON reads a manifest, a path, or a list of either.
func (a *Apply) UnmarshalJSON(data []byte) error {
	if firstByte(data) == '[' {
		return json.Unmarshal(data, (*[]Manifest)(a))
	}
	*a = make(Apply, 1)
	return (*a)[0].UnmarshalJSON(data)
}

// Manifest is an object, or the path of a file or a folder of objects. In a [Run] it is always an object.
type Manifest struct {
	Object json.RawMessage
	Path   string
}

// MarshalJSON writes the object or the path.
func (m Manifest) MarshalJSON() ([]byte, error) {
	if m.Object != nil {
		return m.Object, nil
	}
	return json.Marshal(m.Path)
}

// UnmarshalJSON reads an object or a path.
func (m *Manifest) UnmarshalJSON(data []byte) error {
	*m = Manifest{}
	switch firstByte(data) {
	case '{':
		return m.Object.UnmarshalJSON(data)
	case '"':
		return json.Unmarshal(data, &m.Path)
	default:
		return errors.New("must be a manifest, the path of a file or a folder, or a list of those")
	}
}

// Patch is a change to the selected objects. Exactly one of Merge, JSON, Strategic and Condition is set.
type Patch struct {
	Selector
	// Merge is a JSON merge patch (RFC 7386).
	Merge json.RawMessage `json:"merge,omitempty"`
	// JSON is a list of JSON patch operations (RFC 6902).
	JSON json.RawMessage `json:"json,omitempty"`
	// Strategic is a strategic merge patch, which only built-in types take.
	Strategic json.RawMessage `json:"strategic,omitempty"`
	// Condition sets one status condition, and leaves the others as they are.
	Condition *Condition `json:"condition,omitempty"`
	// Subresource, such as status, is written instead of the object itself. For a condition the default is
	// status.
	Subresource string `json:"subresource,omitempty"`
}

// Condition is a status condition to set. A file may shorten it to Ready, or to Ready=False.
type Condition struct {
	// Type is the condition's name.
	Type string `json:"type"`
	// Status is True, False or Unknown. The default is True.
	Status metav1.ConditionStatus `json:"status,omitempty"`
	// Reason is one word in CamelCase.
	Reason string `json:"reason,omitempty"`
	// Message is for people.
	Message string `json:"message,omitempty"`
}

// UnmarshalJSON reads the short or the long form.
func (c *Condition) UnmarshalJSON(data []byte) error {
	type long Condition
	return unmarshalShortOrLong(data, (*long)(c), func(word string) error {
		c.Type, c.Status = splitCondition(word)
		return nil
	})
}

// Delete deletes the selected objects.
type Delete struct {
	Selector
	// GracePeriod replaces the object's own. It is in whole seconds, and 0s deletes by force.
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`
	// Propagation is Background, Foreground or Orphan. The default is Background.
	Propagation metav1.DeletionPropagation `json:"propagation,omitempty"`
	// Collection sends one DeleteCollection request for the type, the namespace and the labels, instead of
	// one request for each object.
	Collection bool `json:"collection,omitempty"`
}

// Exit ends the running containers of the selected pods.
type Exit struct {
	Selector
	// Code is their exit code. The default is 0.
	Code int32 `json:"code,omitempty"`
}

// ContainerChange changes how the running containers of the selected pods answer, until they end.
type ContainerChange struct {
	Selector
	// Container limits it to the container or sidecar of this name. The default is every regular container.
	Container string `json:"container,omitempty"`
	// Ready makes them ready or unready, whatever their readiness probes say.
	Ready *bool `json:"ready,omitempty"`
	// HTTP is tried before the answers that they had.
	HTTP []HTTPAnswer `json:"http,omitempty"`
	// TCP is tried before the replies that they had.
	TCP []TCPAnswer `json:"tcp,omitempty"`
	// Usage replaces the cpu or the memory that they use.
	Usage corev1.ResourceList `json:"usage,omitempty"`
	// Exec is tried before the results that they had.
	Exec []ExecAnswer `json:"exec,omitempty"`
}

// Partition cuts the selected pods off from all other pods and controllers. They still reach each other, and the API server.
type Partition struct {
	Selector
	// For is how long. The next step starts at once.
	For metav1.Duration `json:"for"`
}

// NodeChange cuts a node off, has it report NotReady, switches it off, brings it back, or takes it away.
type NodeChange struct {
	// Name is the node's. $name is a remembered Node, or the node of a remembered Pod.
	Name string `json:"name"`
	// State is down, notReady, poweredOff, up, or gone for a node that is down and deleted.
	State NodeState `json:"state"`
}

// NodeState says whether a kubelet talks to the API server, and what it reports.
type NodeState string

// The values of [NodeState].
const (
	NodeDown     NodeState = "down"
	NodeNotReady NodeState = "notReady"
	// NodePoweredOff also ends its containers, which start again when it is up.
	NodePoweredOff NodeState = "poweredOff"
	// NodeGone also deletes the Node.
	NodeGone NodeState = "gone"
	NodeUp   NodeState = "up"
)

// ProcessChange kills, starts or restarts a process. A file may shorten it to the process.
type ProcessChange struct {
	// Process is a program with all its replicas, as in kueue, or one replica: kueue/0, kueue/leader.
	Process string `json:"process"`
	// Graceful stops it with SIGTERM instead of SIGKILL.
	Graceful bool `json:"graceful,omitempty"`
	// Version is the one that it starts as, from now on.
	Version string `json:"version,omitempty"`
	// Config is merged over its configuration, from now on.
	Config map[string]any `json:"config,omitempty"`
}

// UnmarshalJSON reads the short or the long form.
func (p *ProcessChange) UnmarshalJSON(data []byte) error {
	type long ProcessChange
	return unmarshalShortOrLong(data, (*long)(p), func(word string) error {
		p.Process = word
		return nil
	})
}

// Pause is a process, and for how long it is paused or stalled.
type Pause struct {
	// Process is a program or one replica.
	Process string `json:"process"`
	// For is how long.
	For metav1.Duration `json:"for"`
}

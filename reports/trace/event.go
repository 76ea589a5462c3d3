// Package trace is the record of one run: a header, then one JSON event a line.
//
// Events refer to each other by value. A [Request] that wrote an object carries the resourceVersion of
// the [Object] version that it made, a [Fault] names the call that it took, and every event lies between
// the start and the end of a [Step]. The package imports nothing else of Lockstep, so a saved trace can
// be read anywhere.
package trace

import (
	"encoding/json"
	"time"
)

// Version is the format version that this package writes.
const Version = 1

// Recorder takes the events of a run. It sets Seq and At, and is safe for concurrent use.
type Recorder interface {
	Record(Event)
}

// Event is one line of a trace. Exactly one of its pointers is set.
type Event struct {
	Seq int `json:"seq"`
	// At counts from the first step, and is negative while the cluster is being set up. For a test package it
	// counts from the end of its set-up.
	At time.Duration `json:"at"`
	// Origin is set on the one event that At counts from. It is the cluster's time there, as logs print it.
	Origin time.Time `json:"origin,omitzero"`

	// Server numbers, from 1, the API servers that a test binary has started. It is 0 for Lockstep's own.
	Server int `json:"server,omitempty"`

	Header  *Header  `json:"header,omitempty"`
	Step    *Step    `json:"step,omitempty"`
	Spec    *Spec    `json:"spec,omitempty"`
	Fault   *Fault   `json:"fault,omitempty"`
	Request *Request `json:"request,omitempty"`
	Watch   *Watch   `json:"watch,omitempty"`
	Webhook *Webhook `json:"webhook,omitempty"`
	Object  *Object  `json:"object,omitempty"`
	Process *Process `json:"process,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
}

// Header is the first event. It names the run, and is the only event that the hash leaves out.
type Header struct {
	Version  int     `json:"version"`
	Scenario string  `json:"scenario"`
	Variant  string  `json:"variant,omitempty"`
	Seed     uint64  `json:"seed"`
	Clock    string  `json:"clock"`
	Builds   []Build `json:"builds"`
	// Strict says that the run fails if it relies on something which is not modelled.
	Strict bool `json:"strict,omitempty"`
	// Stalls says that goroutines of the controllers were stalled throughout.
	Stalls bool `json:"stalls,omitempty"`
	// Suite is set for a Go test package. Scenario is then its import path.
	Suite *Suite `json:"suite,omitempty"`
	// BootHash covers all traffic before the run began. The trace's hash starts from it.
	BootHash string `json:"bootHash"`
}

// Build identifies one program. Two runs can be compared only if their fingerprints agree.
type Build struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Fingerprint string `json:"fingerprint"`
}

// StepState says what happened to a step.
type StepState string

// A step starts, and then passes or fails.
const (
	StepStarted StepState = "started"
	StepPassed  StepState = "passed"
	StepFailed  StepState = "failed"
)

// Step marks the start or the end of a scenario step.
type Step struct {
	// Number counts from 1.
	Number int    `json:"number"`
	Name   string `json:"name,omitempty"`
	// Action is the step's key in the file, such as "await".
	Action string `json:"action"`
	// Summary is one short line for people, such as "workloads owned by job/train: PodsReady".
	Summary string    `json:"summary"`
	State   StepState `json:"state"`
	// Waited is set when an await passes: how long it took, counted from its start or its "since".
	Waited *time.Duration `json:"waited,omitempty"`
}

// FaultState says what happened to a fault.
type FaultState string

// A fault is injected, fires any number of times, and is healed by a step or by the end of its time.
const (
	FaultInjected FaultState = "injected"
	FaultFired    FaultState = "fired"
	FaultHealed   FaultState = "healed"
)

// Fault marks a change in the life of a fault.
type Fault struct {
	Name   string     `json:"name"`
	State  FaultState `json:"state"`
	Effect string     `json:"effect"`
	// Times is how often it may fire, as it is injected. It is 0 for no limit, and for a fault that holds what it takes.
	Times int `json:"times,omitempty"`
	// Call is the ID of the request, watch or webhook call that the fault took.
	Call int `json:"call,omitempty"`
}

// Request is a call to the API server, recorded when its caller gets the answer. For a watch, that is
// when the stream opens. A controller's call to a pod or a Service is one too, with the resource "pods/http".
type Request struct {
	// ID numbers requests and webhook calls in the order of their arrival.
	ID int `json:"id"`
	// From is the replica that called, such as "kueue/0", or "kubelet", "scenario" or "test".
	From string `json:"from"`
	// Controller is the controller inside kube-controller-manager, such as "job-controller". In a test binary
	// it is the type whose Reconcile made the request.
	Controller string `json:"controller,omitempty"`
	// By is empty for the kubelets.
	By Role `json:"by,omitempty"`
	// Site is the file and line that made the request: the innermost in the caller's own module, and for a request
	// without any, such as an informer's, that of the library. A file begins with its module's path.
	Site string `json:"site,omitempty"`
	// Command is the program and subcommand of an exec, or the method and path of a call to a pod.
	Command string `json:"command,omitempty"`
	Verb    string `json:"verb"`
	Group   string `json:"group,omitempty"`
	// Resource includes the subresource, as in "workloads/status".
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Path is set instead of Resource for requests such as discovery.
	Path         string `json:"path,omitempty"`
	FieldManager string `json:"fieldManager,omitempty"`
	// Code is 0 when the caller got no answer.
	Code int `json:"code"`
	// Error is the message of a failure.
	Error string `json:"error,omitempty"`
	// ResourceVersion is that of the object in the answer.
	ResourceVersion string        `json:"resourceVersion,omitempty"`
	Took            time.Duration `json:"took"`
	Fault           string        `json:"fault,omitempty"`
	// Digest stands for the URL and both bodies, which the trace does not keep.
	Digest string `json:"digest"`
}

// Watch is one event of a watch stream, recorded when it is handed to the watcher.
type Watch struct {
	// Request is the ID of the request that opened the stream.
	Request int `json:"request"`
	// To is the replica that watches, and Resource what. They are set for a change that a controller is sent.
	To       string `json:"to,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Type is ADDED, MODIFIED, DELETED, BOOKMARK or ERROR, or CLOSED when the stream ends.
	Type            string `json:"type"`
	Namespace       string `json:"namespace,omitempty"`
	Name            string `json:"name,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
	Digest          string `json:"digest,omitempty"`
}

// Webhook is a call from the API server to a webhook, recorded when it ends.
type Webhook struct {
	ID int `json:"id"`
	// Controller serves the webhook. Name is the webhook's, or for a conversion the CRD's.
	Controller string `json:"controller"`
	Name       string `json:"name"`
	// Operation is CREATE, UPDATE, DELETE, CONNECT or CONVERT.
	Operation string `json:"operation"`
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Object    string `json:"object,omitempty"`
	// Code is 0 when the API server got no answer.
	Code   int           `json:"code"`
	Denied bool          `json:"denied,omitempty"`
	Took   time.Duration `json:"took"`
	Fault  string        `json:"fault,omitempty"`
	Digest string        `json:"digest"`
}

// Object is one stored version of an object.
type Object struct {
	APIVersion      string `json:"apiVersion"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace,omitempty"`
	Name            string `json:"name"`
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"resourceVersion"`
	Deleted         bool   `json:"deleted,omitempty"`
	// Content is the object without its managed fields and, for a Secret, without its data and the values of
	// its annotations. It is left out when the object is deleted.
	Content json.RawMessage `json:"content,omitempty"`
}

// ProcessState says what happened to a process.
type ProcessState string

// The states of a process. It is killed, paused or stalled by the scenario, and exits of its own accord.
const (
	ProcessStarted ProcessState = "started"
	ProcessReady   ProcessState = "ready"
	ProcessPaused  ProcessState = "paused"
	ProcessStalled ProcessState = "stalled"
	ProcessKilled  ProcessState = "killed"
	ProcessExited  ProcessState = "exited"
	// ProcessRetired is a replica whose container has done its work, or whose pod is gone.
	ProcessRetired ProcessState = "retired"
	// ProcessAtRest comes just before a checker restarts a controller, after the last step.
	ProcessAtRest ProcessState = "at rest"
)

// Process marks a change in the life of a replica.
type Process struct {
	Name  string       `json:"name"`
	State ProcessState `json:"state"`
	// For is the length of a pause, or of the time of stalls.
	For time.Duration `json:"for,omitempty"`
}

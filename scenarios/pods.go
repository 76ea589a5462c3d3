package scenarios

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// PodRule says what a container does. Rules are tried each time that a container starts.
type PodRule struct {
	// Labels must all be on the pod.
	Labels map[string]string `json:"labels,omitempty"`
	// Where is CEL on the pod, as self.
	Where string `json:"where,omitempty"`
	// Container limits the rule to containers or init containers of this name.
	Container string `json:"container,omitempty"`
	// Times limits the rule to the first container starts that match. The default is all of them.
	Times int `json:"times,omitempty"`
	// Per counts times for each pod or for each completion index. The default is to count overall.
	Per Per `json:"per,omitempty"`

	// Pull set to fail keeps the image from being pulled, so that the container does not start.
	Pull Pull `json:"pull,omitempty"`
	// Start is the time from binding until the container runs and is ready. The default is 1s.
	Start *metav1.Duration `json:"start,omitempty"`
	// Ready set to false keeps the running container from ever becoming ready, and true has it ready at once.
	Ready *bool `json:"ready,omitempty"`
	// Run is how long the container runs before it exits. The default is forever.
	Run *Lifetime `json:"run,omitempty"`
	// Exit is the code that it exits with then.
	Exit int32 `json:"exit,omitempty"`
	// OnTerm is its answer to SIGTERM. The default is to exit with 143 at once.
	OnTerm *OnTerm `json:"onTerm,omitempty"`

	// Usage is the cpu and the memory that it uses, as the metrics API reports them. More memory than its limit
	// has it killed.
	Usage corev1.ResourceList `json:"usage,omitempty"`
	// HTTP says how it answers requests, those of probes included. The first that matches wins, and the
	// default is 200.
	HTTP []HTTPAnswer `json:"http,omitempty"`
	// TCP says how it answers on ports that do not speak HTTP. The first that matches wins.
	TCP []TCPAnswer `json:"tcp,omitempty"`
	// Exec says what commands do in it, those of probes and hooks included. The first that matches wins, and
	// the default is to run the command.
	Exec []ExecAnswer `json:"exec,omitempty"`

	// Line is where the rule stands in its file.
	Line int `json:"line,omitempty" yamlfile:"line"`
}

// HTTPAnswer is what a container answers to some requests.
type HTTPAnswer struct {
	// Path limits it to the paths that match, where * is any text.
	Path string `json:"path,omitempty"`
	// Port limits it to one port of the container.
	Port int32 `json:"port,omitempty"`
	// Status is the answer's code. The default is 200.
	Status int `json:"status,omitempty"`
	// Body is the answer's text.
	Body string `json:"body,omitempty"`
	// Headers are the answer's. A body that is JSON has that Content-Type by default.
	Headers map[string]string `json:"headers,omitempty"`
	// After is how long the answer takes.
	After metav1.Duration `json:"after,omitzero"`
}

// TCPAnswer is what a container replies to some of what it is sent.
type TCPAnswer struct {
	// Port is the container's.
	Port int32 `json:"port"`
	// Receive limits it to the messages that match, where * is any text. A message is what the caller writes at once.
	Receive string `json:"receive,omitempty"`
	// Send is the reply.
	Send string `json:"send,omitempty"`
}

// ExecAnswer is the result of some commands in a container.
type ExecAnswer struct {
	// Command limits it to the commands whose words, joined by spaces, match. There, * is any text.
	Command string `json:"command,omitempty"`
	// Exit is the command's exit code.
	Exit int32 `json:"exit,omitempty"`
	// Stdout is what it prints.
	Stdout string `json:"stdout,omitempty"`
	// After is how long it takes.
	After metav1.Duration `json:"after,omitzero"`
}

// Per says what a [PodRule] counts its times for.
type Per string

// The values of [Per].
const (
	PerOverall Per = "overall"
	PerPod     Per = "pod"
	PerIndex   Per = "index"
)

// Pull says how pulling an image goes.
type Pull string

// PullFail makes the pull fail.
const PullFail Pull = "fail"

// Lifetime is a duration or, in a file, the word "forever".
type Lifetime struct {
	Forever  bool
	Duration time.Duration
}

const forever = "forever"

// MarshalJSON writes a string.
func (l Lifetime) MarshalJSON() ([]byte, error) {
	if l.Forever {
		return json.Marshal(forever)
	}
	return json.Marshal(l.Duration.String())
}

// UnmarshalJSON reads a duration or "forever".
func (l *Lifetime) UnmarshalJSON(data []byte) error {
	text := scalarText(data)
	if text == forever {
		*l = Lifetime{Forever: true}
		return nil
	}
	duration, err := yamlfile.ParseDuration(text)
	if err != nil && spelling.Nearest(text, []string{forever}) != "" {
		return fmt.Errorf("%q is not a duration; did you mean %q?", text, forever)
	}
	*l = Lifetime{Duration: duration}
	return err
}

// OnTerm is what a container does on SIGTERM.
type OnTerm struct {
	// Ignore leaves the container running until its grace period ends, and it is killed with 137. A file
	// says "onTerm: ignore".
	Ignore bool `json:"-"`
	// After is how long the container takes to exit.
	After metav1.Duration `json:"after,omitzero"`
	// Exit is the code that it exits with. The default is 143.
	Exit *int32 `json:"exit,omitempty"`
}

const ignore = "ignore"

// MarshalJSON writes "ignore" or the long form.
func (o OnTerm) MarshalJSON() ([]byte, error) {
	if o.Ignore {
		return json.Marshal(ignore)
	}
	type long OnTerm
	return json.Marshal(long(o))
}

// UnmarshalJSON reads "ignore" or the long form.
func (o *OnTerm) UnmarshalJSON(data []byte) error {
	type long OnTerm
	return unmarshalShortOrLong(data, (*long)(o), func(word string) error {
		if word != ignore {
			return fmt.Errorf("must be %q or a map such as {after: 5s, exit: 0}, not %q", ignore, word)
		}
		*o = OnTerm{Ignore: true}
		return nil
	})
}

package objects

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/health"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	mostObstacles  = 4
	longestMessage = 240
	longestCommand = 60
)

// obstacle is what keeps one object from going on. Those with the same cause are told once.
type obstacle struct{ cause, sentence string }

var (
	awaitsAnEnd   = regexp.MustCompile(`(?i)complete|succe|fail|finish|terminated`)
	awaitsNothing = regexp.MustCompile(`^none\b`)
)

// running is the cause of a container that has not ended.
const running = "running"

// Obstacles tells, in whole sentences, what the cluster itself said stood in the family's way at a moment.
// For an empty family it looks at every object. Advice follows the sentence on a container that runs on.
func (f Family) Obstacles(at float64, advice string) []string {
	var found []obstacle
	if !awaitsNothing.MatchString(f.claims) && !slices.ContainsFunc(f.selected, func(o *object) bool { return o.existsAt(at) }) {
		for _, o := range slices.Backward(f.selected) {
			if len(o.UpTo(at)) > 0 {
				found = append(found, obstacle{"deleted", o.label() + " was " + f.history.deletion(o, at) + "."})
			}
		}
	}
	for _, o := range f.history.all {
		if (f.members[o] || !f.Known()) && o.existsAt(at) {
			if in := f.obstacleOf(o, at); in.cause != "" {
				found = append(found, in)
			}
		}
	}
	return fold(found, advice)
}

func fold(found []obstacle, advice string) []string {
	var firsts []obstacle
	counts := map[string]int{}
	for _, o := range found {
		if counts[o.cause]++; counts[o.cause] == 1 {
			firsts = append(firsts, o)
		}
	}
	var sentences []string
	for _, o := range firsts[:min(len(firsts), mostObstacles)] {
		if more := counts[o.cause] - 1; more > 0 {
			o.sentence += fmt.Sprintf(" Likewise %s.", wording.Count(more, "more object"))
		}
		if o.cause == running && advice != "" {
			o.sentence += " " + advice
		}
		sentences = append(sentences, o.sentence)
	}
	return sentences
}

func (f Family) obstacleOf(o *object, at float64) obstacle {
	h, c := f.history, o.contentAt(at)
	switch {
	case c.Metadata.DeletionTimestamp != "":
		return h.termination(o, at)
	case o.kind == "PersistentVolumeClaim" && (c.Status.Phase == "" || c.Status.Phase == "Pending"): // etcd has no defaults
		return obstacle{"unbound", o.label() + " was bound to no volume." + h.remark(o, at, "")}
	case o.kind != "Pod" || c.Status.Phase == "Succeeded":
		return obstacle{}
	case c.Status.Phase == "Failed":
		return f.failureOf(o, c)
	}
	if unscheduled := c.unscheduled(); unscheduled != nil {
		since := o.since(at, func(v *version) bool { return contentOf(v).unscheduled() != nil })
		return obstacle{"unscheduled " + unscheduled.Message,
			fmt.Sprintf("%s could not be scheduled, from %s on: %s", o.label(), wording.Seconds(since.At.Seconds()), quote(unscheduled.Reason, unscheduled.Message))}
	}
	return f.containerObstacle(o, at)
}

// failureOf names the container that has failed a pod, unless a failure is what the check waits for.
func (f Family) failureOf(pod *object, c *content) obstacle {
	for _, status := range slices.Concat(c.Status.InitContainerStatuses, c.Status.ContainerStatuses) {
		if ended := status.State.Terminated; ended != nil && ended.ExitCode != 0 && f.Known() && !strings.Contains(strings.ToLower(f.claims), "fail") {
			return obstacle{fmt.Sprint("exit ", ended.ExitCode), ended.words(fmt.Sprintf("The container %s of %s exited", status.Name, pod.label()))}
		}
	}
	return obstacle{}
}

// words is a sentence that begins so, or "" for a container that has not ended.
func (t *termination) words(beginning string) string {
	if t == nil {
		return ""
	}
	if t.Message == "" && (t.Reason == "Error" || t.Reason == "Completed" || t.Reason == "") {
		return fmt.Sprintf("%s with code %d.", beginning, t.ExitCode)
	}
	return fmt.Sprintf("%s with code %d: %s", beginning, t.ExitCode, quote(t.Reason, t.Message))
}

// Complaints tells what the selected objects of a controller's own kinds say is wrong with them.
func (f Family) Complaints(at float64) (sentences []string) {
	for _, o := range f.selected {
		versions := o.UpTo(at)
		var content unstructured.Unstructured
		if !o.existsAt(at) || len(sentences) > 1 || content.UnmarshalJSON(versions[len(versions)-1].Content) != nil {
			continue
		}
		_, isBuiltIn := builtin.Lookup(content.GroupVersionKind().GroupKind())
		// Without a message of its own, it says no more than the check does.
		if complaint := health.Complaint(content.Object); !isBuiltIn && strings.HasSuffix(complaint, ")") && strings.Contains(f.claims, "healthy") {
			sentences = append(sentences, o.label()+" says: "+text.Clip(complaint, 2*longestMessage)+".")
		}
	}
	return sentences
}

func (c *content) unscheduled() *condition {
	for _, condition := range c.Status.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			return &condition
		}
	}
	return nil
}

func (f Family) containerObstacle(pod *object, at float64) obstacle {
	c := pod.contentAt(at)
	// Most pods are well, and need no search of the Events.
	warning := sync.OnceValue(func() string { return f.history.remark(pod, at, "Warning") })
	for _, status := range slices.Concat(c.Status.InitContainerStatuses, c.Status.ContainerStatuses) {
		subject := fmt.Sprintf("The container %s of %s", status.Name, pod.label())
		switch waiting := status.State.Waiting; {
		case waiting != nil && waiting.Message != "":
			return obstacle{waiting.Reason, subject + " was waiting: " + quote(waiting.Reason, waiting.Message) + status.LastState.Terminated.words(" It had exited")}
		case waiting != nil && warning() != "":
			return obstacle{waiting.Reason, subject + " was waiting in " + waiting.Reason + "." + warning()}
		case status.State.Running != nil && !status.Ready:
			return obstacle{"unready", subject + " ran, and was not ready." + warning()}
		}
	}
	// A running container is in the way only of a check that waits for an end.
	if !f.Known() || !awaitsAnEnd.MatchString(f.claims) {
		return obstacle{}
	}
	for _, spec := range c.Spec.Containers {
		runs := func(v *version) bool {
			return slices.ContainsFunc(contentOf(v).Status.ContainerStatuses, func(s containerStatus) bool { return s.Name == spec.Name && s.State.Running != nil })
		}
		if versions := pod.UpTo(at); runs(versions[len(versions)-1]) {
			return obstacle{running, fmt.Sprintf("The container %s of %s had run since %s, %s", spec.Name, pod.label(), wording.Seconds(pod.since(at, runs).At.Seconds()), spec.describeCommand())}
		}
	}
	return obstacle{}
}

func (c container) describeCommand() string {
	command := strings.Join(slices.Concat(c.Command, c.Args), " ")
	if command == "" {
		return "without a command."
	}
	return fmt.Sprintf("with the command %q.", text.Clip(command, longestCommand))
}

// keepers are the controllers that take off Kubernetes' own finalizers, which others put on.
var keepers = map[string]string{
	"foregroundDeletion":               "the garbage collector",
	"orphan":                           "the garbage collector",
	"kubernetes.io/pvc-protection":     "pvc-protection-controller",
	"kubernetes.io/pv-protection":      "pv-protection-controller",
	"batch.kubernetes.io/job-tracking": "job-controller",
}

func (h *History) termination(o *object, at float64) obstacle {
	c := o.contentAt(at)
	var holds []string
	if o.kind == "Pod" && c.Spec.NodeName != "" && c.Status.Phase != "Succeeded" && c.Status.Phase != "Failed" {
		holds = append(holds, "the kubelet of "+c.Spec.NodeName+" to stop it")
	}
	for _, finalizer := range c.Metadata.Finalizers {
		holds = append(holds, "the finalizer "+finalizer+h.whose(o, finalizer, at))
	}
	hold := "was still there"
	if len(holds) > 0 {
		hold = "still waited for " + strings.Join(holds, ", and for ")
	}
	return obstacle{hold, fmt.Sprintf("%s was %s, and %s.", o.label(), h.deletion(o, at), hold)}
}

func (h *History) whose(o *object, finalizer string, at float64) string {
	if keeper := keepers[finalizer]; keeper != "" {
		return ", which is for " + keeper + " to remove"
	}
	added := o.since(at, func(v *version) bool { return slices.Contains(contentOf(v).Metadata.Finalizers, finalizer) })
	switch author := h.authorName(added); {
	case author != "" && added != o.Versions[0]:
		return ", which " + author + " added"
	case author != "" && h.Author(added.ResourceVersion).Verb != "delete":
		// A webhook may have put it there.
		return ", which it had when " + author + " first wrote it"
	}
	return ""
}

// deletion words when an object that is terminating or gone was first told to go, and by whom.
func (h *History) deletion(o *object, at float64) string {
	first := o.since(at, func(v *version) bool { return contentOf(v).Metadata.DeletionTimestamp != "" })
	words := "deleted at " + wording.Seconds(first.At.Seconds())
	if author := h.authorName(first); author != "" {
		words += " by " + author
	}
	return words
}

func (h *History) authorName(v *version) string {
	switch author := h.Author(v.ResourceVersion); {
	case author == nil:
		return ""
	case author.From == "scenario":
		return "the scenario"
	default:
		return author.Caller()
	}
}

// remark is a sentence on the last Event about an object, of any type if that is empty.
func (h *History) remark(o *object, at float64, eventType string) string {
	event, _ := h.lastEvent(at, eventType, func(about *object) bool { return about == o })
	// The scheduler's complaint is over once the pod has a node.
	if event == nil || event.Reason == "FailedScheduling" {
		return ""
	}
	return " Its last Event: " + quote(event.Reason, event.Message)
}

// LastWarning tells of the last Warning Event about the family from one moment up to another, if there is one.
func (f Family) LastWarning(from, to float64) []string {
	event, at := f.history.lastEvent(to, "Warning", func(about *object) bool { return f.members[about] })
	if event == nil || at < from {
		return nil
	}
	about := f.history.byUID(event.InvolvedObject.UID)
	return []string{fmt.Sprintf("%s got a Warning at %s: %s", about.label(), wording.Seconds(at), quote(event.Reason, event.Message))}
}

func (h *History) lastEvent(upTo float64, eventType string, about func(*object) bool) (last *content, at float64) {
	for _, event := range h.events {
		versions, c := event.UpTo(upTo), event.contentAt(upTo)
		if len(versions) == 0 || (eventType != "" && c.Type != eventType) || !about(h.byUID(c.InvolvedObject.UID)) {
			continue
		}
		if seen := versions[len(versions)-1].At.Seconds(); last == nil || seen >= at {
			last, at = c, seen
		}
	}
	return last, at
}

func quote(reason, message string) string {
	if message = text.Clip(strings.TrimSuffix(message, "."), longestMessage); message == "" || reason == "" {
		return cmp.Or(message, reason) + "."
	}
	return message + " (" + reason + ")."
}

// States tells how the selected objects stood at a moment, and who had last changed them.
func (f Family) States(at float64) (sentences []string) {
	const mostObjects = 3
	existing := slices.DeleteFunc(slices.Clone(f.selected), func(o *object) bool { return !o.existsAt(at) })
	for _, o := range existing[:min(len(existing), mostObjects)] {
		versions := o.UpTo(at)
		last := versions[len(versions)-1]
		sentence := o.label() + " had not changed since the start."
		if last.At.Seconds() >= 0 {
			sentence = o.label() + " last changed at " + wording.Seconds(last.At.Seconds())
			if author := f.history.Author(last.ResourceVersion); author != nil {
				sentence += ", by " + author.Caller() + AtSite(author)
			}
			sentence += "."
		}
		for _, c := range contentOf(last).Status.Conditions {
			sentence += " " + strings.TrimSuffix(c.Type+"="+c.Status+": "+quote(c.Reason, c.Message), ": .")
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

// AtSite is " at file.go:12", or empty if the request has no site.
func AtSite(r *trace.Request) string {
	if r.Site == "" {
		return ""
	}
	return " at " + path.Base(r.Site)
}

// Package health reads from an object's own status whether it is well.
package health

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

// kstatus takes a custom resource for healthy unless it follows its conventions, and most do not. These are the
// words that the others use.
var (
	goodCondition = regexp.MustCompile(`(Ready|Available|Healthy|Success|Succeeded|Reconciled|Synced)$`)
	badCondition  = regexp.MustCompile(`(Failed|Failure|Error|Degraded|Stalled|NotReady|Unavailable|Unhealthy)$|^Invalid`)
	goodPhase     = regexp.MustCompile(`(?i)ready|running|healthy|active|available|succe|complete|finished|^ok$|bound|deployed|established|synced|^started$`)
	badPhase      = regexp.MustCompile(`(?i)fail|error|wait|not.?ready|unhealthy|unavailable|inactive|incomplete`)
	failure       = regexp.MustCompile(`(?i)^(error|errored|failed|failure)$`)
	lastPhase     = regexp.MustCompile(`(?i)^(complete|completed|finished)$`)
	serving       = regexp.MustCompile(`^(Ready|Available|Healthy)$`)
	phaseKeys     = []string{"phase", "state", "status", "stage"}
	endings       = []string{"Complete", "Completed", "Succeeded", "Finished"}
)

// Complaint says why an object is not healthy, or is "".
func Complaint(content map[string]any) string {
	object := &unstructured.Unstructured{Object: content}
	result, err := status.Compute(object)
	if err != nil {
		// A field of its conventions has another type here, so they do not apply.
		result = &status.Result{Status: status.CurrentStatus}
	}
	own, _ := content["status"].(map[string]any)
	switch {
	case object.GetKind() == "Pod" && own["phase"] == "Failed":
		return "its phase is Failed"
	case result.Status != status.CurrentStatus && (object.GetDeletionTimestamp() != nil || scheme.Scheme.Recognizes(object.GroupVersionKind())):
		return result.Message
	case scheme.Scheme.Recognizes(object.GroupVersionKind()):
		return ""
	case len(own) == 0:
		return "it has no status"
	}
	if complaint := customComplaint(own); complaint != "" || result.Status == status.CurrentStatus {
		return complaint
	}
	return cmp.Or(result.Message, "it is "+result.Status.String())
}

// HasFinished says that an object stands for a piece of work, as a Job does, and that this is done.
func HasFinished(content map[string]any) bool {
	own, _ := content["status"].(map[string]any)
	conditions, _ := own["conditions"].([]any)
	isLastPhase := func(key string) bool { return lastPhase.MatchString(fmt.Sprint(own[key])) }
	holds := func(kind *regexp.Regexp) bool {
		return slices.ContainsFunc(conditions, func(item any) bool {
			c, _ := item.(map[string]any)
			return c["status"] == "True" && kind.MatchString(fmt.Sprint(c["type"]))
		})
	}
	// Of something that goes on serving, Completed is said of its last rollout.
	return (slices.ContainsFunc(phaseKeys, isLastPhase) || holds(lastPhase)) && !holds(serving)
}

func customComplaint(own map[string]any) string {
	items, _ := own["conditions"].([]any)
	var lacking, underWay string
	var isWell, hasGoodSign bool
	for _, item := range items {
		c, _ := item.(map[string]any)
		kind, holds := fmt.Sprint(c["type"]), c["status"] == "True"
		switch {
		case badCondition.MatchString(kind):
			if holds {
				return describe(c)
			}
		case holds:
			isWell = isWell || kind == "Ready" || slices.Contains(endings, kind)
			hasGoodSign = hasGoodSign || goodCondition.MatchString(kind) || goodPhase.MatchString(kind)
			if strings.HasSuffix(kind, "ing") {
				underWay = describe(c)
			}
		case goodCondition.MatchString(kind) && (lacking == "" || kind == "Ready"):
			lacking = describe(c)
		}
	}
	if isWell {
		return ""
	}
	// A condition such as Issuing may be set before there is one that says whether the object is ready.
	hasPhase := slices.ContainsFunc(phaseKeys, func(key string) bool { return own[key] != nil })
	if hasGoodSign || hasPhase {
		underWay = ""
	}
	return cmp.Or(phaseComplaint("status", own, 1), lacking, underWay)
}

func describe(condition map[string]any) string {
	return withReason(fmt.Sprintf("%v=%v", condition["type"], condition["status"]), condition)
}

// withReason adds what stands beside a state to explain it.
func withReason(state string, fields map[string]any) string {
	var words []string
	for _, key := range []string{"reason", "phaseReason", "message", "errorMessage"} {
		if text, _ := fields[key].(string); text != "" {
			words = append(words, text)
		}
	}
	if len(words) == 0 {
		return state
	}
	return state + " (" + strings.Join(words, ": ") + ")"
}

// phaseComplaint also looks into a field such as applicationState, to some depth.
func phaseComplaint(at string, fields map[string]any, depth int) string {
	if fields["ready"] == false {
		return withReason(at+".ready is false", fields)
	}
	for _, key := range phaseKeys {
		if word, _ := fields[key].(string); word != "" && (badPhase.MatchString(word) || !goodPhase.MatchString(word)) {
			return withReason(fmt.Sprintf("%s.%s is %q", at, key, word), fields)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if word, _ := fields[key].(string); failure.MatchString(word) {
			return withReason(fmt.Sprintf("%s.%s is %q", at, key, word), fields)
		}
		if inner, isMap := fields[key].(map[string]any); isMap && depth > 0 && strings.HasSuffix(key, "State") {
			if complaint := phaseComplaint(at+"."+key, inner, depth-1); complaint != "" {
				return complaint
			}
		}
	}
	return ""
}

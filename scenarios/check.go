package scenarios

import (
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
)

// AllNamespaces is the namespace that selects from all of them.
const AllNamespaces = "*"

// Selector picks objects.
type Selector struct {
	// Object is a type or a type and a name, as kubectl spells them: pods, job/train. $victim is the object
	// that an earlier step remembered as victim.
	Object string `json:"object,omitempty"`
	// Namespace is "default" when left out, and "*" means all.
	Namespace string `json:"namespace,omitempty"`
	// Labels must all be on the object.
	Labels map[string]string `json:"labels,omitempty"`
	// OwnedBy is the object's owner: job/train, or a remembered $name.
	OwnedBy string `json:"ownedBy,omitempty"`
	// Where is CEL on the object, as self.
	Where string `json:"where,omitempty"`
	// Limit keeps only this many, the oldest.
	Limit int `json:"limit,omitempty"`
	// As remembers the oldest selected object for later steps: as $name in selectors, and as name in CEL.
	As string `json:"as,omitempty"`
}

// RequestSelector picks from the requests made so far.
type RequestSelector struct {
	faults.RequestMatcher
	// Code is the HTTP status of the answer. The default is any.
	Code int `json:"code,omitempty"`
	// Skip leaves out this many of the first that match.
	Skip int `json:"skip,omitempty"`
}

// Check selects objects or requests, and asserts things about them. All of its assertions must hold together.
type Check struct {
	Selector
	// Request selects from the requests made so far, instead of objects.
	Request *RequestSelector `json:"request,omitempty"`

	// Condition is a status condition: Complete, or with a status other than True, Active=False.
	Condition string `json:"condition,omitempty"`
	// Reason is that condition's reason.
	Reason string `json:"reason,omitempty"`
	// Healthy is whether the object's own status says that all is well.
	Healthy *bool `json:"healthy,omitempty"`
	// Match is a subset of the object. Absent equals 0, "" and false, and each item of a list must match
	// some element.
	Match json.RawMessage `json:"match,omitempty"`
	// CEL is an expression on self, on oldSelf, which is the version before, and on remembered objects.
	CEL string `json:"cel,omitempty"`
	// Count is exactly how many of the selected pass the assertions. Without it, at least one must be selected
	// and all must meet them.
	Count *int `json:"count,omitempty"`
}

// ConditionParts splits Condition into its type and its status: True, False or Unknown.
func (c Check) ConditionParts() (conditionType string, status metav1.ConditionStatus) {
	return splitCondition(c.Condition)
}

func splitCondition(text string) (string, metav1.ConditionStatus) {
	conditionType, status, found := strings.Cut(text, "=")
	conditionType = strings.TrimSpace(conditionType)
	if !found {
		return conditionType, metav1.ConditionTrue
	}
	return conditionType, conditionStatus(strings.TrimSpace(status))
}

// conditionStatus mends the case of a status, as "kubectl wait" does.
func conditionStatus(text string) metav1.ConditionStatus {
	for _, status := range conditionStatuses {
		if strings.EqualFold(text, string(status)) {
			return status
		}
	}
	return metav1.ConditionStatus(text)
}

var conditionStatuses = []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown}

// Never is a check that fails the run as soon as one selected object passes its assertions or, with a count,
// as soon as that many do.
type Never struct {
	// Name is unique among the scenario's steps and nevers.
	Name string `json:"name"`
	Check

	// Line is where the check stands in its file.
	Line int `json:"line,omitempty" yamlfile:"line"`
}

// DefaultWithin is how long an [Await] waits unless it says otherwise.
const DefaultWithin = 5 * time.Minute

// Await waits until a check is true, or until a fault has fired.
type Await struct {
	Check
	// Fault names the fault to wait for, instead of a check.
	Fault string `json:"fault,omitempty"`
	// Within is the longest that it may take. The default is 5m.
	Within *metav1.Duration `json:"within,omitempty"`
	// NotBefore is the shortest that it may take.
	NotBefore *metav1.Duration `json:"notBefore,omitempty"`
	// Since names an earlier step to count from.
	Since string `json:"since,omitempty"`
	// Budget bounds percentiles of its time over seeds.
	Budget *Budget `json:"budget,omitempty"`
}

// Timeout is Within, or its default.
func (a Await) Timeout() time.Duration {
	if a.Within == nil {
		return DefaultWithin
	}
	return a.Within.Duration
}

// Keep is a check that stays true for a while.
type Keep struct {
	Check
	// For is how long.
	For metav1.Duration `json:"for"`
}

// Get is a check on the answer to a real request: a GET when the selector names one object, and otherwise
// a LIST with its labels. Not Found selects nothing.
type Get struct {
	Check
	// Subresource, such as status, is read instead of the object itself. For log, the check is on the pod
	// with the further field log.
	Subresource string `json:"subresource,omitempty"`
	// Container is the one whose log is read, in a pod that has several.
	Container string `json:"container,omitempty"`
}

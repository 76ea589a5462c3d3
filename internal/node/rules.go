package node

import (
	"cmp"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/scenarios"
)

const defaultStart = time.Second

type ruleSet []*rule

type rule struct {
	scenarios.PodRule
	place string
	where *expr.Expression
	used  map[scope]int
	// evaluated is whether where has ever had a value, and failure is why it last had none.
	evaluated bool
	failure   error
	// covered is whether it has decided what a container does.
	covered bool
}

// scope is what a rule's times are counted for. The zero scope is the whole run.
type scope struct {
	owner types.UID
	index string
}

func compileRules(rules []scenarios.PodRule) (ruleSet, error) {
	var set ruleSet
	for i, source := range rules {
		r := &rule{PodRule: source, place: fmt.Sprintf("pod rule %d", i+1), used: map[scope]int{}}
		if r.Line > 0 {
			r.place += fmt.Sprintf(" (line %d)", r.Line)
		}
		if r.Where != "" {
			var err error
			if r.where, err = expr.Compile(r.Where, expr.Self); err != nil {
				return nil, fmt.Errorf("%s: where: %w", r.place, err)
			}
		}
		set = append(set, r)
	}
	return set, nil
}

// RuleUse says what became of a pod rule.
type RuleUse struct {
	Name    string
	Covered bool
	// Failure is set if its where was tried on pods, and could be evaluated on none.
	Failure error
}

func (s ruleSet) uses() []RuleUse {
	uses := make([]RuleUse, len(s))
	for i, r := range s {
		if uses[i] = (RuleUse{Name: r.place, Covered: r.covered}); !r.evaluated {
			uses[i].Failure = r.failure
		}
	}
	return uses
}

// choose spends one use of the first rule that covers the container. Without one, the container follows its command.
func (s ruleSet) choose(pod *corev1.Pod, spec *corev1.Container, role role) behaviour {
	b := behaviour{start: defaultStart, run: forever, termExit: exitTerminated, ownCommand: true}
	for _, r := range s {
		if r.matches(pod, spec, role) && r.spend(pod) {
			r.covered = true
			b = r.apply(b)
			break
		}
	}
	switch {
	case !b.ownCommand:
	case commandOf(spec) != nil:
		b.termAfter = forever
	case role == initializer:
		// An init container is written to finish, and nothing else in the pod could start until it did.
		b.ownCommand, b.run = false, 0
	default:
		b.ownCommand = false
	}
	return b
}

func (r *rule) matches(pod *corev1.Pod, spec *corev1.Container, role role) bool {
	// A rule such as {run: forever} is about the pod's work, and would keep an init container from ever finishing.
	covered := r.Container == spec.Name || r.Container == "" && role == regular
	if !covered || !labels.ValidatedSetSelector(r.Labels).Matches(labels.Set(pod.Labels)) {
		return false
	}
	if r.where == nil {
		return true
	}
	holds, err := evaluate(r.where, pod)
	r.evaluated, r.failure = r.evaluated || err == nil, err
	return holds
}

func evaluate(where *expr.Expression, pod *corev1.Pod) (bool, error) {
	self, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return false, err
	}
	self["apiVersion"], self["kind"] = "v1", "Pod" // typed clients drop them
	return where.Eval(expr.Vars{expr.Self: self})
}

func (r *rule) spend(pod *corev1.Pod) bool {
	if r.Times == 0 {
		return true
	}
	key := scopeOf(pod, r.Per)
	if r.used[key] >= r.Times {
		return false
	}
	r.used[key]++
	return true
}

func scopeOf(pod *corev1.Pod, per scenarios.Per) scope {
	if per != scenarios.PerPod && per != scenarios.PerIndex {
		return scope{}
	}
	index, indexed := pod.Annotations[batchv1.JobCompletionIndexAnnotation]
	if per == scenarios.PerPod || !indexed {
		return scope{owner: pod.UID}
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return scope{owner: owner.UID, index: index}
	}
	return scope{index: index}
}

func (r *rule) apply(b behaviour) behaviour {
	b.pullFails, b.exit = r.Pull == scenarios.PullFail, r.Exit
	b.answers = answers{r.HTTP, r.TCP, r.Exec, r.Usage}
	b.ownCommand = len(r.HTTP)+len(r.TCP)+len(r.Exec)+len(r.Usage) > 0 && r.Run == nil && r.OnTerm == nil
	if r.Start != nil {
		b.start, b.ready = r.Start.Duration, new(true)
	}
	b.ready = cmp.Or(r.Ready, b.ready)
	if r.Run != nil && !r.Run.Forever {
		b.run = r.Run.Duration
	}
	if r.OnTerm != nil {
		b.termAfter, b.termExit = r.OnTerm.After.Duration, ptr.Deref(r.OnTerm.Exit, exitTerminated)
		if r.OnTerm.Ignore {
			b.termAfter = forever
		}
	}
	return b
}

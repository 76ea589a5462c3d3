package node

import (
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
	"github.com/lockstep/lockstep/internal/kube/node/command"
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
	b := behaviour{start: defaultStart, ready: probeDelay(pod, spec), run: forever, preStop: preStop(pod, spec), termExit: exitTerminated}
	for _, r := range s {
		if r.matches(pod, spec, role) && r.spend(pod) {
			r.covered = true
			return r.apply(b)
		}
	}
	if outcome, plain := command.Read(pod, spec); plain {
		b.run, b.exit = outcome.After, outcome.Exit
	} else if role == initializer {
		// An init container is written to finish, and nothing else in the pod could start until it did.
		b.run = 0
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
	if r.Start != nil {
		b.start, b.ready = r.Start.Duration, 0
	}
	if r.Ready != nil {
		b.ready = forever
		if *r.Ready {
			b.ready = 0
		}
	}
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

// probeDelay is how long probes keep a running container unready. They pass at the first try, unless the readiness
// probe is a plain command that fails.
func probeDelay(pod *corev1.Pod, spec *corev1.Container) time.Duration {
	var delay int32
	if spec.StartupProbe != nil {
		delay = spec.StartupProbe.InitialDelaySeconds
	}
	if probe := spec.ReadinessProbe; probe != nil {
		if execOutcome(pod, spec, probe.Exec).Exit != 0 {
			return forever
		}
		delay = max(delay, probe.InitialDelaySeconds)
	}
	return seconds(int64(delay))
}

func preStop(pod *corev1.Pod, spec *corev1.Container) time.Duration {
	if spec.Lifecycle == nil || spec.Lifecycle.PreStop == nil {
		return 0
	}
	if sleep := spec.Lifecycle.PreStop.Sleep; sleep != nil {
		return seconds(sleep.Seconds)
	}
	return execOutcome(pod, spec, spec.Lifecycle.PreStop.Exec).After
}

// execOutcome is immediate success, unless action is a plain command.
func execOutcome(pod *corev1.Pod, spec *corev1.Container, action *corev1.ExecAction) command.Outcome {
	if action == nil {
		return command.Outcome{}
	}
	outcome, _ := command.Read(pod, &corev1.Container{Command: action.Command, Env: spec.Env})
	return outcome
}

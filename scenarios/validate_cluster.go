package scenarios

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lockstep/lockstep/internal/expr"
)

// checkNodes returns their names, or nil if there are too many.
func checkNodes(list place, groups []NodeGroup) map[string]bool {
	taken := map[string]bool{}
	for i, group := range groups {
		at := list.item(i)
		checkNodeGroup(at, group)
		count := 1
		if group.Count != nil {
			count = *group.Count
		}
		if count < 0 {
			at.key("count").failf("must not be negative, but is %d", count)
		}
		if count > MaxNodes-len(taken) {
			at.key("count").failf("this makes more than the limit of %d nodes", MaxNodes)
			return nil
		}
		names := group.Names()
		if j := slices.IndexFunc(names, func(name string) bool { return taken[name] }); j >= 0 {
			at.key("name").failf("there is already a node %q", names[j])
		}
		for _, name := range names {
			taken[name] = true
		}
		// The last name is the longest, and it becomes the value of the hostname label.
		if len(names) > 0 && at.key("name").required(group.Name) {
			last := names[len(names)-1]
			checkSyntax(at.key("name"), last, validation.IsDNS1123Subdomain, validation.IsValidLabelValue)
		}
	}
	return taken
}

func checkNodeGroup(at place, group NodeGroup) {
	checkLabels(at.key("labels"), group.Labels)
	for i, taint := range group.Taints {
		taintAt := at.key("taints").item(i)
		checkSyntax(taintAt.key("key"), taint.Key, validation.IsQualifiedName)
		checkSyntax(taintAt.key("value"), taint.Value, validation.IsValidLabelValue)
		oneOf(taintAt.key("effect"), "effect", taint.Effect,
			corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
	for _, name := range sortedKeys(group.Allocatable) {
		amount, amountAt := group.Allocatable[name], at.key("allocatable").item(name)
		checkSyntax(amountAt, string(name), validation.IsQualifiedName)
		if amount.Sign() < 0 {
			amountAt.failf("must not be negative")
		}
		// Extended resources have a domain, and huge pages a size.
		if !extendedResource.MatchString(string(name)) {
			oneOf(amountAt, "resource", name,
				corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage)
		}
	}
}

var extendedResource = regexp.MustCompile(`/|^hugepages-|^attachable-volumes-`)

func checkLabels(at place, labels map[string]string) {
	for _, name := range sortedKeys(labels) {
		checkSyntax(at.item(name), name, validation.IsQualifiedName)
		checkSyntax(at.item(name), labels[name], validation.IsValidLabelValue)
	}
}

// checkSyntax reports the first complaint of Kubernetes' own rules.
func checkSyntax(at place, text string, rules ...func(string) []string) {
	for _, rule := range rules {
		if complaints := rule(text); len(complaints) > 0 {
			withoutExample, _, _ := strings.Cut(complaints[0], " (e.g.")
			at.failf("%q is not valid: %s", text, withoutExample)
			return
		}
	}
}

var compileOnPod = expr.Compiler(expr.Self)

func checkPodRule(at place, rule PodRule) {
	at.filled("labels", "where", "container", "times", "run", "exit")
	checkLabels(at.key("labels"), rule.Labels)
	compileAt(at.key("where"), rule.Where, compileOnPod, []string{expr.Self})
	at.key("times").optionalCount(rule.Times, math.MaxInt32)
	if rule.Per != "" {
		oneOf(at.key("per"), "value", rule.Per, PerOverall, PerPod, PerIndex)
	}
	if rule.Pull != "" {
		oneOf(at.key("pull"), "value", rule.Pull, PullFail)
	}
	if rule.Start != nil {
		at.key("start").duration(rule.Start.Duration)
	}
	if rule.Run != nil {
		at.key("run").duration(rule.Run.Duration)
	} else if rule.Exit != 0 {
		at.key("exit").failf("the container never exits, because run is forever by default; add one such as run: 1s")
	}
	at.key("exit").exitCode(rule.Exit)
	if rule.OnTerm != nil {
		at.key("onTerm.after").duration(rule.OnTerm.After.Duration)
		if rule.OnTerm.Exit != nil {
			at.key("onTerm.exit").exitCode(*rule.OnTerm.Exit)
		}
	}
	checkAnswers(at, rule.HTTP, rule.TCP, rule.Exec)
	checkUsage(at, rule.Usage)
}

func checkUsage(at place, usage corev1.ResourceList) {
	at.filled("usage")
	for _, name := range sortedKeys(usage) {
		amount, amountAt := usage[name], at.key("usage").item(name)
		oneOf(amountAt, "resource", name, corev1.ResourceCPU, corev1.ResourceMemory)
		if amount.Sign() < 0 {
			amountAt.failf("must not be negative")
		}
	}
}

func checkAnswers(at place, http []HTTPAnswer, tcp []TCPAnswer, exec []ExecAnswer) {
	at.filled("http", "tcp", "exec")
	for i, answer := range tcp {
		at.key("tcp").item(i).key("port").between(int(answer.Port), 1, math.MaxUint16)
	}
	for i, answer := range http {
		at := at.key("http").item(i)
		at.filled("path", "port", "status")
		if answer.Path != "" && !strings.ContainsAny(answer.Path[:1], "/*") {
			at.key("path").failf("%q matches no request: a path begins with /", answer.Path)
		}
		at.key("port").optionalCount(int(answer.Port), math.MaxUint16)
		if answer.Status != 0 && (answer.Status < 200 || answer.Status > 599) {
			at.key("status").failf("must be from 200 to 599, not %d", answer.Status)
		}
		for _, name := range sortedKeys(answer.Headers) {
			checkSyntax(at.key("headers").item(name), name, validation.IsHTTPHeaderName)
		}
		at.key("after").duration(answer.After.Duration)
	}
	for i, answer := range exec {
		at := at.key("exec").item(i)
		at.filled("command", "exit")
		at.key("exit").exitCode(answer.Exit)
		at.key("after").duration(answer.After.Duration)
	}
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

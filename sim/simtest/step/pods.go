package step

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/scenarios"
)

// PodOption is a part of a pod rule.
type PodOption func(*scenarios.PodRule)

// Pods is a rule, for [scenarios.Scenario.Pods], on the pods with some labels or, with nil, on all.
func Pods(labels map[string]string, options ...PodOption) scenarios.PodRule {
	rule := scenarios.PodRule{Labels: labels}
	for _, option := range options {
		option(&rule)
	}
	return rule
}

// StartAfter has containers take a while to run and be ready.
func StartAfter(duration time.Duration) PodOption {
	return func(rule *scenarios.PodRule) { rule.Start = &metav1.Duration{Duration: duration} }
}

// ExitAfter has containers run for a while, and then exit with a code.
func ExitAfter(duration time.Duration, code int32) PodOption {
	return func(rule *scenarios.PodRule) { rule.Run, rule.Exit = &scenarios.Lifetime{Duration: duration}, code }
}

// RunForever keeps containers running, whatever their command.
func RunForever() PodOption {
	return func(rule *scenarios.PodRule) { rule.Run = &scenarios.Lifetime{Forever: true} }
}

// NeverReady keeps running containers from becoming ready.
func NeverReady() PodOption {
	return func(rule *scenarios.PodRule) { rule.Ready = new(false) }
}

// FailPull keeps images from being pulled.
func FailPull() PodOption {
	return func(rule *scenarios.PodRule) { rule.Pull = scenarios.PullFail }
}

// Times limits the rule to the first starts that match.
func Times(count int) PodOption {
	return func(rule *scenarios.PodRule) { rule.Times = count }
}

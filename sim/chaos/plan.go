package chaos

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/scenarios"
)

// disturbance is a step to insert: an inject that ends by itself, or one on a process or a node.
type disturbance struct {
	// before is the index of the scenario's step that follows it, and after is a sleep that precedes it.
	before int
	after  time.Duration
	step   scenarios.Step
	// process is the one that it is aimed at, if there is one.
	process string
}

type plan []disturbance

// recovery is what a restart is reckoned to cost: the lease has to run out first.
const recovery = 20 * time.Second

// orphanedPods is how long the pods of a deleted node may stay: a round of the pod collector, and its quarantine.
const orphanedPods = time.Minute

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

// lingers is how long the step goes on acting after the next has begun.
func lingers(step scenarios.Step) time.Duration {
	switch fault := step.Inject; {
	case step.Pause != nil:
		return step.Pause.For.Duration
	case step.Stall != nil:
		return step.Stall.For.Duration
	case step.Node != nil:
		return orphanedPods
	case fault == nil:
		return 0
	case fault.Do == faults.Crash:
		return recovery
	default:
		return cmp.Or(fault.For, duration(0)).Duration + cmp.Or(fault.By, duration(0)).Duration
	}
}

// length is how long the plan can hold a cluster up.
func (p plan) length() time.Duration {
	var sum time.Duration
	for _, d := range p {
		if sum += lingers(d.step); d.step.Restart != nil {
			sum += recovery
		}
	}
	return sum
}

// mayDuplicate says whether a controller can create an object without learning of it. It is then right to
// create another, and exact counts no longer hold.
func (p plan) mayDuplicate() bool { return len(p.unseenCreates()) > 0 }

// mayDuplicateClaim is about ResourceClaims. Kubernetes leaves a surplus one until its pod goes.
func (p plan) mayDuplicateClaim() bool { return slices.Contains(p.unseenCreates(), "resourceclaims") }

func (p plan) unseenCreates() (resources []string) {
	for _, d := range p {
		fault := d.step.Inject
		unseen := fault != nil && (fault.Do == faults.LoseResponse || fault.Do == faults.LandLate || fault.Do == faults.Crash && fault.By != nil)
		if unseen && fault.Request.Verb == "create" && !strings.Contains(fault.Request.Resource, "/") {
			resources = append(resources, fault.Request.Resource)
		}
	}
	return resources
}

// losesNode says that pods are lost, after which a scenario's own claims are no longer owed.
func (p plan) losesNode() bool {
	return slices.ContainsFunc(p, func(d disturbance) bool { return d.step.Node != nil })
}

// endsAProcess says that the cluster has a Lease to wait for, and caches to fill.
func (p plan) endsAProcess() bool {
	return slices.ContainsFunc(p, func(d disturbance) bool {
		return d.step.Restart != nil || d.step.Pause != nil || d.step.Inject != nil && d.step.Inject.Do == faults.Crash
	})
}

func byTime(a, b disturbance) int {
	return cmp.Or(cmp.Compare(a.before, b.before), cmp.Compare(a.after, b.after))
}

func (p plan) String() string {
	parts := make([]string, len(p))
	for i, d := range p {
		parts[i] = fmt.Sprintf("%s, before step %d", describe(d.step, ""), d.before+1)
		if d.after > 0 {
			parts[i] = fmt.Sprintf("%s, %s into step %d", describe(d.step, ""), d.after, d.before+1)
		}
	}
	return strings.Join(parts, "; ")
}

// digest names a thing by its parts.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// rngFor returns random numbers that depend on nothing but the arguments.
func rngFor(seed uint64, parts ...string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, parts))))
}

package steps

import (
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/reports/trace"
)

// injection is a fault that a step has injected.
type injection struct {
	faults.Fault
	line   int
	at     time.Time
	healed bool
	// final is what had become of it when another fault took its name.
	final *judge.Claim
}

// injection returns the latest fault of that name, or nil.
func (p *player) injection(name string) *injection {
	for _, fault := range slices.Backward(p.injected) {
		if fault.Name == name {
			return fault
		}
	}
	return nil
}

func (p *player) inject(fault faults.Fault, line int) error {
	if earlier := p.injection(fault.Name); earlier != nil {
		earlier.final = new(p.claimOfFault(earlier))
	}
	if err := p.Faults.Inject(fault); err != nil {
		return badinput.Errorf("%v", err)
	}
	p.injected = append(p.injected, &injection{Fault: fault, line: line, at: p.Clock.Now()})
	return nil
}

func (p *player) heal(heal faults.Heal) error {
	if err := p.Faults.Heal(heal); err != nil {
		return badinput.Errorf("%v", err)
	}
	if fault := p.injection(heal.Name); fault != nil {
		fault.healed = true
	}
	return nil
}

// isOver reports whether the fault can fire no more.
func (i *injection) isOver(now time.Time) bool {
	return i.healed || i.For != nil && now.Sub(i.at) >= i.For.Duration
}

func (p *player) claimOfFault(fault *injection) judge.Claim {
	if fault.final != nil {
		return *fault.final
	}
	claim := judge.Claim{Of: trace.OfFault, Name: fault.Name}
	switch why, unfired := p.Faults.Explain(fault.Name); {
	case !unfired || why.Spared:
	case fault.Probability != nil:
		claim.Unused = strings.Join(append([]string{why.Reason}, why.Nearest[:min(len(why.Nearest), 1)]...), "; the nearest: ")
	default:
		claim.Over = fault.isOver(p.Clock.Now())
		claim.Unfired = &judge.Stop{
			Cause: judge.Check, At: fault.Name, Line: fault.line, Message: "the fault never fired, so the run did not test what it was meant to",
			Expected: describeFault(fault.Fault) + ", at least once", Found: describeMisses(why),
		}
	}
	return claim
}

func describeMisses(why faults.Unfired) string {
	return strings.Join(append([]string{why.Reason}, why.Nearest...), "\n")
}

// matcher is the part of a fault that names a resource.
func (i *injection) matcher() faults.RequestMatcher {
	if i.Watch != nil {
		return faults.RequestMatcher{Resource: i.Watch.Resource}
	}
	return ptr.Deref(i.Request, faults.RequestMatcher{})
}

package steps

import (
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
)

// injection is a fault that a step has injected.
type injection struct {
	faults.Fault
	line   int
	at     time.Time
	healed bool
}

func (p *player) injection(name string) *injection {
	for _, fault := range p.injected {
		if fault.Name == name {
			return fault
		}
	}
	return nil
}

func (p *player) inject(fault faults.Fault, line int) error {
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

// idleFault is a fault that had to fire and has not.
type idleFault struct {
	*injection
	why []string
}

func (p *player) idleFaults() []idleFault {
	var idle []idleFault
	for _, fault := range p.injected {
		if why, unfired := p.Faults.Unfired(fault.Name); unfired && fault.Probability == nil {
			idle = append(idle, idleFault{fault, why})
		}
	}
	return idle
}

func (f idleFault) failure() error {
	return locate(place{f.Name, f.line}, &failure{
		message:  "the fault never fired, so the run did not test what it was meant to",
		expected: describeFault(f.Fault) + ", at least once", found: strings.Join(f.why, "\n"),
	})
}

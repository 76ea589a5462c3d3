package conductor

import (
	"math"
	"time"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// Stalls keep single goroutines of a process waiting while all else goes on, as a loaded machine does.
// The zero value stalls nothing. The functions must depend on their arguments alone.
type Stalls struct {
	// Odds says that one visit of a site in so many is stalled, or with 0 none.
	Odds func(*Site) int
	// Longest bounds a stall, which is a millisecond times a power of two.
	Longest time.Duration
	// Made, unless nil, is told of each stall.
	Made func(Stall)
	// Breakpoint, unless nil, says where the process's turn is to end with an Event, once.
	Breakpoint func(*Site) bool
}

// Stall is one goroutine being held.
type Stall struct {
	Site *Site
	// At counts from the start of the simulation.
	At, For time.Duration
}

// DefaultLongest is the longest stall on a busy CI machine.
const DefaultLongest = 256 * time.Millisecond

// UsualOdds are those of a loaded machine. Locks are taken far more often than goroutines wait. Those of
// loggers are left alone, so that the log level cannot change a run, and so are the standard library's own,
// whose caches follow the garbage collector.
func UsualOdds(site *Site) int {
	const whenPicked, atLock = 50, 200
	switch {
	case site.Logs():
		return 0
	case !site.AtLock:
		return whenPicked
	case site.locksForLibrary():
		return 0
	}
	return atLock
}

type stallState struct {
	Stalls
	era   uint32
	sites *siteBook
	// dice has the stream of each site at which the next question is a stall. With streams of their own,
	// sites can be left out without shifting the draws of the others.
	dice map[uint64]guest.Stream
}

func (s *stallState) on() bool { return s.Odds != nil || s.Breakpoint != nil }

// Stall replaces the Stalls of a process from its next turn on. Its children have none.
func (c *Conductor) Stall(name string, stalls Stalls) {
	if p := c.named(name); p != nil {
		p.stalls = stallState{stalls, p.stalls.era + 1, p.stalls.sites, map[uint64]guest.Stream{}}
	}
}

// visit answers AskStall.
func (c *Conductor) visit(p *process, id uint64, atLock bool, description string) answer {
	s := &p.stalls
	if !s.on() {
		return value(math.MaxUint64)
	}
	site := s.sites.find(id, atLock, description)
	if site == nil {
		return result(guest.Describe)
	}
	if s.Breakpoint != nil && s.Breakpoint(site) {
		s.Breakpoint = nil
		c.events = append(c.events, Event{Reached: p.Name})
		return result(int(burst + rest)).hurried() // longer than the turn can last
	}
	odds := 0
	if s.Odds != nil {
		odds = s.Odds(site)
	}
	if odds <= 0 {
		return value(math.MaxUint64)
	}
	dice, due := s.dice[id]
	if !due {
		dice = guest.Stream(c.seedOf(p) ^ id)
		if passes := passesBeforeStall(&dice, odds); passes > 0 {
			s.dice[id] = dice
			return value(passes - 1)
		}
	}
	stall := Stall{site, c.Elapsed(), stallLength(&dice, s.Longest)}
	if s.Made != nil {
		s.Made(stall)
	}
	a := result(int(stall.For))
	a.Value = passesBeforeStall(&dice, odds)
	s.dice[id] = dice
	return a
}

func passesBeforeStall(dice *guest.Stream, odds int) (passes uint64) {
	for dice.Below(odds) != 0 {
		passes++
	}
	return passes
}

func stallLength(dice *guest.Stream, longest time.Duration) time.Duration {
	lengths := 1
	for time.Millisecond<<lengths <= longest {
		lengths++
	}
	return time.Millisecond << dice.Below(lengths)
}

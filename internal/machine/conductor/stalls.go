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
	// Exactly, in place of Odds, repeats some of the stalls of another run of the same executable.
	Exactly []Stall
	// For, unless 0, is how long new stalls begin.
	For time.Duration
	// Made, unless nil, is told of each stall.
	Made func(Stall)
	// Breakpoint, unless nil, says where the process's turn is to end with an Event, once.
	Breakpoint func(*Site) bool
}

// Stall is one goroutine being held.
type Stall struct {
	Site *Site
	// Visit counts the earlier ones of the site.
	Visit uint64
	// At counts from when the process was given its Stalls.
	At, For time.Duration
}

// A stall lasts a millisecond times one of so many powers of two: 256 ms at most.
const stallLengths = 9

// LongestStall is the last of them.
const LongestStall = time.Millisecond << (stallLengths - 1)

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
	since, until int64
	era          uint32
	sites        *siteBook
	// next has the coming stall of each site, which is when the process will ask again.
	next map[uint64]nextStall
}

type nextStall struct {
	visit  uint64
	length time.Duration
	// dice is the site's own, so that sites can be left out without shifting the draws of the others.
	dice guest.Stream
}

// noVisit is one that never comes.
const noVisit = math.MaxUint64

func (s *stallState) on() bool { return s.Odds != nil || len(s.Exactly) > 0 || s.Breakpoint != nil }

// Stall replaces the Stalls of a process from its next turn on. Its children have none.
func (c *Conductor) Stall(name string, stalls Stalls) {
	p := c.named(name)
	if p == nil {
		return
	}
	p.stalls = stallState{stalls, c.now, never, p.stalls.era + 1, p.stalls.sites, map[uint64]nextStall{}}
	if stalls.For > 0 {
		p.stalls.until = c.now + int64(stalls.For)
	}
}

// visit answers AskStall.
func (c *Conductor) visit(p *process, id uint64, atLock bool, description string) answer {
	s := &p.stalls
	if c.now >= s.until {
		return value(noVisit)
	}
	site := s.sites.find(id, atLock, description)
	if site == nil {
		return result(guest.Describe)
	}
	if s.Breakpoint != nil && s.Breakpoint(site) {
		s.Breakpoint = nil
		c.events = append(c.events, Event{Reached: p.Name})
		return result(int(burst + leastCosts.Rest)).hurried() // longer than the turn can last
	}
	now, seen := s.next[id]
	if !seen {
		if now = s.plan(site, 0, guest.Stream(c.seedOf(p)^id+uint64(s.era))); now.visit > 0 {
			s.next[id] = now
			return value(now.visit - 1)
		}
	}
	if s.Made != nil {
		s.Made(Stall{site, now.visit, time.Duration(c.now - s.since), now.length})
	}
	s.next[id] = s.plan(site, now.visit+1, now.dice)
	return answer{Answer: guest.Answer{Result: int64(now.length), Value: s.next[id].visit - now.visit - 1}}
}

// plan finds the first stall of a site from a visit on.
func (s *stallState) plan(site *Site, visit uint64, dice guest.Stream) nextStall {
	next := nextStall{visit: noVisit}
	for _, stall := range s.Exactly {
		if stall.Site.id == site.id && visit <= stall.Visit && stall.Visit < next.visit {
			next.visit, next.length = stall.Visit, stall.For
		}
	}
	if s.Odds == nil {
		return next
	}
	odds := s.Odds(site)
	if odds <= 0 {
		return next
	}
	for dice.Below(odds) != 0 {
		visit++
	}
	length := time.Millisecond << dice.Below(stallLengths)
	return nextStall{visit, length, dice}
}

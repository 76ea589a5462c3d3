package faults

import (
	"context"
	"slices"
	"time"

	"github.com/lockstep/lockstep/reports/trace"
)

// specRequests counts what the specs of a test binary have asked for since the holds were set.
type specRequests struct {
	holds            []trace.Hold
	requests, writes int
}

// HoldSpecs has requests of specs wait, which gives the controllers more time than a spec would.
func (s *Set) HoldSpecs(holds []trace.Hold) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.specs = specRequests{holds: holds}
}

// CarryForSpec calls send, which reports whether the server did as it was asked. If the request is a spec's own, no
// fault touches the webhook calls that it causes, and it may be held.
func (s *Set) CarryForSpec(ctx context.Context, r *Request, send func() (succeeded bool)) error {
	if !isTestsOwn(r.From, r.By) {
		send()
		return nil
	}
	if err := s.Sleep(ctx, s.countForHold(&s.specs.requests, func(h trace.Hold) int { return h.BeforeRequest })); err != nil {
		return err
	}
	release := s.shield(r)
	succeeded := send()
	release()
	if !succeeded || r.Resource == "" || !isWrite(r.Verb) {
		return nil
	}
	return s.Sleep(ctx, s.countForHold(&s.specs.writes, func(h trace.Hold) int { return h.AfterWrite }))
}

// countForHold counts one more, and returns how long the hold with that number lasts.
func (s *Set) countForHold(count *int, number func(trace.Hold) int) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	*count++
	i := slices.IndexFunc(s.specs.holds, func(h trace.Hold) bool { return number(h) == *count })
	if i < 0 {
		return 0
	}
	return s.specs.holds[i].For
}

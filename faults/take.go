package faults

import (
	"fmt"
	"slices"
	"strings"
)

// TakeRequest offers a request to the faults, and returns nil if none takes it. The id comes from
// [Set.NextCall].
func (s *Set) TakeRequest(id int, r *Request) *Hit {
	if r.From == Scenario || isTestsOwn(r.From, r.By) {
		return nil
	}
	s.lock()
	defer s.mu.Unlock()
	var buffer [maxDifferences]difference
	in := s.offer(r, func(in *injection) ([]difference, bool) {
		if in.filter == nil {
			return nil, false
		}
		found := in.filter.differences(buffer[:0], r)
		if in.Do == Conflict && in.Request.Verb == "" && !canConflict(r.Verb) {
			found = append(found, difference{"verb", "update or patch", r.Verb})
		}
		if (in.landsLate() || in.Do == Lag) && in.Request.Verb == "" && (!isWrite(r.Verb) || r.Resource == "") {
			found = append(found, difference{"verb", "a write", r.Verb})
		}
		return found, true
	})
	if in == nil {
		return nil
	}
	return &Hit{set: s, by: in, id: id, call: r, request: r}
}

// TakeWebhook is [Set.TakeRequest] for a call to a webhook.
func (s *Set) TakeWebhook(id int, c *WebhookCall) *Hit {
	s.lock()
	defer s.mu.Unlock()
	if s.isShielded(c) {
		return nil
	}
	in := s.offer(c, func(in *injection) ([]difference, bool) {
		if (c.Conversion && in.Conversion == "") || (!c.Conversion && in.Webhook == "") {
			return nil, false
		}
		return in.webhookDifferences(nil, c), true
	})
	if in == nil {
		return nil
	}
	return &Hit{set: s, by: in, id: id, call: c}
}

// shield keeps faults from the webhook calls that a request causes, until release.
func (s *Set) shield(r *Request) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shielded = append(s.shielded, r)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shielded = slices.DeleteFunc(s.shielded, func(other *Request) bool { return other == r })
	}
}

// isShielded goes by the object, since a review does not say whose request it serves.
func (s *Set) isShielded(c *WebhookCall) bool {
	if c.FieldManager == RivalFieldManager {
		return true
	}
	resource, _, _ := strings.Cut(c.Resource, "/")
	return slices.ContainsFunc(s.shielded, func(r *Request) bool {
		if c.Conversion {
			return c.Name == r.Resource+"."+r.Group && (r.Name == "" || c.Namespace == r.Namespace && strings.HasPrefix(c.Object, r.Name))
		}
		// The API server may have completed a generated name by now.
		return isTestsOwn(r.From, r.By) && resource == r.Resource && strings.HasPrefix(c.Object, r.Name)
	})
}

// offer returns the oldest live fault that takes the call. compare says how a fault differs from the
// call, or false if it is for another kind of call.
func (s *Set) offer(call fmt.Stringer, compare func(*injection) ([]difference, bool)) (taker *injection) {
	for _, in := range s.injected {
		if !in.live() || (taker != nil && in.fired > 0) {
			continue
		}
		switch differences, applies := compare(in); {
		case !applies:
		case len(differences) > 0:
			in.noteDifferences(call, differences)
		case taker != nil:
			in.noteOlder(call, taker)
		case s.takes(in, call):
			taker = in
		}
	}
	return taker
}

// takes counts a match against the fault's limits.
func (s *Set) takes(in *injection, call fmt.Stringer) bool {
	if in.skipped < in.Skip {
		in.skipped++
		return false
	}
	if in.Probability != nil && s.draws.next(in.Name, call.String()) >= *in.Probability {
		in.spared = true
		in.noteMatch(call, "spared by probability")
		return false
	}
	in.taken++
	return true
}

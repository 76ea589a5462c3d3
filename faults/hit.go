package faults

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// RivalFieldManager is that of the rival in a [Conflict].
const RivalFieldManager = "lockstep-rival"

// The ways in which a fault leaves a caller without an answer.
var (
	ErrRefused      = errors.New("the call was dropped before it reached the server")
	ErrResponseLost = errors.New("the connection broke before the answer arrived")
	ErrTimedOut     = errors.New("the call was never answered")
	ErrCrashed      = errors.New("the caller was killed before the answer arrived")
)

// abandonAfter is the API server's default limit on a request.
const abandonAfter = time.Minute

// Hit is a call that a fault has taken. A nil Hit is a call that none has, and its methods work too.
type Hit struct {
	set     *Set
	by      *injection
	id      int
	call    fmt.Stringer
	request *Request
	fired   bool
}

// Transport is what carries one call.
type Transport struct {
	// Send passes the call to the server and keeps the answer. It fails only if there is none.
	Send func() error
	// Rival gives the object of a request a new resourceVersion. Only [Conflict] needs it.
	Rival func() error
	// Crash kills the caller of a request. Only [Crash] needs it.
	Crash func()
	// SendLate passes a write to the server after its caller has gone. It is called from another goroutine. Without
	// it, a write that was to land late never does.
	SendLate func()
}

// Fault returns the name of the fault, once it has fired on this call.
func (h *Hit) Fault() string {
	if h == nil || !h.fired {
		return ""
	}
	return h.by.Name
}

// Effect returns what the fault does.
func (h *Hit) Effect() Effect {
	if h == nil {
		return ""
	}
	return h.by.Do
}

// Apply carries out the call under the fault; ctx must end when the caller gives up. On nil, the caller
// gets the answer that Send kept. On a [*Failure] it gets that instead, and on any other error nothing.
func (h *Hit) Apply(ctx context.Context, t Transport) error {
	if h == nil {
		return t.Send()
	}
	if h.by.landsLate() {
		return h.landLate(t)
	}
	switch h.by.Do {
	case LoseResponse, HoldResponse, Crash:
		return h.afterAnswer(ctx, t)
	case Conflict:
		h.letRivalWrite(t)
		return t.Send()
	case Lag:
		if h.set.lag(h.request, h.by.By.Duration) {
			h.fire()
		} else {
			h.giveBack("its caller does not watch that resource")
		}
		return t.Send()
	}
	h.fire()
	var err error
	switch h.by.Do {
	case Refuse:
		err = ErrRefused
	case Error:
		err = newFailure(h.by.Name, h.by.Code, h.by.RetryAfter)
	case Timeout:
		err = h.neverAnswer(ctx)
	case Delay:
		err = h.set.Sleep(ctx, h.by.By.Duration)
	case HoldRequest:
		err = h.hold(ctx)
	}
	if err != nil {
		return err
	}
	return t.Send()
}

func (h *Hit) landLate(t Transport) error {
	h.fire()
	if t.SendLate != nil {
		due := h.set.clock.After(h.by.By.Duration)
		go func() {
			<-due
			t.SendLate()
		}()
	}
	if h.by.Do != Crash {
		return ErrResponseLost
	}
	t.Crash()
	return ErrCrashed
}

func (h *Hit) afterAnswer(ctx context.Context, t Transport) error {
	if err := t.Send(); err != nil {
		h.giveBack("the server did not answer")
		return err
	}
	h.fire()
	switch h.by.Do {
	case LoseResponse:
		return ErrResponseLost
	case Crash:
		t.Crash()
		return ErrCrashed
	}
	err := h.hold(ctx)
	if errors.Is(err, ErrRefused) {
		return ErrResponseLost
	}
	return err
}

func (h *Hit) letRivalWrite(t Transport) {
	release := h.set.shield(h.request)
	err := t.Rival()
	release()
	if err != nil {
		h.giveBack("the rival could not write: " + err.Error())
		return
	}
	h.fire()
}

// neverAnswer waits for the caller to give up. Most controllers set no deadline, and would stay stuck
// long after the fault, so once it is healed the call is dropped at the age that no real one outlives.
func (h *Hit) neverAnswer(ctx context.Context) error {
	if h.set.Sleep(ctx, abandonAfter) == nil {
		_ = waitFor(ctx, h.by.healed)
	}
	return ErrTimedOut
}

func (h *Hit) hold(ctx context.Context) error {
	if err := waitFor(ctx, h.by.healed); err != nil {
		return err
	}
	switch heal := h.by.heal; heal.Do {
	case Error:
		return newFailure(h.by.Name, heal.Code, heal.RetryAfter)
	case Refuse:
		return ErrRefused
	}
	return nil
}

func (h *Hit) fire() {
	h.set.mu.Lock()
	defer h.set.mu.Unlock()
	h.fired = true
	h.set.fire(h.by, h.id)
}

// giveBack keeps a call on which the fault could have no effect from counting against its times.
func (h *Hit) giveBack(why string) {
	h.set.mu.Lock()
	defer h.set.mu.Unlock()
	h.by.taken--
	h.by.noteMatch(h.call, why)
}

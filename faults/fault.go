// Package faults decides which calls and watches go wrong, and how. It knows no transport: package
// proxy applies its decisions to HTTP traffic, and package reactor to fake clientsets.
//
// A [Fault] is plain data. A [Set] holds the faults of one run, and is asked about every call.
package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fault is the value of an "inject" step. Exactly one of Webhook, Conversion, Request and Watch is set.
type Fault struct {
	Name string `json:"name"`

	// Webhook names an admission webhook, as "vworkload.kb.io" or "kueue/mpod.kb.io".
	Webhook string `json:"webhook,omitempty"`
	// Conversion names a CRD that has a conversion webhook.
	Conversion string          `json:"conversion,omitempty"`
	Request    *RequestMatcher `json:"request,omitempty"`
	Watch      *WatchMatcher   `json:"watch,omitempty"`

	Do Effect `json:"do"`
	// By is the latency that [Delay] adds, how long a [Lag] lasts, or how late the write of a [LandLate] or a [Crash]
	// takes effect.
	By *metav1.Duration `json:"by,omitempty"`
	// Code is the HTTP status that [Error] answers with.
	Code int `json:"code,omitempty"`
	// RetryAfter is the Retry-After header of an [Error], in whole seconds. The default is 1s for 429
	// and none otherwise. 0s leaves the header out, so that client-go does not retry.
	RetryAfter *metav1.Duration `json:"retryAfter,omitempty"`

	// Skip lets this many matches through first.
	Skip int `json:"skip,omitempty"`
	// Times is how many matches the fault takes before it is spent.
	Times *int `json:"times,omitempty"`
	// For heals the fault this long after it was injected.
	For *metav1.Duration `json:"for,omitempty"`
	// Probability is the chance that a match is taken.
	Probability *float64 `json:"probability,omitempty"`
}

// KeyError is what every Validate method of this package returns.
type KeyError struct {
	// Key is the path from the validated value to the mistake, such as "request.verb". It is empty when
	// no single key is to blame.
	Key string
	Err error
}

func (e *KeyError) Error() string {
	if e.Key == "" {
		return e.Err.Error()
	}
	return e.Key + ": " + e.Err.Error()
}

func (e *KeyError) Unwrap() error { return e.Err }

func keyErrorf(key, format string, args ...any) error {
	return &KeyError{Key: key, Err: fmt.Errorf(format, args...)}
}

func under(parent string, err error) error {
	if inner, ok := errors.AsType[*KeyError](err); ok {
		return &KeyError{Key: parent + "." + inner.Key, Err: inner.Err}
	}
	return err
}

// Validate reports the first mistake in the fault, as a [*KeyError].
func (f Fault) Validate() error {
	if f.Name == "" {
		return keyErrorf("name", "a fault needs a name")
	}
	for _, check := range []func() error{f.validateTarget, f.validateEffect, f.validateSettings, f.validateLimits} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// target is the key that says what a fault acts on.
type target string

const (
	onWebhook    target = "webhook"
	onConversion target = "conversion"
	onRequest    target = "request"
	onWatch      target = "watch"
)

func (f Fault) targets() []target {
	var set []target
	if f.Webhook != "" {
		set = append(set, onWebhook)
	}
	if f.Conversion != "" {
		set = append(set, onConversion)
	}
	if f.Request != nil {
		set = append(set, onRequest)
	}
	if f.Watch != nil {
		set = append(set, onWatch)
	}
	return set
}

func (f Fault) validateTarget() error {
	targets := f.targets()
	if len(targets) == 0 {
		return keyErrorf("", "a fault needs one of webhook, conversion, request or watch")
	}
	if len(targets) > 1 {
		return keyErrorf(string(targets[1]), "cannot stand beside %s: a fault has one target", targets[0])
	}
	switch targets[0] {
	case onRequest:
		if f.Request.From == Scenario {
			return keyErrorf("request.from", "no request fault touches the scenario's own requests")
		}
		if f.Request.Resource == PodCalls {
			return keyErrorf("request.resource", "calls to pods do not pass the API server; change a pod's answer with a containers step")
		}
		return under("request", f.Request.Validate())
	case onWatch:
		return under("watch", f.Watch.Validate())
	case onWebhook:
		if parts := strings.Split(f.Webhook, "/"); len(parts) > 2 || slices.Contains(parts, "") {
			return keyErrorf("webhook", "%q is not like vworkload.kb.io or kueue/vworkload.kb.io", f.Webhook)
		}
	case onConversion:
		if strings.Contains(f.Conversion, "/") {
			return keyErrorf("conversion", "%q is not a CRD's name, like workloads.kueue.x-k8s.io", f.Conversion)
		}
	}
	return nil
}

func (f Fault) validateEffect() error {
	on := f.targets()[0]
	allowed := names(effectsOn(on))
	switch {
	case f.Do == "":
		return keyErrorf("do", "a %s fault needs one of %s", on, list(allowed))
	case f.Do.Validate() != nil:
		return keyErrorf("do", "unknown effect %q%s; a %s fault takes %s", f.Do, suggest(string(f.Do), allowed), on, list(allowed))
	case !slices.Contains(allowed, string(f.Do)):
		return keyErrorf("do", "%s does not apply to a %s fault, which takes %s", f.Do, on, list(allowed))
	case f.Do == Conflict && f.Request.Verb != "" && !canConflict(f.Request.Verb):
		return keyErrorf("request.verb", "only update and patch can conflict, not %s", f.Request.Verb)
	case f.landsLate() && !isWrite(f.Request.Verb):
		return keyErrorf("request.verb", "only a write can land late, not %s", f.Request.Verb)
	case f.Do == Lag && !isWrite(f.Request.Verb):
		return keyErrorf("request.verb", "a cache lags behind a write, not behind %s", f.Request.Verb)
	}
	return nil
}

func (f Fault) landsLate() bool { return f.Do == LandLate || f.Do == Crash && f.By != nil }

func (f Fault) validateSettings() error {
	switch {
	case (f.Do == Delay || f.Do == LandLate || f.Do == Lag) && f.By == nil:
		return keyErrorf("by", "do: %s needs a duration, as in by: 2s", f.Do)
	case f.Do != Delay && f.Do != Lag && f.By != nil && !f.landsLate():
		return keyErrorf("by", "goes only with do: delay, lag, land-late or crash")
	case f.By != nil && f.By.Duration <= 0:
		return keyErrorf("by", "must be more than 0s, not %s", f.By.Duration)
	}
	return validateError(f.Do, f.Code, f.RetryAfter)
}

func (f Fault) validateLimits() error {
	switch {
	case f.Skip < 0:
		return keyErrorf("skip", "must be 0 or more, not %d", f.Skip)
	case f.Times != nil && *f.Times < 1:
		return keyErrorf("times", "must be 1 or more, not %d; leave it out for no limit", *f.Times)
	case f.For != nil && f.For.Duration <= 0:
		return keyErrorf("for", "must be more than 0s, not %s; leave it out for no limit", f.For.Duration)
	case f.Probability != nil && !(*f.Probability > 0 && *f.Probability <= 1):
		return keyErrorf("probability", "must be more than 0 and at most 1, not %v", *f.Probability)
	}
	return nil
}

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Effect is what a fault does to what it takes.
type Effect string

// The effects. A call is an API request, or a call to an admission or conversion webhook.
const (
	// Refuse drops a call before it reaches the server.
	Refuse Effect = "refuse"
	// Timeout gives no answer until the caller gives up.
	Timeout Effect = "timeout"
	// Delay adds latency to a call, or to each event of a watch.
	Delay Effect = "delay"
	// Error answers a call with a failure, in the server's place.
	Error Effect = "error"
	// Conflict lets a rival change the object just before an update or a patch.
	Conflict Effect = "conflict"
	// LoseResponse lets a call take effect, and breaks the connection.
	LoseResponse Effect = "lose-response"
	// HoldRequest parks a call on its way to the server, until the fault is healed.
	HoldRequest Effect = "hold-request"
	// HoldResponse parks the server's answer until the fault is healed.
	HoldResponse Effect = "hold-response"
	// Crash lets a request take effect, and kills the caller before it gets the answer.
	Crash Effect = "crash"
	// Freeze queues the events of a watch until the fault is healed.
	Freeze Effect = "freeze"
	// Close ends a watch.
	Close Effect = "close"
	// Expire ends a watch with 410 Gone, which forces a relist.
	Expire Effect = "expire"
)

// Effects lists every effect.
func Effects() []Effect {
	return append(effectsOn(onRequest), Freeze, Close, Expire)
}

func effectsOn(on target) []Effect {
	switch on {
	case onWatch:
		return []Effect{Delay, Freeze, Close, Expire}
	case onRequest:
		return append(effectsOn(onWebhook), Conflict, Crash)
	default:
		return []Effect{Refuse, Timeout, Delay, Error, LoseResponse, HoldRequest, HoldResponse}
	}
}

// Validate reports an unknown effect.
func (e Effect) Validate() error {
	if all := Effects(); !slices.Contains(all, e) {
		return keyErrorf("do", "unknown effect %q%s; use %s", e, suggest(e, all), list(all))
	}
	return nil
}

func (e Effect) holds() bool { return e == HoldRequest || e == HoldResponse }

func canConflict(verb string) bool { return verb == "update" || verb == "patch" }

func validateError(do Effect, code int, retryAfter *metav1.Duration) error {
	switch {
	case do != Error && code != 0:
		return keyErrorf("code", "goes only with do: error")
	case do != Error && retryAfter != nil:
		return keyErrorf("retryAfter", "goes only with do: error")
	case do != Error:
		return nil
	case code == 0:
		return keyErrorf("code", "do: error needs an HTTP status, as in code: 500")
	case code < 400 || code > 599:
		return keyErrorf("code", "must be an HTTP failure from 400 to 599, not %d", code)
	case retryAfter == nil:
		return nil
	case retryAfter.Duration < 0 || retryAfter.Duration > time.Hour || retryAfter.Duration%time.Second != 0:
		return keyErrorf("retryAfter", "must be whole seconds from 0s to 1h, not %s", retryAfter.Duration)
	case code != http.StatusTooManyRequests && code < 500:
		return keyErrorf("retryAfter", "clients heed it only with 429 and 5xx, not with %d", code)
	}
	return nil
}

func list[S ~string](words []S) string {
	text := make([]string, len(words))
	for i, word := range words {
		text[i] = string(word)
	}
	last := len(text) - 1
	return strings.Join(text[:last], ", ") + " or " + text[last]
}

// suggest offers the word that was probably meant, as text to append to a message.
func suggest[S ~string](got S, words []S) string {
	best, bestLikeness := S(""), 50
	for _, word := range words {
		if l := likeness(strings.ToLower(string(got)), string(word)); l > bestLikeness {
			best, bestLikeness = word, l
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// likeness is the percentage of the longer text that the two share at their starts and ends. It is cheap
// enough to run on every call that a fault misses, and ranks one slip of the keyboard high.
func likeness(a, b string) int {
	shorter, longer := min(len(a), len(b)), max(len(a), len(b), 1)
	head, tail := 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return 100 * (head + tail) / longer
}

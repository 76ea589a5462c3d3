package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/spelling"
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
	// Crash lets a request take effect, and kills the caller before it gets the answer. With [Fault.By], the
	// request takes effect that long after the caller has died.
	Crash Effect = "crash"
	// LandLate breaks the connection of a write, which takes effect a while later all the same.
	LandLate Effect = "land-late"
	// Lag lets a write take effect, and keeps the caller's watches of that resource behind for a while.
	Lag Effect = "lag"
	// Freeze queues the events of a watch until the fault is healed.
	Freeze Effect = "freeze"
	// Close ends a watch.
	Close Effect = "close"
	// Expire ends a watch with 410 Gone, which forces a relist.
	Expire Effect = "expire"
	// Miss silences a watch, and expires it when the fault is healed. The watcher never sees the states in between.
	Miss Effect = "miss"
	// Stale answers an informer that starts as an API server would whose cache has stood still since the fault began.
	Stale Effect = "stale"
)

// Effects lists every effect.
func Effects() []Effect {
	return append(effectsOn(onRequest), Freeze, Close, Expire, Miss, Stale)
}

func effectsOn(on target) []Effect {
	switch on {
	case onWatch:
		return []Effect{Delay, Freeze, Close, Expire, Miss, Stale}
	case onRequest:
		return append(effectsOn(onWebhook), Conflict, Crash, LandLate, Lag)
	default:
		return []Effect{Refuse, Timeout, Delay, Error, LoseResponse, HoldRequest, HoldResponse}
	}
}

// Validate reports an unknown effect.
func (e Effect) Validate() error {
	if all := names(Effects()); !slices.Contains(all, string(e)) {
		return keyErrorf("do", "unknown effect %q%s; use %s", e, suggest(string(e), all), list(all))
	}
	return nil
}

func (e Effect) holds() bool { return e == HoldRequest || e == HoldResponse }

// freezes says that a watcher gets nothing until the fault is healed.
func (e Effect) freezes() bool { return e == Freeze || e == Miss }

func isWrite(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" }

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

func names(effects []Effect) []string {
	words := make([]string, len(effects))
	for i, effect := range effects {
		words[i] = string(effect)
	}
	return words
}

func list(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// suggest offers the word that was probably meant, as text to append to a message.
func suggest(got string, words []string) string {
	if nearest := spelling.Nearest(got, words); nearest != "" {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

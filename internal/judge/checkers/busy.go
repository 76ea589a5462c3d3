package checkers

import "fmt"

var noBusyProcess = checker{name: "no-busy-process", rule: "a settled controller rests", atRest: true, check: findBusyProcess}

// Restless is less than [Calm], since a loop begins a little after the last thing that a run has done.
const Restless = Calm / 2

// Busy is a controller that its own timers gave no rest in the last [Restless] of a run.
type Busy struct {
	Process          string `json:"process"`
	WakeupsPerSecond int    `json:"wakeupsPerSecond"`
}

func findBusyProcess(h *record) string {
	if header := h.events[0].Header; header != nil && header.Clock == "real" {
		h.doubt = "only virtual time shows when a process wakes"
	}
	if len(h.Busy) == 0 {
		return ""
	}
	return fmt.Sprintf("%s wakes %d times a second, and has not rested in the last %s", h.Busy[0].Process, h.Busy[0].WakeupsPerSecond, Restless)
}

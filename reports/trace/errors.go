package trace

import (
	"slices"
	"time"
)

// LoggedError is one that a controller has logged several times.
type LoggedError struct {
	Process string `json:"process"`
	Message string `json:"message"`
	Count   int    `json:"count"`
	// First and Last are as an event's At. LongestGap is between two of the times.
	First      time.Duration `json:"first"`
	Last       time.Duration `json:"last"`
	LongestGap time.Duration `json:"longestGap"`
}

// Persists says that the error has gone on for a while, and that nothing in a run shows it to be over: a retry
// with twice the back-off would not have come yet, and its process has changed nothing since.
func (e LoggedError) Persists(events []Event) bool {
	const shortest, rounding = 10 * time.Second, 2 * time.Second
	if e.Last-e.First < shortest || events[len(events)-1].At-e.Last > 2*e.LongestGap+rounding {
		return false
	}
	// With frequent retries the silence soon tells, and a write in between may be about something else.
	if e.LongestGap < shortest/2 {
		return true
	}
	authors := Authors(events)
	return !slices.ContainsFunc(events, func(event Event) bool {
		if event.Object == nil || event.At <= e.Last+rounding || event.Object.Kind == "Lease" || event.Object.Kind == "Event" {
			return false
		}
		author := authors[event.Object.ResourceVersion]
		return author != nil && author.From == e.Process
	})
}

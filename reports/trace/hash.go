package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// hashBytes keeps the hash short enough to compare by eye. It guards against accidents, not forgery.
const hashBytes = 8

// Hash identifies all that happened in a run. It starts from the header's BootHash, and covers every
// other event, with its time. The rest of the header is left out, so that renaming a scenario, or
// rebuilding a program that then behaves the same, changes nothing.
func Hash(events []Event) string {
	sum := sha256.New()
	lines := json.NewEncoder(sum)
	for _, event := range events {
		if event.Header != nil {
			fmt.Fprintln(sum, event.Header.BootHash)
		} else if err := lines.Encode(event.WithoutSource()); err != nil {
			// Only an event made by hand, with content that is not JSON, gets here.
			fmt.Fprintln(sum, event.Seq, err)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:hashBytes])
}

// WithoutSource leaves out the files and lines that the event names, which move when code is edited and behaves the
// same. A spec's message goes too, since it may print addresses and paths of the machine.
func (e Event) WithoutSource() Event {
	if e.Request != nil && e.Request.Site != "" {
		request := *e.Request
		request.Site = ""
		e.Request = &request
	}
	if e.Spec != nil {
		e.Spec = &Spec{Number: e.Spec.Number, Name: e.Spec.Name, State: e.Spec.State, Flaky: e.Spec.Flaky}
	}
	return e
}

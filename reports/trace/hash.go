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
		} else if err := lines.Encode(event); err != nil {
			// Only an event made by hand, with content that is not JSON, gets here.
			fmt.Fprintln(sum, event.Seq, err)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:hashBytes])
}

package checkers

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/logs"
)

// A panic that ends a process fails every run. This finds those that a library recovers from, in any process.
var noPanic = checker{name: "no-panic", rule: "nothing panics", check: findPanic}

func findPanic(h *history) string {
	for _, found := range logs.Panics(h.logs) {
		line, _, _ := strings.Cut(found.Stack, "\n")
		return fmt.Sprintf("%s logged: %.200s", found.Process, line)
	}
	return ""
}

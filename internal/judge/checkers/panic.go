package checkers

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
)

// A panic that ends a process fails every run. This finds those that a library recovers from.
var noPanic = checker{name: "no-panic", rule: "nothing panics", check: findPanic}

// What apimachinery and controller-runtime log, and what net/http does.
var panicMarks = []string{"Observed a panic", "panic serving"}

func findPanic(h *history) string {
	if h.logs == nil {
		return ""
	}
	files, _ := fs.Glob(h.logs, "*.log") // the pattern is sound
	for _, file := range files {
		log, err := fs.ReadFile(h.logs, file)
		if err != nil {
			continue
		}
		for _, mark := range panicMarks {
			if at := bytes.Index(log, []byte(mark)); at >= 0 {
				line, _, _ := bytes.Cut(log[at:], []byte("\n"))
				return fmt.Sprintf("%s logged: %.200s", strings.TrimSuffix(file, ".log"), line)
			}
		}
	}
	return ""
}

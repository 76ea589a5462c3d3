package checkers

// A panic that ends a process fails every run. This finds those that a library recovers from, in any process.
var noPanic = checker{name: "no-panic", rule: "nothing panics", check: findPanic}

func findPanic(h *history) string {
	if len(h.panics) == 0 {
		return ""
	}
	return h.panics[0].Process + " logged: " + h.panics[0].Line
}

package checkers

// A panic that ends a process fails every run. This finds those that a library recovers from, in any process.
var noPanic = checker{name: "no-panic", rule: "nothing panics", check: findPanic}

func findPanic(h *record) string {
	if len(h.Panics) == 0 {
		return ""
	}
	return h.Panics[0].Process + " logged: " + h.Panics[0].Line
}

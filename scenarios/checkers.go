package scenarios

// CheckerNames returns what a scenario's checkers may list.
func CheckerNames() []string {
	return []string{
		"no-panic", "job-accounting", "kueue-quota", "kueue-usage", "no-orphan", "no-resurrection", "no-stuck-finalizer", "no-hot-loop",
		"no-busy-process", "no-change-on-restart", "no-repeated-error",
	}
}

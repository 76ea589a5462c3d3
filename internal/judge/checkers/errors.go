package checkers

import "fmt"

// NoRepeatedError is the checker that reads the controllers' logs.
const NoRepeatedError = "no-repeated-error"

var noRepeatedError = checker{name: NoRepeatedError, rule: "a settled controller does not keep logging an error", atRest: true, check: findRepeatedError}

func findRepeatedError(h *record) string {
	if len(h.Errors) == 0 {
		return ""
	}
	return fmt.Sprintf("%s has logged %d times: %s", h.Errors[0].Process, h.Errors[0].Count, h.Errors[0].Message)
}

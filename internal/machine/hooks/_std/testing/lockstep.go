package testing

import (
	"internal/guest"
	"runtime"
	"strings"
)

// simTellFailure is called by Fail. The message is the last that the test has logged.
func (c *common) simTellFailure() {
	const ownFrames = 2 // this function and Fail
	var place string
	for skip := ownFrames; place == ""; skip++ {
		pc, _, _, found := runtime.Caller(skip)
		if !found {
			break
		}
		switch name := runtime.FuncForPC(pc).Name(); {
		case name == "testing.(*common).Fail":
			return // a subtest has failed, and has told
		case !strings.HasPrefix(name, "testing.") && !strings.HasPrefix(name, "runtime."):
			place = strings.TrimSuffix(c.callSite(skip+1), ": ")
		}
	}
	guest.Ask(guest.AskNote, string(guest.FailureMark)+c.name+"\t"+place+"\t"+c.simLastLog)
	c.simLastLog = ""
}

package runtime

import (
	"internal/guest"
	"unsafe"
)

var (
	simQuestion guest.Reply
	simAnswered guest.Answer
	// simAnswerText ends in a zero byte, so that the kernel can take it as a path.
	simAnswerText [guest.MaxAnswer + 1]byte
)

// simAsk puts a question to the conductor. What it returns lasts until the next one. It runs on the
// scheduler's stack, because the caller's must not move during a system call.
//
//go:linkname simAsk syscall.simAsk
//go:nosplit
func simAsk(question guest.Question, call *[7]uint64, text string) (*guest.Answer, string) {
	simQuestion.Question, simQuestion.Call = question, *call
	systemstack(func() {
		simQuestion.Now, simQuestion.PayloadSize = faketime, uint32(len(text))
		simWrite(simQuestion.Bytes())
		simWrite(unsafe.Slice((*byte)(noescape(unsafe.Pointer(unsafe.StringData(text)))), len(text)))
		simRead(simAnswered.Bytes())
		simRead(simAnswerText[:simAnswered.TextSize])
		simAnswerText[simAnswered.TextSize] = 0
		if simAnswered.Hurry {
			simCommand.Horizon = 0
		}
	})
	return &simAnswered, *(*string)(unsafe.Pointer(&stringStruct{unsafe.Pointer(&simAnswerText), int(simAnswered.TextSize)}))
}

func simAskText(question guest.Question, text string) int64 {
	answer, _ := simAsk(question, &[7]uint64{}, text)
	return answer.Result
}

// simParents wait for a child to end.
var simParents []*g

//go:linkname simAwaitChild syscall.simAwaitChild
func simAwaitChild() {
	simParents = append(simParents, getg())
	gopark(nil, nil, waitReasonIOWait, traceBlockGeneric, 1)
}

func simWakeParents() {
	for _, gp := range simParents {
		goready(gp, 0)
	}
	simParents = nil
}

var simSources map[string]string

// simSource undoes -trimpath, for the tests that find their files by runtime.Caller.
func simSource(file string) string {
	if gp := getg(); !simSettings.FullPaths || gp != gp.m.curg || gp.m.locks > 0 {
		return file
	}
	full, known := simSources[file]
	if !known {
		_, text := simAsk(guest.AskSource, &[7]uint64{}, file)
		full = string(append([]byte(nil), text...))
		if simSources == nil {
			simSources = map[string]string{}
		}
		simSources[file] = full
	}
	return full
}

package http

import (
	"internal/guest"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// simWantsStack spares other servers the header: a test may compare what its own server or mock gets.
func simWantsStack(req *Request) bool {
	if guest.StackRule == "" || req.URL.Scheme != "https" {
		return false
	}
	return !guest.Virtual || guest.Ask(guest.AskStackWanted, req.URL.Host) == 1
}

// simStacks has the header of each stack that has made a request, by its program counters.
var simStacks sync.Map

// simAddStack takes a shallow copy of the caller's request.
func simAddStack(req *Request) {
	var room [256]uintptr
	pcs := room[:runtime.Callers(2, room[:])]
	key := string(unsafe.Slice((*byte)(unsafe.Pointer(&room)), uintptr(len(pcs))*unsafe.Sizeof(room[0])))
	frames, known := simStacks.Load(key)
	if !known {
		frames, _ = simStacks.LoadOrStore(key, simDescribe(pcs))
	}
	req.Header = cloneOrMakeHeader(req.Header)
	req.Header[guest.StackHeader] = frames.([]string)
}

func simDescribe(pcs []uintptr) []string {
	const mostFrames = 16
	rule := strings.Fields(guest.StackRule)
	module, plumbing := rule[0], rule[1:]
	var own, others []string
	var root string
	for _, pc := range pcs {
		// Unlike runtime.CallersFrames, this gives the file as -trimpath left it.
		f := runtime.FuncForPC(pc - 1)
		if f == nil || strings.HasPrefix(f.Name(), "runtime.") {
			continue
		}
		file, line := f.FileLine(pc - 1)
		root = f.Name() + "\t" + file + "\t" + strconv.Itoa(line)
		switch {
		case strings.HasPrefix(file, module+"/") || strings.HasPrefix(file, module+"@"):
			own = append(own, root)
		case !slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(root, prefix) }):
			others = append(others, root)
		}
	}
	if len(own) == 0 {
		own = others[:min(len(others), 1)]
	}
	return slices.Clip(append(own[:min(len(own), mostFrames)], root))
}

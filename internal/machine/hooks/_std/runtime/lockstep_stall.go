package runtime

import (
	"internal/goarch"
	"internal/guest"
	"unsafe"
)

// A stall keeps one goroutine waiting while all else goes on, as a loaded machine does. A site is a place
// for one: where the goroutine was created, and its stack. The conductor decides, site by site.

type simStalled struct {
	gp    *g
	until int64
}

var (
	// simHeld is the goroutines that are runnable and stalled, the first to be released first.
	simHeld []simStalled
	// simSites has how many more visits of each site pass without a question.
	simSites   map[uint64]uint64
	simSiteEra uint32
)

// simWatchSites follows the settings.
func simWatchSites() {
	if simSiteEra == simSettings.StallEra {
		return
	}
	simSiteEra, simSites, guest.AtLock = simSettings.StallEra, map[uint64]uint64{}, nil
	if simSettings.LockDepth != 0 {
		guest.AtLock = simAtLock
	}
}

// simHold reports whether it has stalled a goroutine that was about to run.
func simHold(gp *g) bool {
	hold := simVisit(gp, simSite(gp, gp.sched.pc, gp.sched.bp, simSettings.PickDepth), 0)
	if hold == 0 {
		return false
	}
	stalled := simStalled{gp, faketime + hold}
	simHeld = append(simHeld, stalled)
	for i := len(simHeld) - 1; i > 0 && simHeld[i-1].until > stalled.until; i-- {
		simHeld[i], simHeld[i-1] = simHeld[i-1], stalled
	}
	return true
}

func simAtLock() {
	if gp := getg(); gp == gp.m.curg && gp.bubble == nil && simCollector == nil && canPreemptM(gp.m) {
		timeSleep(simVisit(gp, simSite(gp, 0, getfp(), simSettings.LockDepth), 1))
	}
}

// simSite hashes a stack by its frame pointers.
//
//go:nosplit
func simSite(gp *g, pc, frame uintptr, depth uint32) uint64 {
	const prime = 0x9e3779b97f4a7c15
	site := (uint64(gp.gopc)*prime ^ uint64(pc)) * prime
	for ; depth > 0 && gp.stack.lo <= frame && frame+goarch.PtrSize < gp.stack.hi; depth-- {
		site = (site>>29 ^ site ^ *(*uint64)(unsafe.Pointer(frame + goarch.PtrSize))) * prime
		frame = *(*uintptr)(unsafe.Pointer(frame))
	}
	return site
}

// simVisit returns how long to hold the goroutine.
func simVisit(gp *g, site, atLock uint64) int64 {
	if passes := simSites[site]; passes > 0 {
		simSites[site] = passes - 1
		return 0
	}
	answer, _ := simAsk(guest.AskStall, &[7]uint64{site, atLock}, "")
	if answer.Result == guest.Describe {
		answer, _ = simAsk(guest.AskStall, &[7]uint64{site, atLock}, simDescribe(gp))
	}
	hold := answer.Result
	simSites[site] = answer.Value
	return hold
}

func simDescribe(gp *g) string {
	pcs := make([]uintptr, 100)
	pcs[0] = gp.gopc
	if gp == getg() {
		pcs = pcs[:1+callers(1, pcs[1:])]
	} else {
		pcs = pcs[:1+gcallers(gp, 0, pcs[1:])]
	}
	var text []byte
	for _, pc := range pcs {
		if f := FuncForPC(pc - 1); f != nil {
			file, line := f.FileLine(pc - 1)
			var digits [20]byte
			text = append(append(text, f.Name()+"\t"+file+"\t"...), itoa(digits[:], uint64(line))...)
		}
		text = append(text, '\n')
	}
	return string(text)
}

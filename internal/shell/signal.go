package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// signal has Linux's numbers on every system.
type signal uint8

const (
	sigExit  signal = 0 // the EXIT trap; for kill, a mere probe
	sigKill  signal = 9
	sigPipe  signal = 13
	sigAlarm signal = 14
	sigTerm  signal = 15
	sigStop  signal = 19
)

var signalNames = strings.Fields(`EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM
	STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH`)

func parseSignal(text string) (signal, bool) {
	n, err := strconv.Atoi(text)
	if err != nil {
		n = slices.Index(signalNames, strings.TrimPrefix(strings.ToUpper(text), "SIG"))
	}
	return signal(n), n >= 0 && n < len(signalNames)
}

func (s signal) Error() string  { return "signal " + strconv.Itoa(int(s)) }
func (s signal) status() status { return 128 + status(s) }

// deadly reports whether the signal ends a process that has no trap for it.
func (s signal) deadly() bool { return s <= sigTerm }

func (t *task) signal(sig signal) {
	defer t.lock()()
	handler, trapped := t.traps[sig]
	switch {
	case sig == sigExit:
	case trapped && sig != sigKill:
		if handler != "" && !slices.Contains(t.caught, sig) {
			t.caught = append(t.caught, sig)
			t.nudge()
		}
	case t.pid != 1 && sig.deadly():
		t.cancel(sig)
	}
}

func (t *task) setTrap(sig signal, handler string) {
	defer t.lock()()
	if handler == "-" {
		delete(t.traps, sig)
		return
	}
	if t.traps == nil {
		t.traps = map[signal]string{}
	}
	t.traps[sig] = handler
}

func (t *task) trap(sig signal) string {
	defer t.lock()()
	return t.traps[sig]
}

func (t *task) hasHandlers() bool {
	defer t.lock()()
	return slices.ContainsFunc(slices.Collect(maps.Values(t.traps)), func(handler string) bool { return handler != "" })
}

// inheritIgnored leaves t with the traps that survive a fork or an exec.
func (t *task) inheritIgnored(from *task) {
	defer t.lock()()
	t.command = from.command
	t.traps, t.caught = maps.Clone(from.traps), nil
	maps.DeleteFunc(t.traps, func(_ signal, handler string) bool { return handler != "" })
}

// nextCaught returns the first signal whose handler is due, and takes it off the list if asked.
func (t *task) nextCaught(take bool) (signal, bool) {
	defer t.lock()()
	if len(t.caught) == 0 {
		return 0, false
	}
	sig := t.caught[0]
	if take {
		t.caught = t.caught[1:]
	}
	return sig, true
}

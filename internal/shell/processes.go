package shell

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// takeSignal splits off a leading "-9", "-TERM" or "-s TERM".
func takeSignal(args []string) (sig signal, rest []string, err error) {
	name := "TERM"
	if len(args) > 1 && args[0] == "-s" {
		name, args = args[1], args[2:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if _, isSignal := parseSignal(args[0][1:]); isSignal {
			name, args = args[0][1:], args[1:]
		}
	}
	sig, isSignal := parseSignal(name)
	if !isSignal || sig == sigStop {
		return 0, nil, NotModelled("the signal " + name)
	}
	return sig, args, nil
}

// seesAll reports whether every process of the real container would be known here.
func (c *call) seesAll() bool {
	return c.container().MayRunMore == nil || !c.container().MayRunMore()
}

const errUnseen = NotModelled("the processes of the real container")

func (c *call) send(sig signal, target *task) {
	target.signal(sig)
	if sig != sigExit && target.process != c.task.process {
		target.process.pace.forgive()
	}
}

func kill(c *call) error {
	sig, args, err := takeSignal(c.args[1:])
	switch {
	case err != nil:
		return err
	case len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return arg == "0" || strings.HasPrefix(arg, "-") }):
		return errNotModelled
	}
	for _, arg := range args {
		pid, _ := strconv.Atoi(arg)
		unlock := c.task.lock()
		target := c.container().Namespace.tasks[pid]
		unlock()
		switch {
		case target != nil:
			c.send(sig, target)
		case !c.seesAll():
			return errUnseen
		default:
			c.complain(fmt.Errorf("%s: no such process", arg))
		}
	}
	return nil
}

// processes returns the others that pgrep or one of its kin looks for, in the order of their IDs.
func (c *call) processes(o options) ([]*task, error) {
	if len(o.operands) != 1 {
		return nil, errNotModelled
	}
	if !c.seesAll() {
		return nil, errUnseen
	}
	byPattern := c.name() == "pgrep" || c.name() == "pkill"
	source := o.operands[0]
	if !byPattern {
		source = regexp.QuoteMeta(source)
	}
	if !byPattern || o.has("x") {
		source = "^(" + source + ")$"
	}
	wanted, err := compileExpression(source, extendedSyntax)
	if err != nil {
		return nil, err
	}
	defer c.task.lock()()
	tasks := c.container().Namespace.tasks
	var found []*task
	for _, pid := range slices.Sorted(maps.Keys(tasks)) {
		t := tasks[pid]
		if t == c.task || len(t.command) == 0 {
			continue
		}
		name := path.Base(t.command[0])
		if byPattern && o.has("f") {
			name = strings.Join(t.command, " ")
		}
		if wanted.MatchString(name) {
			found = append(found, t)
		}
	}
	if len(found) == 0 {
		return nil, status(1)
	}
	return found, nil
}

// pgrep is also pidof.
func pgrep(c *call, o options) error {
	found, err := c.processes(o)
	var pids []string
	for _, t := range found {
		pids = append(pids, strconv.Itoa(t.pid))
	}
	if err != nil {
		return err
	}
	if c.name() == "pidof" {
		slices.Reverse(pids)
		return c.printLines(strings.Join(pids, " "))
	}
	return c.printLines(pids...)
}

// withSignal is withFlags for a program that takes a signal first.
func withSignal(spec string, run func(*call, options, signal) error) program {
	return func(c *call) error {
		sig, rest, err := takeSignal(c.args[1:])
		if err != nil {
			return err
		}
		without := *c
		without.args = append([]string{c.args[0]}, rest...)
		o, err := without.parse(spec)
		if err != nil {
			return err
		}
		return run(c, o, sig)
	}
}

// pkill is also killall.
func pkill(c *call, o options, sig signal) error {
	found, err := c.processes(o)
	for _, t := range found {
		c.send(sig, t)
	}
	return err
}

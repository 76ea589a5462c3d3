package shell

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// NotModelled is an error that names something which only the real container could tell.
type NotModelled string

func (n NotModelled) Error() string { return string(n) }

// errNotModelled is about a program's arguments as a whole.
const errNotModelled = NotModelled("")

// Unknown is where a Process could be followed no further. Nothing of it has run since.
type Unknown struct {
	// What completes "Lockstep does not know".
	What string
	// Command, unless nil, is what [Container.Answer] had no answer for.
	Command []string
	// InScript is false if the Process itself is the unknown program.
	InScript bool
	Rest     Rest
}

// Rest is what a script had left to do.
type Rest uint8

// The kinds of Rest.
const (
	NothingLeft Rest = iota
	SomethingLeft
	// FailureLeft says that it ends with a failure on every path.
	FailureLeft
)

// unknown leaves a call to a scripted answer or to the rule for clients, or else gives up.
func (c *call) unknown(what NotModelled) status {
	if c.task.ctx.Err() != nil {
		return statusNotFound
	}
	if answer := c.task.process.container.Answer; answer != nil {
		if exit, answered := answer(c.task.ctx, slices.Clone(c.args), c.stdout()); answered {
			return status(exit)
		}
	}
	if exit, isClient := c.asClient(); isClient {
		return exit
	}
	if what == errNotModelled {
		what = c.unknownArguments()
	}
	c.halt(Unknown{What: string(what), Command: slices.Clone(c.args)})
	return statusNotFound
}

func (c *call) unknownArguments() NotModelled { return NotModelled("these arguments of " + c.name()) }

func (c *call) assume(guess string) {
	if assume := c.container().Assume; assume != nil && c.task.ctx.Err() == nil {
		assume(guess)
	}
}

// outputIsRead reports whether the script can look at what the call prints.
func (c *call) outputIsRead() bool { return isRead(c.streams[1]) }

func isRead(s stream) bool {
	_, isLog := s.(output)
	return !isLog && s != nullDevice
}

// printsRoughly lets output that may be inexact go to the log, but no further.
func (c *call) printsRoughly(unknown string) error {
	if c.outputIsRead() {
		return NotModelled(unknown)
	}
	if c.streams[1] != nullDevice {
		c.assume("its output may differ, since Lockstep does not know " + unknown)
	}
	return nil
}

func (c *call) giveUp(what string) { c.halt(Unknown{What: what}) }

func (c *call) halt(unknown Unknown) {
	unknown.InScript = c.shell != nil
	if c.shell != nil {
		unknown.Rest = c.rest.foresee(c.shell.functions)
	}
	p := c.task.process
	defer c.task.lock()()
	if c.task.ctx.Err() == nil {
		p.unknown = &unknown
		p.Kill()
	}
}

// continuation is what follows the current command. It is never changed, and nil if nothing does.
type continuation struct {
	statements []*syntax.Stmt
	likelihood likelihood
	outer      *continuation
}

type likelihood uint8

const (
	possible likelihood = iota
	certain
	// elsewhere marks the edge of a child process, whose exit is only a status to the script.
	elsewhere
)

func (c *continuation) after(statements []*syntax.Stmt, how likelihood) *continuation {
	if len(statements) == 0 {
		return c
	}
	return &continuation{statements, how, c}
}

// withinProcess is for a child whose status is the script's own, if nothing follows it.
func (c *continuation) withinProcess() *continuation {
	if c == nil {
		return nil
	}
	return c.besideProcess()
}

// beyondProcess is what remains after exec.
func (c *continuation) beyondProcess() *continuation {
	for c != nil && c.likelihood != elsewhere {
		c = c.outer
	}
	return c
}

// besideProcess is for a child whose output or end the script waits for.
func (c *continuation) besideProcess() *continuation {
	return &continuation{likelihood: elsewhere, outer: c}
}

func (c *continuation) foresee(functions map[string]*syntax.Stmt) Rest {
	if c == nil {
		return NothingLeft
	}
	for frame := c; frame != nil; frame = frame.outer {
		if frame.likelihood == elsewhere {
			c = frame.outer
		}
	}
	f := foresight{functions: functions}
	for ; c != nil; c = c.outer {
		switch outcome := f.ofList(c.statements); {
		case outcome == maySucceed:
			return SomethingLeft
		case c.likelihood == certain && (outcome == exitsBadly || outcome == failsAndGoesOn && c.outer == nil):
			return FailureLeft
		}
	}
	return SomethingLeft
}

// outcome is what can be said of commands without running them.
type outcome uint8

const (
	goesOn         outcome = iota // or exits with a failure
	failsAndGoesOn                // as false does
	exitsBadly
	maySucceed // by an exit with 0, by leaving the commands that follow, or by running for ever
)

type foresight struct {
	functions map[string]*syntax.Stmt
	// visits bounds the search, since functions can call each other.
	visits int
}

func (f *foresight) ofList(list []*syntax.Stmt) (last outcome) {
	for _, stmt := range list {
		last = f.of(stmt)
		if last == exitsBadly || last == maySucceed {
			break
		}
	}
	return last
}

func (f *foresight) of(stmt *syntax.Stmt) outcome {
	const mostVisits = 10000
	f.visits++
	if f.visits > mostVisits {
		return maySucceed
	}
	if stmt.Background {
		return goesOn
	}
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		if found := f.ofCall(command); found != failsAndGoesOn || !stmt.Negated {
			return found
		}
	case *syntax.Block:
		return f.ofList(command.Stmts)
	case *syntax.BinaryCmd:
		return f.ofOptional([]*syntax.Stmt{command.X}, []*syntax.Stmt{command.Y})
	case *syntax.IfClause:
		return f.ofBranches(command)
	case *syntax.CaseClause:
		var lists [][]*syntax.Stmt
		for _, item := range command.Items {
			lists = append(lists, item.Stmts)
		}
		return f.ofOptional(lists...)
	case *syntax.ForClause:
		return f.ofOptional(command.Do)
	case *syntax.WhileClause:
		if condition := sourceOf(command.Cond[0].Cmd); condition == "true" || condition == ":" {
			return maySucceed
		}
		return f.ofOptional(command.Cond, command.Do)
	}
	return goesOn
}

func (f *foresight) ofOptional(lists ...[]*syntax.Stmt) outcome {
	if slices.ContainsFunc(lists, func(list []*syntax.Stmt) bool { return f.ofList(list) == maySucceed }) {
		return maySucceed
	}
	return goesOn
}

func (f *foresight) ofBranches(clause *syntax.IfClause) outcome {
	if clause == nil {
		return goesOn
	}
	then := f.ofList(clause.Then)
	if len(clause.Cond) == 0 {
		return then
	}
	otherwise := f.ofBranches(clause.Else)
	switch {
	case f.ofList(clause.Cond) == maySucceed || then == maySucceed || otherwise == maySucceed:
		return maySucceed
	case then == otherwise:
		return then
	}
	return goesOn
}

func (f *foresight) ofCall(command *syntax.CallExpr) outcome {
	if len(command.Args) == 0 {
		return goesOn
	}
	name := command.Args[0].Lit()
	if body := f.functions[name]; body != nil {
		return f.of(body)
	}
	switch name {
	case "false":
		return failsAndGoesOn
	case "exit":
		if code, _ := strconv.Atoi(command.Args[len(command.Args)-1].Lit()); status(code) != 0 {
			return exitsBadly
		}
		return maySucceed
	case "", "exec", "return", "break", "continue", "eval", ".", "source":
		return maySucceed
	}
	return goesOn
}

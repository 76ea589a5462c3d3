package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// safeBuiltins are the interpreter's own that reach files only through handlers, and parse no source.
var safeBuiltins = []string{":", "true", "false", "set", "shift", "break", "continue", "cd", "pushd", "popd", "dirs", "getopts", "shopt", "hash"}

// builtin returns what frame.execute does.
type builtin func(frame, *call) error

var builtins map[string]builtin

func init() {
	builtins = map[string]builtin{
		"exit": exitBuiltin, "return": returnBuiltin, "exec": execBuiltin, "unset": unsetBuiltin,
		"eval": evalBuiltin, "source": sourceBuiltin, ".": sourceBuiltin,
		"command": commandBuiltin, "builtin": commandBuiltin, "wait": waitBuiltin,
		"trap": concluded(trapBuiltin), "read": concluded(readBuiltin), "jobs": concluded(jobsBuiltin), "type": concluded(typeBuiltin),
		"kill": func(f frame, c *call) error {
			c.args = f.resolveJobs(c.args)
			return c.conclude(kill(c))
		},
		"echo": inShell(echo), "printf": inShell(printf), "test": inShell(test), "[": inShell(test), "pwd": inShell(pwd),
		"umask": inShell(succeed), "ulimit": inShell(succeed),
	}
}

// concluded makes a builtin of something that returns what a program does.
func concluded(run builtin) builtin {
	return func(f frame, c *call) error { return c.conclude(run(f, c)) }
}

// inShell runs a program as part of the shell, which a broken pipe therefore ends.
func inShell(run program) builtin {
	return func(f frame, c *call) error {
		err := run(c)
		if errors.Is(err, sigPipe) {
			f.task.signal(sigPipe)
		}
		return c.conclude(err)
	}
}

func (f frame) leave(how string, exit status) error {
	return f.Builtin(f.handlerCtx, []string{how, strconv.Itoa(int(exit))})
}

func statusOperand(c *call, fallback status) status {
	if len(c.args) == 1 {
		return fallback
	}
	exit, err := strconv.Atoi(c.args[1])
	if err != nil {
		c.complain(fmt.Errorf("illegal number: %s", c.args[1]))
		return statusUsage
	}
	return status(exit)
}

func exitBuiltin(f frame, c *call) error {
	if f.beforeTrap != nil {
		return f.leave("exit", statusOperand(c, *f.beforeTrap))
	}
	return f.leave("exit", statusOperand(c, status(f.LastExitStatus)))
}

func returnBuiltin(f frame, c *call) error {
	if f.functions == 0 && f.forked {
		return exitBuiltin(f, c)
	}
	return f.leave("return", statusOperand(c, status(f.LastExitStatus)))
}

func execBuiltin(f frame, c *call) error {
	if c.args = c.args[1:]; len(c.args) > 0 && c.args[0] == "--" {
		c.args = c.args[1:]
	}
	if len(c.args) == 0 {
		return status(0)
	}
	f.task.inheritIgnored(f.task)
	c.env, c.ownsTask = f.exported(), true
	return f.leave("exit", c.start())
}

var plainElement = regexp.MustCompile(`^[^\[]*$|^\w+\[[\w@*.-]*\]$`)

// unsetBuiltin keeps the interpreter from parsing a subscript, which could hold any syntax.
func unsetBuiltin(f frame, c *call) error {
	if slices.ContainsFunc(c.args, func(arg string) bool { return !plainElement.MatchString(arg) }) {
		return c.unknown()
	}
	return f.Builtin(f.handlerCtx, slices.DeleteFunc(c.args, func(arg string) bool { return arg == "" }))
}

func evalBuiltin(f frame, c *call) error {
	s, err := f.compile(strings.Join(c.args[1:], " "), false)
	if err != nil {
		return c.conclude(err)
	}
	defer f.discard(s)
	return f.nest(nil, func() { f.run(s.body) })
}

// sourceBuiltin runs the file as a function, so that it can return.
func sourceBuiltin(f frame, c *call) error {
	if len(c.args) == 1 {
		return statusUsage
	}
	source, err := c.readFile(c.args[1])
	if err != nil {
		return c.conclude(err)
	}
	s, err := f.compile(source, false)
	if err != nil {
		return c.conclude(err)
	}
	defer f.discard(s)
	params := c.args[2:]
	if len(params) == 0 {
		params = f.runner.Params
	}
	const name = reserved + "source"
	invoke := f.hooks.add(function(s.body))
	defer f.hooks.remove(invoke)
	f.setFunction(name, callOf(hookWord, invoke))
	defer delete(f.runner.Funcs, name)
	f.run(callOf(append([]string{name}, params...)...))
	return nil
}

func (sh *shell) setFunction(name string, body syntax.Command) {
	if sh.runner.Funcs == nil {
		sh.runner.Funcs = map[string]*syntax.Stmt{}
	}
	sh.runner.Funcs[name] = &syntax.Stmt{Cmd: body}
}

func commandBuiltin(f frame, c *call) error {
	o, err := c.parse("+v p")
	switch {
	case err != nil:
		return c.conclude(err)
	case o.has("v"):
		return c.conclude(f.describe(c, o.operands, "%[2]s\n"))
	}
	if tooDeep := f.nest(nil, func() { err = f.command(o.operands, false) }); tooDeep != nil {
		return tooDeep
	}
	return err
}

func typeBuiltin(f frame, c *call) error {
	o, err := c.parse("")
	if err != nil {
		return err
	}
	return f.describe(c, o.operands, "%s is %s\n")
}

func (f frame) describe(c *call, names []string, format string) error {
	c.env = f.exported()
	for _, name := range names {
		meaning, known := name, f.runner.Funcs[name] != nil || builtins[name] != nil || slices.Contains(safeBuiltins, name)
		if !known {
			meaning, known = c.which(name)
		}
		if !known {
			return status(1)
		}
		fmt.Fprintf(c.stdout(), format, name, meaning)
	}
	return nil
}

func trapBuiltin(f frame, c *call) error {
	args := c.args[1:]
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 1 {
		args = []string{"-", args[0]}
	}
	if len(args) == 0 || len(args[0]) > 1 && args[0][0] == '-' {
		return errNotModelled
	}
	var err error
	for _, name := range args[1:] {
		if sig, ok := parseSignal(name); !ok {
			err = errNotModelled
		} else if sig != sigKill && sig != sigStop {
			f.task.setTrap(sig, args[0])
		}
	}
	return err
}

func readBuiltin(f frame, c *call) error {
	o, err := c.parse("r s p=")
	if err != nil || slices.ContainsFunc(o.operands, func(name string) bool { return !syntax.ValidName(name) }) {
		return errNotModelled
	}
	names := o.operands
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	// A byte at a time, since the rest of the input belongs to later commands.
	var line []byte
	next, in, escaped := make([]byte, 1), c.stdin(), false
	for _, err = in.Read(next); err == nil && (next[0] != '\n' || escaped); _, err = in.Read(next) {
		if next[0] == '\n' {
			line = line[:len(line)-1]
		} else if line = append(line, next[0]); len(line) > maxScriptBytes {
			return f.task.outOfMemory()
		}
		escaped = !o.has("r") && !escaped && next[0] == '\\'
	}
	f.memory.unaudited += len(line)
	values := expand.ReadFields(&expand.Config{Env: f.Env}, string(line), len(names), o.has("r"))
	values = append(values, make([]string, len(names))...)
	for i, name := range names {
		f.assign(name, values[i])
	}
	if err != nil {
		return status(1)
	}
	return nil
}

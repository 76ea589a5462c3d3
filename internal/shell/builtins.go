package shell

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

// builtin returns what a program does.
type builtin func(*shell, *call) error

var builtins map[string]builtin

func init() {
	builtins = map[string]builtin{
		"exit": exitBuiltin, "return": returnBuiltin, "break": breakBuiltin, "continue": breakBuiltin, "exec": execBuiltin,
		"eval": evalBuiltin, "source": sourceBuiltin, ".": sourceBuiltin, "command": commandBuiltin, "type": typeBuiltin,
		"set": setBuiltin, "shopt": shoptBuiltin, "unset": unsetBuiltin, "shift": shiftBuiltin, "getopts": getoptsBuiltin,
		"read": readBuiltin, "cd": cdBuiltin, "umask": umaskBuiltin, "printf": printfBuiltin,
		"trap": trapBuiltin, "wait": waitBuiltin, "jobs": jobsBuiltin,
		"kill": func(sh *shell, c *call) error {
			c.args = sh.resolveJobs(c.args)
			return kill(c)
		},
		"echo": func(sh *shell, c *call) error { return echoAs(c, sh.bash) },
	}
	for name, run := range map[string]program{":": succeed, "true": succeed, "false": fail, "test": test, "[": test, "pwd": pwd} {
		builtins[name] = func(_ *shell, c *call) error { return run(c) }
	}
}

// count reads the one operand of exit, shift and their like.
func (sh *shell) count(c *call, usual int) (int, error) {
	if len(c.args) == 1 {
		return usual, nil
	}
	n, err := strconv.ParseUint(c.args[1], 10, 31)
	switch {
	case len(c.args) > 2 || strings.IndexAny(c.args[1], "+- ") == 0 && !sh.bash:
		return 0, errNotModelled
	case c.args[1] == "-1" && (c.args[0] == "exit" || c.args[0] == "return"):
		return 255, nil
	case err != nil:
		return 0, sh.fatal(fmt.Errorf("%s: illegal number: %s", c.args[0], c.args[1]))
	}
	return int(n), nil
}

func exitBuiltin(sh *shell, c *call) error {
	usual := sh.exit
	if sh.beforeTrap != nil {
		usual = *sh.beforeTrap
	}
	code, err := sh.count(c, int(usual))
	if err != nil {
		return err
	}
	return sh.leave(status(code))
}

func returnBuiltin(sh *shell, c *call) error {
	if len(sh.calls) == 0 {
		if sh.bash {
			return c.fail(statusUsage, errors.New("can only return from a function or sourced script"))
		}
		return exitBuiltin(sh, c)
	}
	code, err := sh.count(c, int(sh.exit))
	if err != nil {
		return err
	}
	sh.jump = jump{kind: returning}
	sh.exit = status(code)
	return sh.exit
}

func breakBuiltin(sh *shell, c *call) error {
	loops, err := sh.count(c, 1)
	switch {
	case err != nil:
		return err
	case loops == 0 || loops > sh.loops && sh.inLoop && (sh.forked || len(sh.calls) > 0):
		return NotModelled(c.args[0] + " out of a function or a subshell")
	case sh.loops == 0:
		return nil
	}
	sh.jump = jump{breaking, min(loops, sh.loops)}
	if c.args[0] == "continue" {
		sh.jump.kind = continuing
	}
	sh.exit = 0
	return nil
}

func shiftBuiltin(sh *shell, c *call) error {
	n, err := sh.count(c, 1)
	switch {
	case err != nil:
		return err
	case n > len(sh.params):
		return status(1)
	}
	sh.params, sh.newParams = sh.params[n:], true
	return nil
}

func execBuiltin(sh *shell, c *call) error {
	o, err := c.parse("+")
	if err != nil || len(o.operands) == 0 {
		return err
	}
	sh.task.inheritIgnored(sh.task)
	c.env, c.ownsTask = sh.exported(), true
	if !sh.forked {
		c.rest = c.rest.beyondProcess()
	}
	c.args = o.operands
	return sh.leave(c.start())
}

func evalBuiltin(sh *shell, c *call) error {
	sh.nest(nil, func() { sh.runScript(sh.parse(strings.Join(c.args[1:], " "))) })
	return sh.exit
}

func sourceBuiltin(sh *shell, c *call) error {
	if len(c.args) == 1 || !sh.bash && !strings.Contains(c.args[1], "/") {
		return errNotModelled
	}
	source, err := c.readFile(c.args[1])
	switch {
	case err != nil && !sh.bash && !sh.stopped():
		return sh.fatal(err)
	case err != nil:
		return err
	}
	if len(c.args) > 2 {
		params := sh.params
		sh.params = c.args[2:]
		defer func() { sh.params = params }()
	}
	sh.invoke("source", func() { sh.runScript(sh.parse(source)) })
	return sh.exit
}

func commandBuiltin(sh *shell, c *call) error {
	o, err := c.parse("+v p")
	switch {
	case err != nil || len(o.operands) == 0:
		return err
	case o.has("v"):
		return sh.describe(c, o.operands)
	}
	var exit status
	sh.nest(nil, func() { exit = sh.command(o.operands, false) })
	return exit
}

func typeBuiltin(sh *shell, c *call) error {
	o, err := c.parse("")
	if err != nil {
		return err
	}
	if err := c.printsRoughly("the wording of type"); err != nil {
		return err
	}
	return sh.describe(c, o.operands)
}

func (sh *shell) describe(c *call, names []string) error {
	if len(names) > 1 && !sh.bash {
		return errNotModelled
	}
	c.env = sh.exported()
	for _, name := range names {
		if sh.functions[name] == nil && builtins[name] == nil && !syntax.IsKeyword(name) {
			name = c.which(name)
		}
		c.complain(c.printLines(name))
	}
	return nil
}

func trapBuiltin(sh *shell, c *call) error {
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
	for _, name := range args[1:] {
		sig, isSignal := parseSignal(name)
		switch {
		case name == "ERR" && sh.bash:
			sh.trapsError = args[0] != "-" && args[0] != ""
		case !isSignal:
			return NotModelled("a trap on " + name)
		case sig != sigKill && sig != sigStop:
			sh.task.setTrap(sig, args[0])
		}
	}
	return nil
}

func cdBuiltin(sh *shell, c *call) error {
	name := sh.Get("HOME").String()
	if len(c.args) > 1 {
		name = c.args[1]
	}
	if len(c.args) > 2 || name == "" || name[0] == '-' || sh.Get("CDPATH").IsSet() {
		return errNotModelled
	}
	dir := path.Clean(c.abs(name))
	at, err := c.find(name, true)
	if err == nil && !at.Inode.Mode.IsDir() {
		err = fmt.Errorf("%s: %w", name, syscall.ENOTDIR)
	}
	switch {
	case err != nil && !sh.bash:
		return c.fail(statusUsage, err)
	case err != nil:
		return err
	}
	sh.setText("OLDPWD", sh.dir)
	sh.setText("PWD", dir)
	sh.dir = dir
	return nil
}

func umaskBuiltin(sh *shell, c *call) error {
	if len(c.args) == 1 {
		return c.printLines(fmt.Sprintf("%04o", sh.umask))
	}
	mask, err := strconv.ParseUint(c.args[1], 8, 9)
	if err != nil {
		return errNotModelled
	}
	sh.umask = uint32(mask)
	return nil
}

func printfBuiltin(sh *shell, c *call) error {
	if len(c.args) < 3 || c.args[1] != "-v" {
		return printfAs(c, sh.bash)
	}
	name := c.args[2]
	if !sh.bash || !syntax.ValidName(name) {
		return errNotModelled
	}
	text := &capture{task: sh.task}
	into := *c
	into.args = append([]string{"printf"}, c.args[3:]...)
	into.streams = c.streams.with(streams{1: text})
	exit := into.conclude(printfAs(&into, true))
	sh.setText(name, string(text.bytes()))
	return exit
}

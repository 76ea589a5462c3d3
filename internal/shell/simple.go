package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// specialBuiltins keep the assignments before them in ash, where their errors are fatal.
var specialBuiltins = []string{".", ":", "source", "break", "continue", "eval", "exec", "exit", "return", "set", "shift", "trap", "unset"}

func (sh *shell) simple(command *syntax.CallExpr, redirections []*syntax.Redirect) {
	sh.substituted = nil
	args := sh.fields(command.Args...)
	if sh.stopped() {
		return
	}
	if len(args) == 0 {
		sh.conclude(sh.assignments(command.Assigns, redirections))
		return
	}
	if sh.options["xtrace"] {
		fmt.Fprintln(handle{sh.task, sh.streams[2]}, "+", strings.Join(args, " "))
	}
	special := !sh.bash && slices.Contains(specialBuiltins, args[0])
	restore, opened := sh.redirect(redirections)
	if !slices.Equal(args, []string{"exec"}) || !opened {
		defer restore()
	}
	switch {
	case !opened && special && !sh.stopped():
		sh.leave(1)
		return
	case !opened:
		sh.conclude(1)
		return
	}
	if len(command.Assigns) > 0 && (!special || args[0] == "exec") {
		defer sh.openScope(false)()
	}
	for _, assignment := range command.Assigns {
		expanded := *assignment
		expanded.Value = asIs(sh.text(assignment.Value))
		if !special || args[0] == "exec" {
			sh.shadow(assignment.Name.Value)
		}
		sh.assign(&expanded)
	}
	if sh.stopped() {
		return
	}
	if body := sh.functions[args[0]]; body != nil {
		sh.conclude(sh.callFunction(body, args))
		return
	}
	sh.conclude(sh.command(args, command == sh.last && !sh.task.hasHandlers()))
}

// assignments is a command without a name.
func (sh *shell) assignments(list []*syntax.Assign, redirections []*syntax.Redirect) status {
	if len(list) > 0 && len(redirections) > 0 && sh.substitutes(list) {
		return sh.giveUp("a redirection of an assignment from a command")
	}
	for _, assignment := range list {
		sh.assign(assignment)
	}
	restore, opened := sh.redirect(redirections)
	restore()
	switch {
	case !opened:
		return 1
	case sh.substituted != nil:
		return *sh.substituted
	}
	return 0
}

// substitutes matters because the two shells redirect and assign in different orders. Only stderr is commonly meant.
func (sh *shell) substitutes(list []*syntax.Assign) bool {
	return !sh.bash && slices.ContainsFunc(list, func(assignment *syntax.Assign) bool {
		return contains(assignment, func(node syntax.Node) bool {
			_, found := node.(*syntax.CmdSubst)
			return found
		})
	})
}

func contains(root syntax.Node, wanted func(syntax.Node) bool) bool {
	for node := range syntax.Preorder(root) {
		if wanted(node) {
			return true
		}
	}
	return false
}

func (sh *shell) callFunction(body *syntax.Stmt, args []string) status {
	params, wereNew := sh.params, sh.newParams
	sh.params, sh.newParams = args[1:], true
	defer func() { sh.params, sh.newParams = params, wereNew || !sh.newParams }()
	defer sh.openScope(true)()
	sh.invoke(args[0], func() { sh.statement(body) })
	return sh.exit
}

// command runs a builtin or a program. With ownsTask, a program takes the shell's place.
func (sh *shell) command(args []string, ownsTask bool) status {
	c := sh.call(args)
	builtin := builtins[args[0]]
	if builtin == nil {
		c.env, c.ownsTask = sh.exported(), ownsTask
		return c.start()
	}
	err := builtin(sh, c)
	if errors.Is(err, sigPipe) {
		sh.task.signal(sigPipe)
	}
	return c.conclude(err)
}

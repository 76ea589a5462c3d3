package shell

import (
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) list(statements []*syntax.Stmt) {
	if len(statements) == 0 {
		sh.exit = 0
	}
	outer := sh.rest
	defer func() { sh.rest = outer }()
	for i, stmt := range statements {
		if sh.stopped() {
			return
		}
		sh.rest = outer.after(statements[i+1:], certain)
		sh.statement(stmt)
	}
}

func (sh *shell) statement(stmt *syntax.Stmt) {
	if sh.task.charge(commandWork) != nil {
		return
	}
	sh.runTraps()
	switch {
	case sh.stopped():
	case stmt.Background:
		sh.background(stmt)
	case stmt.Negated:
		sh.condition(sh.rest.after([]*syntax.Stmt{stmt}, possible), func() { sh.redirected(stmt) })
		if !sh.stopped() {
			sh.exit = statusIf(sh.exit != 0)
		}
	default:
		sh.redirected(stmt)
	}
	sh.runTraps()
}

func statusIf(success bool) status {
	if success {
		return 0
	}
	return 1
}

// condition runs something whose failure set -e lets pass.
func (sh *shell) condition(rest *continuation, run func()) {
	outer := sh.rest
	sh.rest = rest
	sh.tested++
	run()
	sh.tested--
	sh.rest = outer
}

// conclude takes the statuses of a pipeline, which may be a single command, and applies set -e.
func (sh *shell) conclude(statuses ...status) {
	if sh.stopped() {
		return
	}
	sh.statuses = statuses
	sh.exit = 0
	for _, exit := range statuses {
		if exit != 0 || !sh.options["pipefail"] {
			sh.exit = exit
		}
	}
	switch {
	case sh.exit == 0 || sh.tested > 0:
	case sh.trapsError:
		sh.giveUp("a trap on ERR")
	case sh.options["errexit"]:
		sh.leave(sh.exit)
	}
}

func (sh *shell) redirected(stmt *syntax.Stmt) {
	switch command := stmt.Cmd.(type) {
	case nil:
		sh.simple(&syntax.CallExpr{}, stmt.Redirs)
	case *syntax.CallExpr:
		sh.simple(command, stmt.Redirs)
	default:
		restore, opened := sh.redirect(stmt.Redirs)
		defer restore()
		_, declares := command.(*syntax.DeclClause)
		switch {
		case opened:
			sh.compound(stmt)
		case declares && sh.bash:
			sh.giveUp("what a declaration expands before its redirection fails")
		case !sh.bash && (failsOtherwise(command) || sh.options["errexit"]):
			sh.giveUp("whether sh goes on after this redirection has failed")
		default:
			sh.conclude(1)
		}
	}
}

// failsOtherwise reports whether ash gives a failed redirection of the command another status than 1, or ends.
func failsOtherwise(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.DeclClause, *syntax.Subshell:
		return true
	case *syntax.Block:
		return len(command.Stmts) == 1 && failsOtherwise(command.Stmts[0].Cmd)
	}
	return false
}

func (sh *shell) compound(stmt *syntax.Stmt) {
	switch command := stmt.Cmd.(type) {
	case *syntax.Block:
		sh.list(command.Stmts)
	case *syntax.Subshell:
		child := sh.fork(sh.task.child(), nil)
		child.rest = sh.rest.withinProcess()
		sh.conclude(child.finish(func() { child.list(command.Stmts) }))
	case *syntax.BinaryCmd:
		sh.binary(command)
	case *syntax.IfClause:
		sh.ifClause(command)
	case *syntax.WhileClause:
		sh.whileLoop(stmt, command)
	case *syntax.ForClause:
		sh.forLoop(stmt, command)
	case *syntax.CaseClause:
		sh.caseClause(stmt, command)
	case *syntax.FuncDecl:
		sh.define(command)
	case *syntax.DeclClause:
		sh.conclude(sh.declaration(command))
	case *syntax.TestClause:
		sh.conclude(sh.brackets(command))
	case *syntax.ArithmCmd:
		if sh.needsBash("((...))") {
			sh.conclude(statusIf(sh.arithmetic(command.X) != 0))
		}
	case *syntax.LetClause:
		value := 0
		before := sh.survives
		sh.survives = true
		for _, expression := range command.Exprs {
			value = sh.arithmetic(expression)
		}
		sh.survives = before
		sh.conclude(statusIf(value != 0))
	case *syntax.TimeClause:
		if command.Stmt != nil {
			sh.statement(command.Stmt)
		}
	default:
		sh.giveUp("coproc")
	}
}

// needsBash gives up unless the shell is bash.
func (sh *shell) needsBash(what string) bool {
	if !sh.bash {
		sh.giveUp(what + " in sh")
	}
	return sh.bash
}

func (sh *shell) define(function *syntax.FuncDecl) {
	if function.Name == nil {
		sh.giveUp("a function without a name")
		return
	}
	if sh.functions[function.Name.Value] == nil {
		sh.hold(int(function.End().Offset()-function.Pos().Offset()) * parsedBytesPerByte)
	}
	sh.functions[function.Name.Value] = function.Body
	sh.exit = 0
}

func (sh *shell) binary(command *syntax.BinaryCmd) {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		sh.conclude(sh.pipeline(command)...)
		return
	}
	sh.condition(sh.rest.after([]*syntax.Stmt{command.Y}, possible), func() { sh.statement(command.X) })
	if !sh.stopped() && (sh.exit == 0) == (command.Op == syntax.AndStmt) {
		sh.statement(command.Y)
	}
}

func (sh *shell) ifClause(clause *syntax.IfClause) {
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 {
			sh.list(clause.Then)
			return
		}
		sh.condition(sh.rest.after([]*syntax.Stmt{{Cmd: clause}}, certain), func() { sh.list(clause.Cond) })
		if sh.stopped() {
			return
		}
		if sh.exit == 0 {
			sh.list(clause.Then)
			return
		}
	}
	sh.exit = 0
}

// loop runs the body for as long as next says so.
func (sh *shell) loop(stmt *syntax.Stmt, body []*syntax.Stmt, next func() bool) {
	rest, inLoop := sh.rest, sh.inLoop
	sh.rest = rest.after([]*syntax.Stmt{stmt}, certain)
	sh.inLoop = true
	sh.loops++
	exit := status(0)
	for sh.task.charge(lineWork) == nil {
		again := next()
		if !again && !sh.stopped() {
			sh.exit = exit
			break
		}
		if !sh.stopped() {
			sh.list(body)
			exit = sh.exit
		}
		if sh.leavesLoop() {
			break
		}
	}
	sh.loops--
	sh.rest, sh.inLoop = rest, inLoop
}

// leavesLoop takes one loop off a break or a continue.
func (sh *shell) leavesLoop() bool {
	kind := sh.jump.kind
	if kind != breaking && kind != continuing {
		return sh.stopped()
	}
	sh.jump.loops--
	if sh.jump.loops > 0 {
		return true
	}
	sh.jump = jump{}
	return kind == breaking
}

func (sh *shell) whileLoop(stmt *syntax.Stmt, clause *syntax.WhileClause) {
	sh.loop(stmt, clause.Do, func() bool {
		sh.condition(sh.rest, func() { sh.list(clause.Cond) })
		return (sh.exit == 0) != clause.Until
	})
}

func (sh *shell) forLoop(stmt *syntax.Stmt, clause *syntax.ForClause) {
	if clause.Select {
		sh.giveUp("select")
		return
	}
	switch header := clause.Loop.(type) {
	case *syntax.CStyleLoop:
		step := header.Init
		sh.loop(stmt, clause.Do, func() bool {
			sh.arithmetic(step)
			step = header.Post
			return header.Cond == nil || sh.arithmetic(header.Cond) != 0
		})
	case *syntax.WordIter:
		items := sh.params
		if header.InPos.IsValid() {
			items = sh.fields(header.Items...)
		}
		sh.loop(stmt, clause.Do, func() bool {
			if len(items) == 0 || sh.stopped() {
				return false
			}
			sh.setText(header.Name.Value, items[0])
			items = items[1:]
			return true
		})
	}
}

func (sh *shell) caseClause(stmt *syntax.Stmt, clause *syntax.CaseClause) {
	var subject string
	sh.condition(sh.rest.after([]*syntax.Stmt{stmt}, certain), func() { subject = sh.text(clause.Word) })
	matches := func(word *syntax.Word) bool { return sh.matches(word, subject) }
	ran, fallsThrough := false, false
	for _, item := range clause.Items {
		if !fallsThrough && !slices.ContainsFunc(item.Patterns, matches) {
			continue
		}
		if sh.stopped() {
			return
		}
		sh.list(item.Stmts)
		if item.Op == syntax.Break {
			return
		}
		ran, fallsThrough = true, item.Op == syntax.Fallthrough
	}
	if !ran && !sh.stopped() {
		sh.exit = 0
	}
}

func (sh *shell) matches(word *syntax.Word, subject string) bool {
	glob := joinPieces(sh.pieces(word.Parts, bare), func(text string) string { return pattern.QuoteMeta(text, 0) })
	source, err := pattern.Regexp(glob, pattern.EntireString)
	if err != nil || len(glob) > maxPatternBytes {
		sh.giveUp("the pattern " + glob)
		return false
	}
	_ = sh.task.charge(commandWork + work(len(subject))*textWork)
	matches, _ := regexp.MatchString(source, subject) // The library makes valid ones.
	return matches
}

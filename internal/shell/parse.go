package shell

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const parsedBytesPerByte = 32

// script is the lines of a source up to the first that cannot be parsed. A shell runs those before it notices.
type script struct {
	statements []*syntax.Stmt
	bytes      int
	err        error
}

// lazilyParsed matches complaints about syntax that a real shell looks at only when it gets there.
var lazilyParsed = regexp.MustCompile(`\(\(|\)\)|\$\{|\$\[|\[x\]|expression|expansion|operator|parameter|feature|must follow a name`)

func mayBeValid(source string, err error) bool {
	complaint, _ := errors.AsType[syntax.ParseError](err)
	before := source[:min(int(complaint.Pos.Offset())+1, len(source))]
	return lazilyParsed.MatchString(err.Error()) || strings.Count(before, "((") > strings.Count(before, "))") ||
		strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], "((")
}

var lineEnd = regexp.MustCompile(`^[ \t]*(?:#|\n|$)`)

func (sh *shell) parse(source string) script {
	if len(source) > maxScriptBytes {
		return script{err: NotModelled("a script of more than 128 KiB")}
	}
	_ = sh.task.charge(work(len(source)) * textWork) // A task that has ended runs nothing of it.
	parsed := script{bytes: len(source) * parsedBytesPerByte}
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil && parsed.err == nil {
			parsed.err = err
			if mayBeValid(source, err) {
				parsed.err = NotModelled("the syntax at " + err.Error())
			}
		}
		if parsed.err == nil {
			parsed.err = sh.vet(stmt)
		}
		if parsed.err == nil {
			parsed.statements = append(parsed.statements, stmt)
		}
	}
	for parsed.err != nil && len(parsed.statements) > 0 {
		last := len(parsed.statements) - 1
		stmt := parsed.statements[last]
		if !stmt.Semicolon.IsValid() || lineEnd.MatchString(source[stmt.Semicolon.Offset()+1:]) {
			break
		}
		parsed.statements = parsed.statements[:last]
	}
	return parsed
}

// vet finds what is too deep, and what ash cannot parse.
func (sh *shell) vet(stmt *syntax.Stmt) (err error) {
	depth := 0
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
			return true
		case err != nil:
			return false
		case depth > maxScriptDepth:
			err = NotModelled("a script that nests so deeply")
		case sh.bash || !onlyBashParses(node):
		case sh.task.process.container.BusyBox:
			err = errors.New("unexpected bash syntax at " + node.Pos().String())
		default:
			err = NotModelled("whether its sh is bash")
		}
		depth++
		return true
	})
	return err
}

func onlyBashParses(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArrayExpr, *syntax.CStyleLoop:
		return true
	case *syntax.Redirect:
		return node.Op == syntax.WordHdoc
	case *syntax.BinaryCmd:
		return node.Op == syntax.PipeAll
	case *syntax.CaseItem:
		return node.Op != syntax.Break
	}
	return false
}

func (sh *shell) runScript(parsed script) {
	sh.task.process.hold(parsed.bytes)
	defer sh.task.process.hold(-parsed.bytes)
	if len(parsed.statements) > 0 || parsed.err == nil {
		sh.list(parsed.statements)
	}
	what, unknown := errors.AsType[NotModelled](parsed.err)
	switch {
	case parsed.err == nil || sh.stopped():
	case unknown:
		sh.giveUp(string(what))
	case sh.bash && sh.depth > sh.task.depth:
		sh.fatal(parsed.err)
	default:
		sh.complain(errors.New("syntax error: " + parsed.err.Error()))
		sh.leave(statusUsage)
	}
}

// lastCommand returns the command after which nothing is left to do, or nil.
func lastCommand(list []*syntax.Stmt) *syntax.CallExpr {
	if len(list) == 0 {
		return nil
	}
	last := list[len(list)-1]
	if last.Negated || last.Background {
		return nil
	}
	switch command := last.Cmd.(type) {
	case *syntax.CallExpr:
		return command
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
			return lastCommand([]*syntax.Stmt{command.Y})
		}
	}
	return nil
}

package shell

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// rewriter replaces with hooks the syntax for which the interpreter would use the real machine or start goroutines.
// A real pipe would stall virtual time, and a goroutine of its own could be neither signalled nor recovered.
type rewriter struct {
	script      *script
	table       *hooks
	unsupported bool
}

func (r *rewriter) add(run hook) string {
	name := r.table.add(run)
	r.script.hooks = append(r.script.hooks, name)
	return name
}

func (r *rewriter) callTo(run hook, words ...*syntax.Word) *syntax.CallExpr {
	command := callOf(hookWord, r.add(run))
	command.Args = append(command.Args, words...)
	return command
}

// walk goes by reflection, so that it cannot miss a field in which syntax could hide.
func (r *rewriter) walk(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Interface:
		r.walk(v.Elem(), depth)
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i), depth)
		}
	case reflect.Pointer:
		if r.unsupported = r.unsupported || depth > maxScriptDepth; r.unsupported || v.IsNil() {
			return
		}
		node, _ := v.Interface().(syntax.Node)
		r.before(node)
		for i := range v.Elem().NumField() {
			r.walk(v.Elem().Field(i), depth+1)
		}
		if !r.unsupported {
			r.after(node)
		}
	}
}

func (r *rewriter) before(node syntax.Node) {
	r.correct(node)
	switch node := node.(type) {
	case *syntax.ProcSubst, *syntax.CoprocClause:
		r.unsupported = true
	case *syntax.ForClause:
		r.unsupported = node.Select
	case *syntax.FuncDecl:
		r.unsupported = node.Name == nil || strings.HasPrefix(node.Name.Value, reserved)
	case *syntax.BinaryTest:
		r.unsupported = node.Op == syntax.TsDevIno
	case *syntax.UnaryTest:
		r.unsupported = node.Op == syntax.TsUsrOwn || node.Op == syntax.TsGrpOwn || node.Op == syntax.TsModif
		if node.Op == syntax.TsFdTerm {
			node.Op, node.X = syntax.TsNempStr, quoted("")
		}
	case *syntax.ParamExp:
		r.redirectParameter(node)
	case *syntax.CmdSubst:
		if len(node.Stmts) == 1 && node.Stmts[0].Cmd == nil && len(node.Stmts[0].Redirs) == 1 && node.Stmts[0].Redirs[0].Op == syntax.RdrIn {
			node.Stmts[0].Cmd = callOf("/bin/cat")
		}
	case *syntax.Stmt:
		if node.Background {
			if group, ok := node.Cmd.(*syntax.Subshell); ok {
				node.Cmd = blockOf(group.Stmts...) // So that "$!" is the process that sets the traps.
				markLast(group.Stmts)
			}
			markLast(statements(node.Cmd))
		}
	}
}

// redirectParameter keeps parameters from describing the real process.
func (r *rewriter) redirectParameter(p *syntax.ParamExp) {
	// The size of a replacement that a command makes cannot be known in advance.
	if r.unsupported = p.Param == nil || p.Repl != nil && p.Repl.All && p.Repl.With != nil && !sizeIsKnown(p.Repl.With.Parts); r.unsupported {
		return
	}
	switch p.Param.Value {
	case "$", "!", "0", "PPID":
		p.Param.Value = reserved + p.Param.Value
	case "SRANDOM":
		p.Param.Value = "RANDOM"
	}
}

func sizeIsKnown(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			return !sizeIsKnown(part.Parts)
		case *syntax.ParamExp:
			return part.Exp != nil || part.Repl != nil
		}
		_, substitutes := part.(*syntax.CmdSubst)
		return substitutes
	})
}

func markLast(list []*syntax.Stmt) {
	if len(list) == 0 || list[len(list)-1].Negated || list[len(list)-1].Background {
		return
	}
	switch command := list[len(list)-1].Cmd.(type) {
	case *syntax.CallExpr:
		if len(command.Args) > 0 && !isBareExec(command) {
			command.Args = slices.Insert(command.Args, 0, quoted(lastWord))
		}
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
			markLast([]*syntax.Stmt{command.Y})
		}
	}
}

func isBareExec(command syntax.Command) bool {
	simple, ok := command.(*syntax.CallExpr)
	return ok && len(simple.Args) == 1 && simple.Args[0].Lit() == "exec"
}

func (r *rewriter) after(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Word:
		r.rewriteWord(node)
	case *syntax.CmdSubst:
		node.Stmts = statements(callOf(substitutionWord, r.add(substitution(blockOf(node.Stmts...)))))
	case *syntax.WhileClause:
		node.Cond = append(statements(r.callTo(tick)), node.Cond...)
	case *syntax.ForClause:
		node.Do = slices.Insert(node.Do, 0, unchecked(r.callTo(tick)))
	case *syntax.FuncDecl:
		r.script.lasting = true
		node.Body = &syntax.Stmt{Cmd: r.callTo(function(blockOf(node.Body)))}
	case *syntax.Stmt:
		node.Cmd = r.rewriteCommand(node.Cmd)
		if len(node.Redirs) > 0 {
			node.Cmd, node.Redirs = r.rewriteRedirections(node.Cmd, node.Redirs), nil
		}
		if node.Background {
			r.script.lasting = true
			*node = syntax.Stmt{Cmd: r.callTo(background(blockOf(&syntax.Stmt{Cmd: node.Cmd, Negated: node.Negated})))}
		}
	}
}

func (r *rewriter) rewriteCommand(command syntax.Command) syntax.Command {
	switch command := command.(type) {
	case *syntax.Subshell:
		return r.callTo(subshell(blockOf(command.Stmts...)))
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return r.callTo(pipeline(blockOf(command.X), blockOf(command.Y), command.Op == syntax.PipeAll))
		}
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return blockOf(command.Stmt)
		}
	case *syntax.DeclClause:
		var named []*syntax.Assign
		var words []*syntax.Word
		for _, assign := range command.Args {
			if assign.Name != nil {
				named = append(named, assign)
			} else {
				words = append(words, assign.Value)
			}
		}
		if len(words) > 0 {
			return r.callTo(declaration(command.Variant, named), words...)
		}
	}
	return command
}

// userTilde finds where the interpreter would look a user up in the real system.
var userTilde = regexp.MustCompile(`(?:^|[{,}])(~)[^/]`)

func (r *rewriter) rewriteWord(word *syntax.Word) {
	var parts []syntax.WordPart
	for _, part := range word.Parts {
		if text, ok := part.(*syntax.Lit); ok {
			rest := text.Value
			for at := userTilde.FindStringSubmatchIndex(rest); at != nil; at = userTilde.FindStringSubmatchIndex(rest) {
				parts = append(parts, &syntax.Lit{Value: rest[:at[2]]}, &syntax.SglQuoted{Value: "~"})
				rest = rest[at[3]:]
			}
			text.Value = rest
		}
		parts = append(parts, part)
	}
	word.Parts = parts
	switch {
	case !slices.ContainsFunc(parts, mayGrow):
	case !startsWithTilde(parts[0]):
		word.Parts = append([]syntax.WordPart{r.meter(parts)}, parts...)
	default:
		// A tilde only counts in the first part.
		word.Parts = slices.Concat([]syntax.WordPart{&syntax.Lit{Value: "~/"}, r.meter(parts), &syntax.Lit{Value: parts[0].(*syntax.Lit).Value[2:]}}, parts[1:])
	}
}

func startsWithTilde(part syntax.WordPart) bool {
	text, ok := part.(*syntax.Lit)
	return ok && strings.HasPrefix(text.Value, "~/")
}

func mayGrow(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		return len(part.Value) > commandBytes || strings.Contains(part.Value, "{")
	case *syntax.SglQuoted:
		return len(part.Value) > commandBytes
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, mayGrow)
	}
	_, isParameter := part.(*syntax.ParamExp)
	return isParameter
}

// tick makes every round of a loop a command, which costs work and lets traps run.
func tick(f frame, _ []string) error {
	f.stashed = nil
	return status(f.LastExitStatus)
}

func function(body *syntax.Block) hook {
	return func(f frame, _ []string) error {
		f.functions++
		defer func() { f.functions-- }()
		return f.nest(f.runner.Params, func() { f.run(body) })
	}
}

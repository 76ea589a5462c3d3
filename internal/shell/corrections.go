package shell

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// correct rewrites the syntax that the interpreter runs differently from a real shell.
func (r *rewriter) correct(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Stmt:
		if loop, ok := node.Cmd.(*syntax.ForClause); ok {
			if header, ok := loop.Loop.(*syntax.CStyleLoop); ok {
				node.Cmd = asWhile(header, loop.Do)
			}
		}
		if node.Negated && node.Cmd != nil {
			node.Cmd = blockOf(unchecked(node.Cmd)) // "set -e" is off inside "!".
		}
	case *syntax.Block:
		node.Stmts = leaveAtJump(r.spareCompounds(node.Stmts))
	case *syntax.IfClause:
		node.Then = leaveAtJump(r.spareCompounds(node.Then))
	case *syntax.CaseItem:
		node.Stmts = leaveAtJump(r.spareCompounds(node.Stmts))
	case *syntax.Subshell:
		node.Stmts = r.spareCompounds(node.Stmts)
	case *syntax.CmdSubst:
		node.Stmts = r.spareCompounds(node.Stmts)
	case *syntax.WhileClause:
		node.Do = r.spareCompounds(node.Do)
	case *syntax.ForClause:
		node.Do = r.spareCompounds(node.Do)
	}
}

// asWhile replaces "for ((;;))", which the interpreter leaves after a failure and does not leave after "exit 0".
func asWhile(header *syntax.CStyleLoop, body []*syntax.Stmt) syntax.Command {
	operate := func(x syntax.ArithmExpr, op syntax.BinAritOperator, y syntax.ArithmExpr) syntax.ArithmExpr {
		if x == nil {
			x = literal("1")
		}
		if y == nil {
			y = literal("1")
		}
		return &syntax.BinaryArithm{Op: op, X: x, Y: y}
	}
	rounds := reserved + strconv.Itoa(int(header.Lparen.Offset()))
	start := operate(operate(header.Init, syntax.Comma, operate(literal(rounds), syntax.Assgn, literal("0"))), syntax.Comma, nil)
	advance := operate(&syntax.UnaryArithm{Op: syntax.Inc, Post: true, X: literal(rounds)}, syntax.AndArit, header.Post)
	loop := &syntax.WhileClause{Cond: statements(&syntax.ArithmCmd{X: operate(advance, syntax.Comma, header.Cond)}), Do: body}
	return blockOf(statements(&syntax.ArithmCmd{X: start}, loop)...)
}

// spareCompounds keeps "set -e" from ending the shell at "if a; then b && c; fi" when b fails.
// The branches succeed and stash their status, and an unchecked command restores it.
func (r *rewriter) spareCompounds(list []*syntax.Stmt) []*syntax.Stmt {
	var spared []*syntax.Stmt
	for _, stmt := range list {
		spared = append(spared, stmt)
		if stmt.Negated || !branchEndsUnchecked(stmt, 0) {
			continue
		}
		for _, branch := range branches(stmt) {
			*branch = append(*branch, statements(r.callTo(stashStatus))...)
		}
		spared = append(spared, unchecked(r.callTo(restoreStatus)))
	}
	return spared
}

func stashStatus(f frame, _ []string) error {
	f.stashed = new(status(f.LastExitStatus))
	return status(0)
}

func restoreStatus(f frame, _ []string) error {
	exit := status(f.LastExitStatus)
	if f.stashed != nil {
		exit, f.stashed = *f.stashed, nil
	}
	return exit
}

func branches(stmt *syntax.Stmt) (lists []*[]*syntax.Stmt) {
	if stmt.Background {
		return nil
	}
	switch command := stmt.Cmd.(type) {
	case *syntax.Block:
		lists = append(lists, &command.Stmts)
	case *syntax.ForClause:
		lists = append(lists, &command.Do)
	case *syntax.IfClause:
		for ; command != nil; command = command.Else {
			lists = append(lists, &command.Then)
		}
	case *syntax.CaseClause:
		for _, item := range command.Items {
			lists = append(lists, &item.Stmts)
		}
	}
	return lists
}

func branchEndsUnchecked(stmt *syntax.Stmt, depth int) bool {
	return depth < maxScriptDepth && slices.ContainsFunc(branches(stmt), func(branch *[]*syntax.Stmt) bool {
		if len(*branch) == 0 {
			return false
		}
		last := (*branch)[len(*branch)-1]
		list, isList := last.Cmd.(*syntax.BinaryCmd)
		return last.Negated || isList && list.Op == syntax.AndStmt || branchEndsUnchecked(last, depth+1)
	})
}

// leaveAtJump skips the rest of a list after break or continue, which the interpreter only does in a loop's own body.
// So the list becomes the body of a loop of one round, and its jumps go one loop further.
func leaveAtJump(list []*syntax.Stmt) []*syntax.Stmt {
	if len(list) < 2 || len(escapingJumps(list[:len(list)-1])) == 0 {
		return list
	}
	for jump, loops := range escapingJumps(list) {
		jump.Args = []*syntax.Word{jump.Args[0], literal(strconv.Itoa(loops + 1))}
	}
	once := &syntax.WordIter{Name: &syntax.Lit{Value: reserved}, InPos: syntax.NewPos(0, 1, 1), Items: []*syntax.Word{literal("1")}}
	return statements(&syntax.ForClause{Loop: once, Do: list})
}

// escapingJumps returns the jumps out of the list, with how many loops each leaves.
func escapingJumps(list []*syntax.Stmt) map[*syntax.CallExpr]int {
	jumps := map[*syntax.CallExpr]int{}
	var search func(list []*syntax.Stmt, inside int)
	search = func(list []*syntax.Stmt, inside int) {
		for _, stmt := range list {
			switch command := stmt.Cmd.(type) {
			case *syntax.CallExpr:
				if loops := loopsLeft(command); loops > inside {
					jumps[command] = loops
				}
			case *syntax.BinaryCmd:
				search([]*syntax.Stmt{command.X, command.Y}, inside)
			case *syntax.WhileClause:
				search(command.Do, inside+1)
			case *syntax.ForClause:
				search(command.Do, inside+1)
			default:
				for _, branch := range branches(stmt) {
					search(*branch, inside)
				}
			}
		}
	}
	search(list, 0)
	return jumps
}

func loopsLeft(command *syntax.CallExpr) int {
	if len(command.Args) == 0 || command.Args[0].Lit() != "break" && command.Args[0].Lit() != "continue" {
		return 0
	}
	if len(command.Args) == 1 {
		return 1
	}
	loops, _ := strconv.Atoi(command.Args[1].Lit())
	return loops
}

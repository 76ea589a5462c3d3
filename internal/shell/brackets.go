package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// brackets is [[ ... ]].
func (sh *shell) brackets(clause *syntax.TestClause) status {
	if sh.bash {
		return statusIf(sh.holds(clause.X))
	}
	return statusIf(sh.holds(sh.expandOperands(clause.X)))
}

// expandOperands is for ash, to which [[ is a mere command: all its words are expanded and split first.
func (sh *shell) expandOperands(expression syntax.TestExpr) syntax.TestExpr {
	switch expression := expression.(type) {
	case *syntax.UnaryTest:
		return &syntax.UnaryTest{Op: expression.Op, X: sh.expandOperands(expression.X)}
	case *syntax.BinaryTest:
		return &syntax.BinaryTest{Op: expression.Op, X: sh.expandOperands(expression.X), Y: sh.expandOperands(expression.Y)}
	case *syntax.Word:
		pieces := sh.pieces(expression.Parts, bare)
		text := joinPieces(pieces, nil)
		if fields := sh.split(pieces); len(fields) != 1 || !slices.Equal(sh.glob(fields[0]), []string{text}) {
			sh.giveUp("an operand of [[ ]] without quotes in sh")
		}
		return asIs(text)
	}
	return expression
}

func (sh *shell) holds(expression syntax.TestExpr) bool {
	switch expression := expression.(type) {
	case *syntax.Word:
		return sh.operand(expression) != ""
	case *syntax.ParenTest:
		return sh.needsBash("( ) within [[ ]]") && sh.holds(expression.X)
	case *syntax.UnaryTest:
		return sh.holdsFor(expression.Op, expression.X)
	case *syntax.BinaryTest:
		switch expression.Op {
		case syntax.AndTest:
			return sh.holds(expression.X) && sh.holds(expression.Y)
		case syntax.OrTest:
			return sh.holds(expression.X) || sh.holds(expression.Y)
		}
		right, _ := expression.Y.(*syntax.Word)
		return sh.compares(sh.operand(expression.X), expression.Op, right)
	}
	return false
}

func (sh *shell) operand(expression syntax.TestExpr) string {
	word, isWord := expression.(*syntax.Word)
	if !isWord {
		sh.giveUp("such an operand in [[ ]]")
	}
	return sh.text(word)
}

func (sh *shell) holdsFor(operator syntax.UnTestOperator, operand syntax.TestExpr) bool {
	// The parser lets ! cover all that follows it.
	if binary, isBinary := operand.(*syntax.BinaryTest); isBinary && (binary.Op == syntax.AndTest || binary.Op == syntax.OrTest) {
		return sh.holds(&syntax.BinaryTest{Op: binary.Op, X: &syntax.UnaryTest{Op: operator, X: binary.X}, Y: binary.Y})
	}
	switch operator {
	case syntax.TsNot:
		return !sh.holds(operand)
	case syntax.TsVarSet:
		name := sh.operand(operand)
		if sh.bash && syntax.ValidName(name) {
			return sh.Get(name).IsSet()
		}
	default:
		holds, err := sh.call(nil).holdsFor(operator.String(), sh.operand(operand))
		if err == nil {
			return holds
		}
	}
	sh.giveUp("the test " + operator.String())
	return false
}

func (sh *shell) compares(left string, operator syntax.BinTestOperator, right *syntax.Word) bool {
	switch operator {
	case syntax.TsMatch, syntax.TsMatchShort, syntax.TsNoMatch:
		if sh.bash {
			return sh.matches(right, left) != (operator == syntax.TsNoMatch)
		}
		// Quotes are gone by the time that ash's [[ sees the pattern.
		return sh.matches(literal(strings.ReplaceAll(sh.operand(right), "~", `\~`)), left) != (operator == syntax.TsNoMatch)
	case syntax.TsReMatch:
		return sh.needsBash("=~") && sh.matchesExpression(left, right)
	case syntax.TsBefore, syntax.TsAfter:
		sh.giveUp("the locale's order of texts")
		return false
	}
	other := sh.operand(right)
	if sh.bash {
		left, other = strconv.Itoa(sh.evaluateText(left)), strconv.Itoa(sh.evaluateText(other))
	}
	holds, err := compare(left, operator.String(), other)
	if err != nil || comparisons[operator.String()] == nil {
		sh.giveUp("the test " + left + " " + operator.String() + " " + other)
	}
	return holds
}

func (sh *shell) matchesExpression(subject string, word *syntax.Word) bool {
	expression, err := compileExpression(joinPieces(sh.pieces(word.Parts, bare), regexp.QuoteMeta), extendedSyntax)
	if err != nil {
		sh.giveUp(err.Error())
		return false
	}
	_ = sh.task.charge(commandWork + work(len(subject))*textWork)
	groups := expression.FindStringSubmatch(subject)
	sh.setOrFail("BASH_REMATCH", listVariable(groups))
	return groups != nil
}

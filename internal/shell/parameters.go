package shell

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) config() *expand.Config {
	return &expand.Config{Env: sh, NoUnset: sh.options["nounset"], CmdSubst: func(w io.Writer, command *syntax.CmdSubst) error {
		_, err := io.WriteString(w, sh.substitute(command))
		return err
	}}
}

func (sh *shell) checkExpansion(err error) {
	unset, isUnset := errors.AsType[expand.UnsetParameterError](err)
	switch {
	case err == nil || sh.stopped():
	case strings.Contains(err.Error(), "would exceed"):
		_ = sh.task.outOfMemory()
	case isUnset && !sh.task.process.container.Bare && syntax.ValidName(unset.Node.Param.Value):
		sh.giveUp("the variable " + unset.Node.Param.Value + ", which the real image may set")
	case isUnset && sh.bash && !sh.survives:
		sh.complain(err)
		if sh.inline && !sh.forked && !sh.options["errexit"] {
			sh.leave(statusNotFound)
		} else {
			sh.leave(1)
		}
	default:
		sh.fatal(err)
	}
}

// subscript returns "@" or "*" for all of a list.
func subscript(p *syntax.ParamExp) string {
	if index, isWord := p.Index.(*syntax.Word); isWord {
		return index.Lit()
	}
	if p.Names == syntax.NamesPrefixWords {
		return "@"
	}
	return p.Param.Value
}

func (sh *shell) parameter(p *syntax.ParamExp, kind pieceKind) []piece {
	if problem := sh.unlikeReal(p); problem != "" {
		sh.giveUp(problem + " in " + sourceOf(p))
		return nil
	}
	if p.Exp != nil {
		switch p.Exp.Op {
		case syntax.DefaultUnset, syntax.AlternateUnset, syntax.AssignUnset, syntax.ErrorUnset:
			return sh.choice(p, syntax.AlternateUnset, kind)
		case syntax.DefaultUnsetOrNull, syntax.AlternateUnsetOrNull, syntax.AssignUnsetOrNull, syntax.ErrorUnsetOrNull:
			return sh.choice(p, syntax.AlternateUnsetOrNull, kind)
		}
	}
	index := subscript(p)
	if p.Index != nil && (index == "@" || index == "*") && p.Exp == nil && !sh.Get(p.Param.Value).IsSet() && !p.Length {
		return emptyList(index, kind)
	}
	if p.Length || index != "@" && (index != "*" || kind == quoted) {
		return []piece{{sh.quotedText(p), kind}}
	}
	each, joiner := *p, " "
	if index == "*" || !sh.bash {
		joiner = sh.separators()[:min(1, len(sh.separators()))]
	}
	if index == "*" {
		if p.Index == nil {
			each.Param = &syntax.Lit{Value: "@"}
		} else {
			each.Index = literal("@")
		}
	}
	elements, err := expand.Fields(sh.config(), inQuotes(&each))
	sh.checkExpansion(err)
	var pieces []piece
	for i, element := range elements {
		if i > 0 {
			pieces = append(pieces, piece{joiner, boundary})
		}
		pieces = append(pieces, piece{element, kind})
	}
	return pieces
}

func emptyList(index string, kind pieceKind) []piece {
	if index == "*" {
		return []piece{{"", kind}}
	}
	return nil
}

// choice is ${a-b}, ${a+b}, ${a=b} or ${a?b}, with or without the colon, which test has too.
func (sh *shell) choice(p *syntax.ParamExp, test syntax.ParExpOperator, kind pieceKind) []piece {
	plain := *p
	plain.Exp = &syntax.Expansion{Op: test, Word: literal("set")}
	isSet, isAlternate := sh.quotedText(&plain) != "", p.Exp.Op == test
	plain.Exp = nil
	switch {
	case isSet && !isAlternate:
		return sh.parameter(&plain, kind)
	case isSet != isAlternate:
		return []piece{{"", kind}}
	}
	pieces := []piece{{"", kind}}
	if p.Exp.Word != nil {
		pieces = append(pieces, sh.pieces(p.Exp.Word.Parts, kind)...)
	}
	switch text := joinPieces(pieces, nil); p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		sh.checkExpansion(expand.UnsetParameterError{Node: p, Message: text})
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if p.Excl || !syntax.ValidName(p.Param.Value) {
			sh.giveUp("the assignment in " + sourceOf(p))
		}
		sh.setElement(p.Param.Value, p.Index, text, false)
		return sh.parameter(&plain, kind)
	}
	return pieces
}

// unlikeReal names what the library would expand otherwise than the real shell, if anything.
func (sh *shell) unlikeReal(p *syntax.ParamExp) string {
	if p.Param == nil {
		return "the syntax"
	}
	var op syntax.ParExpOperator
	if p.Exp != nil {
		op = p.Exp.Op
	}
	_, v := sh.Get(p.Param.Value).Resolve(sh)
	isList := subscript(p) == "@" || subscript(p) == "*"
	changesCase := slices.Contains([]syntax.ParExpOperator{syntax.UpperFirst, syntax.UpperAll, syntax.LowerFirst, syntax.LowerAll}, op)
	cuts := slices.Contains([]syntax.ParExpOperator{syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix}, op)
	replaces := p.Repl != nil
	switch {
	case op == syntax.OtherParamOps:
		return "the operator"
	case !sh.bash && (p.Index != nil || p.Excl || changesCase || isList && (p.Slice != nil || replaces || p.Exp != nil || p.Length)):
		return "bash's syntax, in sh,"
	case !sh.bash && replaces && p.Repl.Orig != nil && strings.IndexAny(sourceOf(p.Repl.Orig), "#%") == 0:
		return "bash's syntax, in sh,"
	case !sh.bash && replaces && (p.Repl.Orig == nil || sh.mayBeEmpty(p.Repl.Orig)):
		return "a pattern that may be empty"
	case !sh.bash && replaces && p.Repl.All && p.Repl.Orig.Lit() == "*":
		return "a pattern on which BusyBox hangs"
	case p.Index != nil && p.Length && !v.IsSet() && sh.options["nounset"]:
		return "the length of an unset array"
	case subscript(p) == "@" && (cuts || replaces || changesCase || p.Slice != nil || p.Excl) && !strings.HasPrefix(sh.separators(), " "):
		return "the effect of IFS"
	case isList && !p.Length && len(v.Map) > 1:
		return "the order of keys"
	case (p.Length || p.Slice != nil || changesCase) && utf8.RuneCountInString(v.Str) != len(v.Str):
		return "the locale"
	case op == syntax.RemSmallSuffix && strings.Contains(v.Str, "\n"):
		return "a value of several lines"
	case replaces && (v.String() == "" && !isList || sh.hasAny(p.Repl.With, `&\`) || sh.hasAny(p.Repl.Orig, `\`) && !sh.bash):
		if v.String() != "" || sh.hasAny(p.Repl.Orig, "*#%") {
			return "the replacement"
		}
	case p.Slice != nil && p.Slice.Length != nil && strings.Contains(sourceOf(&syntax.ArithmCmd{X: p.Slice.Length}), "-"):
		return "a length that may be negative"
	case cuts && p.Exp.Word != nil && contains(p.Exp.Word, isExtendedPattern):
		return "an extended pattern"
	}
	return ""
}

func (sh *shell) mayBeEmpty(word *syntax.Word) bool {
	return !contains(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			return node.Lit() != ""
		case *syntax.SglQuoted:
			return node.Value != ""
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: node.Parts}).Lit() != ""
		case *syntax.ParamExp:
			return node.Short && sh.Get(node.Param.Value).String() != ""
		}
		return false
	})
}

func isExtendedPattern(node syntax.Node) bool {
	text, isText := node.(*syntax.Lit)
	_, isExtended := node.(*syntax.ExtGlob)
	return isExtended || isText && strings.Contains(text.Value, "(")
}

// hasAny reports whether a word or a variable in it has one of the characters.
func (sh *shell) hasAny(word *syntax.Word, characters string) bool {
	return word != nil && contains(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			return strings.ContainsAny(node.Value, characters)
		case *syntax.ParamExp:
			return node.Param != nil && strings.ContainsAny(sh.Get(node.Param.Value).String(), characters)
		}
		return false
	})
}

func literal(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
}

func sourceOf(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // A builder takes everything.
	return text.String()
}

func (sh *shell) arithmeticText(expression syntax.ArithmExpr) string {
	return strconv.Itoa(sh.arithmetic(expression))
}

// arithmetic expands its text first, as shells do: "$a * 2" is 5 if a is "1+2". The library would make it 6.
func (sh *shell) arithmetic(expression syntax.ArithmExpr) int {
	if expression == nil || sh.stopped() {
		return 0
	}
	expands := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			return node.Dollar.IsValid()
		case *syntax.CmdSubst, *syntax.ArithmExp:
			return true
		}
		return false
	}
	if !contains(expression, expands) {
		return sh.evaluate(expression)
	}
	source := sourceOf(&syntax.ArithmCmd{X: expression})
	document, err := syntax.NewParser().Document(strings.NewReader(source[len("((") : len(source)-len("))")]))
	if err != nil {
		sh.giveUp("the arithmetic " + source)
		return 0
	}
	return sh.evaluateText(joinPieces(sh.pieces(document.Parts, quoted), nil))
}

func (sh *shell) evaluateText(text string) int {
	if strings.TrimSpace(text) == "" || sh.stopped() {
		return 0
	}
	file, err := syntax.NewParser().Parse(strings.NewReader("(("+text+"))"), "")
	if err == nil && len(file.Stmts) == 1 && !strings.ContainsAny(text, "$`") {
		if command, isArithmetic := file.Stmts[0].Cmd.(*syntax.ArithmCmd); isArithmetic {
			return sh.evaluate(command.X)
		}
	}
	sh.giveUp("the arithmetic " + text)
	return 0
}

func (sh *shell) evaluate(expression syntax.ArithmExpr) int {
	if sh.options["nounset"] && sh.bash && sh.readsUnset(expression) {
		sh.giveUp("an unset variable in arithmetic under set -u")
	}
	if contains(expression, isDoubtfulArithmetic) {
		sh.giveUp("the arithmetic " + sourceOf(&syntax.ArithmCmd{X: expression}))
	}
	_ = sh.task.charge(lineWork)
	value, err := expand.Arithm(sh.config(), expression)
	sh.checkExpansion(err)
	return value
}

var badOctal = regexp.MustCompile(`^0\d*[89]`)

// isDoubtfulArithmetic finds a negative shift, and a bad number that ash notices even where it is passed over.
func isDoubtfulArithmetic(node syntax.Node) bool {
	binary, isBinary := node.(*syntax.BinaryArithm)
	if !isBinary {
		return false
	}
	switch binary.Op {
	case syntax.Shl, syntax.Shr:
		_, isPlain := binary.Y.(*syntax.Word)
		return !isPlain
	case syntax.AndArit, syntax.OrArit, syntax.TernQuest:
		return contains(binary.Y, func(node syntax.Node) bool {
			number, isText := node.(*syntax.Lit)
			return isText && badOctal.MatchString(number.Value)
		})
	}
	return false
}

func (sh *shell) readsUnset(expression syntax.ArithmExpr) bool {
	if assignment, isBinary := expression.(*syntax.BinaryArithm); isBinary && assignment.Op == syntax.Assgn {
		expression = assignment.Y
	}
	return contains(expression, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		return isWord && syntax.ValidName(word.Lit()) && !sh.Get(word.Lit()).IsSet()
	})
}

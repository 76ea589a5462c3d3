package expr

import (
	"maps"
	"slices"

	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// Item stands in a path for any item of a list, or value of a map.
const Item = "[]"

// Reading is a place that an expression reads.
type Reading struct {
	// Path is a variable, and then its fields.
	Path []string
	// Equals are the strings that it is compared with, and Negated says that it must differ from them.
	Equals  []string
	Negated bool
}

// Readings returns the places that an expression reads, as far as they are spelled out.
func Readings(e *Expression) []Reading {
	var found []Reading
	walk(celast.NavigateAST(e.tree), locals{}, &found)
	return found
}

// Conjunctions returns, for the whole expression and then for each side of an ||, the comparisons of variables
// with strings that must all hold for it to.
func Conjunctions(e *Expression) [][]Reading {
	all := [][]Reading{nil}
	var gather func(node celast.Expr, into int)
	gather = func(node celast.Expr, into int) {
		switch call := node.AsCall(); {
		case node.Kind() != celast.CallKind:
		case call.FunctionName() == operators.LogicalAnd:
			for _, side := range call.Args() {
				gather(side, into)
			}
		case call.FunctionName() == operators.LogicalOr:
			for _, side := range call.Args() {
				all = append(all, nil)
				gather(side, len(all)-1)
			}
		default:
			if reading, ok := (locals{}).comparison(node); ok && len(reading.Path) == 1 {
				all[into] = append(all[into], reading)
			}
		}
	}
	gather(e.tree.Expr(), 0)
	return all
}

// locals has the variables of comprehensions, with the path that each stands for or else nil.
type locals map[string][]string

func walk(node celast.NavigableExpr, scope locals, found *[]Reading) {
	if reading, ok := scope.comparison(node); ok {
		*found = append(*found, reading)
		return
	}
	if path := scope.path(node); path != nil {
		*found = append(*found, Reading{Path: path})
		return
	}
	for i, child := range node.Children() {
		// The first child is the range.
		if loop := node.AsComprehension(); node.Kind() == celast.ComprehensionKind && i == 1 {
			over := scope.path(loop.IterRange())
			scope = maps.Clone(scope)
			scope[loop.IterVar()], scope[loop.IterVar2()], scope[loop.AccuVar()] = nil, nil, nil
			if over != nil && !loop.HasIterVar2() {
				scope[loop.IterVar()] = append(over, Item)
			}
		}
		walk(child, scope, found)
	}
}

func (l locals) path(node celast.Expr) []string {
	var operand celast.Expr
	var step string
	switch call := node.AsCall(); node.Kind() {
	case celast.IdentKind:
		if path, isLocal := l[node.AsIdent()]; isLocal {
			return slices.Clip(path)
		}
		return []string{node.AsIdent()}
	case celast.SelectKind:
		operand, step = node.AsSelect().Operand(), node.AsSelect().FieldName()
	case celast.CallKind:
		if !slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()) || call.Args()[1].Kind() != celast.LiteralKind {
			return nil
		}
		operand, step = call.Args()[0], Item
		if key := literals(call.Args()[1]); len(key) == 1 {
			step = key[0]
		}
	default:
		return nil
	}
	if path := l.path(operand); path != nil {
		return append(path, step)
	}
	return nil
}

func (l locals) comparison(node celast.Expr) (Reading, bool) {
	call := node.AsCall()
	if node.Kind() != celast.CallKind || !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
		return Reading{}, false
	}
	place, other := call.Args()[0], call.Args()[1]
	if place.Kind() == celast.LiteralKind && call.FunctionName() != operators.In {
		place, other = other, place
	}
	reading := Reading{Path: l.path(place), Equals: literals(other), Negated: call.FunctionName() == operators.NotEquals}
	return reading, reading.Path != nil && reading.Equals != nil
}

// literals returns a string, or a list of nothing else.
func literals(node celast.Expr) (values []string) {
	nodes := []celast.Expr{node}
	if node.Kind() == celast.ListKind {
		nodes = node.AsList().Elements()
	}
	for _, node := range nodes {
		value, isString := node.AsLiteral().(types.String)
		if !isString {
			return nil
		}
		values = append(values, string(value))
	}
	return values
}

// StringLiteral finds one in the source of an expression.
const StringLiteral = `(?s:""".*?"""|'''.*?'''|[rR]"[^"]*"|[rR]'[^']*'|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')`

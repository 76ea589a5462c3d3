// Package expr keeps the names of an earlier release.
//
// Deprecated: put the expression into a scenario, or use cel-go.
package expr

import (
	moved "github.com/lockstep/lockstep/internal/expr"
)

// Deprecated: see the package.
type (
	Expression       = moved.Expression
	UnknownNameError = moved.UnknownNameError
	Vars             = moved.Vars
)

// Deprecated: see the package.
const (
	Self    = moved.Self
	OldSelf = moved.OldSelf
)

// Deprecated: see the package.
var (
	ErrTooCostly = moved.ErrTooCostly
)

// Deprecated: see the package.
func Compile(source string, variables ...string) (*Expression, error) {
	return moved.Compile(source, variables...)
}

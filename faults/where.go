package faults

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/expr"
)

// What a "where" can come to. An evaluation error is not passed on, since it may quote a Secret.
const (
	whereTrue   = "true"
	whereFalse  = "false"
	whereFailed = "not evaluable (is a field missing?)"
)

// where is the compiled CEL of a [RequestMatcher].
type where struct {
	expression *expr.Expression
}

func compileWhere(source string) (*where, error) {
	expression, err := expr.CompileRequest(source)
	if unknown, ok := errors.AsType[*expr.UnknownNameError](err); ok {
		return nil, fmt.Errorf("%w%s; a request has %s", err, suggest(unknown.Name, expr.RequestVariables), list(expr.RequestVariables))
	}
	return &where{expression: expression}, err
}

func (w *where) eval(r *Request) string {
	resource := r.Resource
	if r.Subresource != "" {
		resource += "/" + r.Subresource
	}
	vars := expr.Vars{
		"from": r.From, "controller": r.Controller, "verb": r.Verb, "group": r.Group, "resource": resource,
		"subresource": r.Subresource, expr.NamespaceAlias: r.Namespace, "name": r.Name, "path": r.Path,
		"fieldManager": r.FieldManager, "contentType": r.ContentType, "command": r.Command,
	}
	if w.expression.Uses("body") {
		if body, err := r.Body.JSON(); err == nil {
			vars["body"] = body
		}
	}
	switch holds, err := w.expression.Eval(vars); {
	case err != nil:
		return whereFailed
	case holds:
		return whereTrue
	}
	return whereFalse
}

package faults

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/lockstep/lockstep/internal/expr"
)

// What a "where" can come to. An evaluation error is not passed on, since it may quote a Secret.
const (
	whereTrue   = "true"
	whereFalse  = "false"
	whereFailed = "not evaluable (is a field missing?)"
)

// namespaceAlias stands in for "namespace", which CEL reserves. It has the same length, so that the
// columns in messages stay right.
const namespaceAlias = "nameSpace"

var whereVariables = []string{
	"from", "controller", "verb", "group", "resource", "subresource", "namespace", "name", "path",
	"fieldManager", "contentType", "body",
}

// celToken matches string literals and field selections too, so that a word inside one is left alone.
var celToken = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|[rR]"[^"]*"|[rR]'[^']*'|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\.\??\s*)?\w+`)

// where is the compiled CEL of a [RequestMatcher].
type where struct {
	expression *expr.Expression
}

func compileWhere(source string) (*where, error) {
	source = celToken.ReplaceAllStringFunc(source, func(token string) string {
		if token == "namespace" {
			return namespaceAlias
		}
		return token
	})
	expression, err := expr.Compile(source, append([]string{namespaceAlias}, whereVariables...)...)
	if unknown, ok := errors.AsType[*expr.UnknownNameError](err); ok {
		return nil, fmt.Errorf("%w%s; a request has %s", err, suggest(unknown.Name, whereVariables), list(whereVariables))
	}
	if err != nil {
		return nil, err
	}
	return &where{expression: expression}, nil
}

func (w *where) eval(r *Request) string {
	resource := r.Resource
	if r.Subresource != "" {
		resource += "/" + r.Subresource
	}
	vars := expr.Vars{
		"from": r.From, "controller": r.Controller, "verb": r.Verb, "group": r.Group, "resource": resource,
		"subresource": r.Subresource, namespaceAlias: r.Namespace, "name": r.Name, "path": r.Path,
		"fieldManager": r.FieldManager, "contentType": r.ContentType,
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

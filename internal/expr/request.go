package expr

import (
	"regexp"
)

// NamespaceAlias stands in for "namespace", which CEL reserves. It has the same length, so that the
// columns in messages stay right.
const NamespaceAlias = "nameSpace"

// RequestVariables are those of an expression about a request.
var RequestVariables = []string{
	"from", "controller", "verb", "group", "resource", "subresource", "namespace", "name", "path",
	"fieldManager", "contentType", "command", "body",
}

var (
	requestCompiler = Compiler(append([]string{NamespaceAlias}, RequestVariables...)...)
	// celToken matches string literals and field selections too, so that a word inside one is left alone.
	celToken = regexp.MustCompile(StringLiteral + `|(?:\.\??\s*)?\w+`)
)

// CompileRequest is [Compile] for an expression about a request.
func CompileRequest(source string) (*Expression, error) {
	return requestCompiler(celToken.ReplaceAllStringFunc(source, func(word string) string {
		if word == "namespace" {
			return NamespaceAlias
		}
		return word
	}))
}

package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// variables are those that a shell starts with.
type variables map[string]expand.Variable

// startingVariables sets all that the interpreter would otherwise take from the real process.
func startingVariables(env environment, special map[string]string) variables {
	text := func(value string) expand.Variable { return expand.Variable{Set: true, Kind: expand.String, Str: value} }
	vars := variables{"UID": text("0"), "EUID": text("0"), "GID": text("0"), "HOME": text("/root")}
	for name, value := range env {
		vars[name] = expand.Variable{Set: true, Exported: true, Kind: expand.String, Str: value}
	}
	for name, value := range special {
		vars[reserved+name] = text(value)
	}
	return vars
}

func (v variables) Get(name string) expand.Variable { return v[name] }

func (v variables) Each(yield func(string, expand.Variable) bool) {
	for name, variable := range v {
		if !yield(name, variable) {
			return
		}
	}
}

func (f frame) exported() environment {
	env := environment{}
	seen := 0
	for name, variable := range f.Env.Each {
		if seen++; variable.Exported && variable.IsSet() && variable.Kind == expand.String && !strings.HasPrefix(name, reserved) {
			env[name] = variable.Str
		} else {
			delete(env, name) // An inner scope hides an outer one.
		}
	}
	_ = f.task.charge(work(seen) * variableWork)
	return env
}

func (sh *shell) assign(name, value string) {
	sh.run(&syntax.CallExpr{Assigns: []*syntax.Assign{{Name: &syntax.Lit{Value: name}, Value: quoted(value)}}})
}

// declaration runs the likes of "export $(cat file)" with the words quoted, since the interpreter would expand them twice.
func declaration(variant *syntax.Lit, named []*syntax.Assign) hook {
	return func(f frame, words []string) error {
		clause := &syntax.DeclClause{Variant: variant}
		for _, word := range words {
			name, value, hasValue := strings.Cut(word, "=")
			assign := &syntax.Assign{Name: &syntax.Lit{Value: name}, Naked: !hasValue}
			if hasValue {
				assign.Value = quoted(value)
			}
			clause.Args = append(clause.Args, assign)
		}
		clause.Args = append(clause.Args, named...)
		f.run(clause)
		return nil
	}
}

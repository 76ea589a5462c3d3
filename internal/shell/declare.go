package shell

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// declaration is export, readonly, local, declare or typeset.
func (sh *shell) declaration(clause *syntax.DeclClause) status {
	variant := clause.Variant.Value
	flags := map[string]string{"export": "x", "readonly": "r"}[variant]
	scoped := flags == ""
	if len(clause.Assigns) > 0 || variant == "nameref" || scoped && variant != "local" && !sh.needsBash(variant) {
		return sh.giveUp("such a use of " + variant)
	}
	var assignments []*syntax.Assign
	// All words are expanded before the first is assigned.
	for _, arg := range clause.Args {
		switch {
		case arg.Name == nil:
			for _, word := range sh.fields(arg.Value) {
				name, value, hasValue := strings.Cut(word, "=")
				if letters, isFlag := strings.CutPrefix(word, "-"); isFlag && sh.bash {
					flags += letters
				} else {
					assignments = append(assignments, &syntax.Assign{Name: &syntax.Lit{Value: name}, Value: asIs(value), Naked: !hasValue})
				}
			}
		case arg.Array != nil:
			assignments = append(assignments, sh.expandArray(arg))
		default:
			expanded := *arg
			expanded.Value = asIs(sh.text(arg.Value))
			assignments = append(assignments, &expanded)
		}
	}
	level := len(sh.scopes) - 1
	for level > 0 && !sh.scopes[level].ofFunction {
		level--
	}
	switch {
	case sh.stopped():
		return sh.exit
	case len(assignments) == 0 || strings.Trim(flags, "aAgirx-") != "":
		return sh.giveUp(strings.TrimSuffix(variant+" -"+flags, " -"))
	case variant == "local" && level == 0 && !sh.bash:
		return sh.fatal(errors.New("local: not in a function"))
	case variant == "local" && level == 0:
		sh.complain(errors.New("local: can only be used in a function"))
		return 1
	}
	for _, a := range assignments {
		if !syntax.ValidName(a.Name.Value) {
			return sh.fatal(fmt.Errorf("%s: bad variable name", a.Name.Value))
		}
		if scoped && level > 0 && !strings.Contains(flags, "g") {
			sh.makeLocal(level, a.Name.Value)
		}
		sh.declare(a, flags)
	}
	return 0
}

func asIs(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

func (sh *shell) expandArray(a *syntax.Assign) *syntax.Assign {
	expanded := *a
	expanded.Array = &syntax.ArrayExpr{}
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			expanded.Array.Elems = append(expanded.Array.Elems, element)
			continue
		}
		for _, field := range sh.fields(element.Value) {
			expanded.Array.Elems = append(expanded.Array.Elems, &syntax.ArrayElem{Value: asIs(field)})
		}
	}
	return &expanded
}

func (sh *shell) makeLocal(level int, name string) {
	at, outer := sh.lookUp(name)
	switch {
	case at > level || at > 0 && !sh.scopes[at].ofFunction || outer.ReadOnly:
		sh.giveUp("a local " + name + " that is read-only or set for one command")
	case at < level:
		sh.store(level, name, variable{Variable: expand.Variable{Local: true, Exported: outer.Exported}})
	}
}

func (sh *shell) declare(a *syntax.Assign, flags string) {
	name := a.Name.Value
	level, v := sh.lookUp(name)
	v.integer = v.integer || strings.Contains(flags, "i")
	kind := v.Kind
	if strings.Contains(flags, "A") {
		kind = expand.Associative
	} else if strings.Contains(flags, "a") {
		kind = expand.Indexed
	}
	if kind != v.Kind && v.IsSet() || level > 0 && (strings.Contains(flags, "g") || !sh.scopes[level].ofFunction) {
		sh.giveUp("such a declaration of " + name)
	}
	v.Kind = kind
	sh.store(level, name, v)
	if !a.Naked {
		sh.assign(a)
	}
	level, v = sh.lookUp(name)
	v.Exported = v.Exported || strings.Contains(flags, "x")
	v.ReadOnly = v.ReadOnly || strings.Contains(flags, "r")
	sh.store(level, name, v)
}

var keyedName = regexp.MustCompile(`^(\w+)\[([\w.-]+)\]$`)

func unsetBuiltin(sh *shell, c *call) error {
	o, err := c.parse("+f v")
	if err != nil {
		return err
	}
	for _, name := range o.operands {
		level, v := sh.lookUp(name)
		switch {
		case o.has("f") || sh.bash && !o.has("v") && !v.Declared() && sh.functions[name] != nil:
			delete(sh.functions, name)
		case !syntax.ValidName(name):
			if !sh.unsetKey(name) {
				return errNotModelled
			}
		case v.ReadOnly && sh.bash:
			c.complain(fmt.Errorf("%s: cannot unset: readonly variable", name))
		case v.ReadOnly:
			return sh.fatal(fmt.Errorf("%s: is read only", name))
		case level == 0:
			sh.remove(level, name)
		case !sh.scopes[level].ofFunction || sh.bash && slices.ContainsFunc(sh.scopes[level+1:], func(s scope) bool { return s.ofFunction }):
			return NotModelled("unset of a caller's variable")
		default:
			sh.store(level, name, variable{Variable: expand.Variable{Local: true}})
		}
	}
	return nil
}

func (sh *shell) unsetKey(element string) bool {
	match := keyedName.FindStringSubmatch(element)
	if match == nil {
		return false
	}
	level, v := sh.lookUp(match[1])
	if v.Kind != expand.Associative || v.ReadOnly {
		return false
	}
	v.Map = maps.Clone(v.Map)
	delete(v.Map, match[2])
	sh.store(level, match[1], v)
	return true
}

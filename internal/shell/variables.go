package shell

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	wordBytes     = 16
	variableBytes = 128
	bashVersion   = "5.2.15(1)-release"
)

// variable is never changed in place, so that forks can share its lists.
type variable struct {
	expand.Variable
	integer bool
}

// scope has the global variables, a function's, or those that are set for one command.
type scope struct {
	variables  map[string]variable
	ofFunction bool
}

// unmodelledInBash are variables that bash would set.
var unmodelledInBash = strings.Fields(`BASH BASHOPTS BASH_ARGC BASH_ARGV BASH_ARGV0 BASH_COMMAND BASH_LINENO BASH_SOURCE BASH_SUBSHELL
	BASH_EXECUTION_STRING DIRSTACK GROUPS HOSTTYPE MACHTYPE OPTERR SHELL SHELLOPTS TERM`)

func textVariable(text string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: text}
}

func numberVariable[N ~int | ~int64 | ~uint8 | ~uint32](n N) expand.Variable {
	return textVariable(strconv.FormatInt(int64(n), 10))
}

func listVariable(list []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: list}
}

func (sh *shell) importVariables(env environment) {
	sh.openScope(false)
	env = maps.Clone(env)
	level, _ := strconv.Atoi(env["SHLVL"])
	env["SHLVL"], env["PWD"] = strconv.Itoa(level+1), sh.dir
	delete(env, "IFS")
	for name, value := range env {
		sh.store(0, name, variable{Variable: expand.Variable{Set: true, Exported: true, Kind: expand.String, Str: value}})
	}
	sh.setText("IFS", " \t\n")
	sh.setText("OPTIND", "1")
}

// openScope returns what closes it.
func (sh *shell) openScope(ofFunction bool) func() {
	level := len(sh.scopes)
	sh.scopes = append(sh.scopes, scope{map[string]variable{}, ofFunction})
	return func() {
		for name := range sh.scopes[level].variables {
			sh.remove(level, name)
		}
		sh.scopes = sh.scopes[:level]
	}
}

// lookUp returns the innermost scope that has the name, or else the global one.
func (sh *shell) lookUp(name string) (level int, v variable) {
	for level = len(sh.scopes) - 1; level > 0; level-- {
		if _, found := sh.scopes[level].variables[name]; found {
			break
		}
	}
	return level, sh.scopes[level].variables[name]
}

func (sh *shell) store(level int, name string, v variable) {
	sh.remove(level, name)
	sh.scopes[level].variables[name] = v
	sh.hold(v.size())
	_ = sh.task.charge(work(1+len(v.List)+len(v.Map)) * variableWork)
}

func (sh *shell) remove(level int, name string) {
	if old, found := sh.scopes[level].variables[name]; found {
		sh.hold(-old.size())
		delete(sh.scopes[level].variables, name)
	}
}

func (v variable) size() int {
	size := variableBytes + len(v.Str) + sizeOf(v.List)
	for key, value := range v.Map {
		size += len(key) + len(value) + 2*wordBytes
	}
	return size
}

func sizeOf(words []string) (size int) {
	for _, word := range words {
		size += len(word) + wordBytes
	}
	return size
}

// shadow readies a variable to be set for one command.
func (sh *shell) shadow(name string) {
	_, v := sh.lookUp(name)
	v.Exported = true
	sh.store(len(sh.scopes)-1, name, v)
}

// Get implements [expand.Environ].
func (sh *shell) Get(name string) expand.Variable {
	if position, err := strconv.Atoi(name); err == nil && position > 0 && position <= len(sh.params) {
		return textVariable(sh.params[position-1])
	}
	switch name {
	case "@", "*":
		return listVariable(append([]string{}, sh.params...))
	case "0":
		return textVariable(sh.name)
	case "#":
		return numberVariable(len(sh.params))
	case "?":
		return numberVariable(sh.exit)
	case "$":
		return numberVariable(sh.pid)
	case "!":
		if sh.lastJob != 0 {
			return numberVariable(sh.lastJob)
		}
	case "RANDOM":
		return numberVariable(rand.IntN(1 << 15))
	}
	_, v := sh.lookUp(name)
	switch {
	case v.Declared():
		return v.Variable
	// With a space, the library asks for a user's home folder before it looks at the real system.
	case name == "-" || name == "_" || name == "PPID" || strings.Contains(name, " "), sh.bash && slices.Contains(unmodelledInBash, name):
		sh.giveUp("the variable " + name)
		return textVariable("")
	case sh.bash:
		return sh.bashVariable(name)
	case name == "EPOCHSECONDS" || name == "EPOCHREALTIME" || name == "FUNCNAME":
		sh.giveUp("the variable " + name + " in sh")
	}
	return expand.Variable{}
}

func (sh *shell) bashVariable(name string) expand.Variable {
	now := time.Now()
	switch name {
	case "SECONDS":
		return numberVariable(now.Unix() - sh.started.Unix())
	case "EPOCHSECONDS":
		return numberVariable(now.Unix())
	case "EPOCHREALTIME":
		return textVariable(fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000))
	case "SRANDOM":
		return numberVariable(rand.Uint32())
	case "BASHPID":
		return numberVariable(sh.task.pid)
	case "UID", "EUID":
		return numberVariable(sh.call(nil).user())
	case "OSTYPE":
		return textVariable("linux-gnu")
	case "BASH_VERSION":
		return textVariable(bashVersion)
	case "BASH_VERSINFO":
		return listVariable(strings.FieldsFunc(bashVersion, func(r rune) bool { return strings.ContainsRune(".()-", r) }))
	case "PIPESTATUS":
		if sh.raced {
			sh.giveUp(racedPipe)
		}
		var statuses []string
		for _, exit := range sh.statuses {
			statuses = append(statuses, strconv.Itoa(int(exit)))
		}
		return listVariable(statuses)
	case "FUNCNAME":
		if len(sh.calls) > 0 {
			names := slices.Clone(sh.calls)
			slices.Reverse(names)
			if !sh.inline {
				names = append(names, "main")
			}
			return listVariable(names)
		}
	}
	return expand.Variable{}
}

// Each implements [expand.Environ]. An inner scope comes after an outer one.
func (sh *shell) Each(yield func(string, expand.Variable) bool) {
	for _, s := range sh.scopes {
		for name, v := range s.variables {
			if !yield(name, v.Variable) {
				return
			}
		}
	}
}

// Set implements [expand.WriteEnviron]. The variable keeps its attributes.
func (sh *shell) Set(name string, value expand.Variable) error {
	level, old := sh.lookUp(name)
	switch {
	case old.ReadOnly:
		return fmt.Errorf("%s: is read only", name)
	case name == "RANDOM":
		sh.giveUp("a seed for RANDOM")
	case name == "SECONDS" && sh.bash:
		seconds, _ := strconv.Atoi(value.Str)
		sh.started = time.Now().Add(-time.Duration(seconds) * time.Second)
		return nil
	case name == "OPTIND":
		sh.optionAt = 0
	}
	value.Exported = old.Exported || sh.options["allexport"]
	value.Local = old.Local
	sh.store(level, name, variable{value, old.integer})
	return nil
}

func (sh *shell) setText(name, text string) {
	sh.setElement(name, nil, text, false)
}

func (sh *shell) setOrFail(name string, value expand.Variable) {
	if !sh.stopped() {
		sh.checkExpansion(sh.Set(name, value))
	}
}

func (sh *shell) assign(a *syntax.Assign) {
	if (a.Append || a.Index != nil) && !sh.needsBash("an assignment with += or [ ]") {
		return
	}
	if a.Array != nil {
		sh.assignList(a.Name.Value, a.Array, a.Append)
		return
	}
	sh.setElement(a.Name.Value, a.Index, sh.text(a.Value), a.Append)
}

// setElement sets a plain variable if index is nil.
func (sh *shell) setElement(name string, index syntax.ArithmExpr, text string, appends bool) {
	_, v := sh.lookUp(name)
	value := func(old string) string {
		switch {
		case v.integer && appends:
			return strconv.Itoa(sh.evaluateText(old) + sh.evaluateText(text))
		case v.integer:
			return strconv.Itoa(sh.evaluateText(text))
		case appends:
			return old + text
		}
		return text
	}
	if index == nil && v.Kind != expand.Indexed && v.Kind != expand.Associative {
		sh.setOrFail(name, textVariable(value(v.Str)))
		return
	}
	if v.Kind == expand.Associative {
		key := sh.key(index)
		entries := map[string]string{}
		maps.Copy(entries, v.Map)
		entries[key] = value(entries[key])
		sh.setOrFail(name, expand.Variable{Set: true, Kind: expand.Associative, Map: entries})
		return
	}
	list, at := elementsOf(v), sh.arithmetic(index)
	if at < 0 || at > len(list) {
		sh.giveUp("an array with gaps")
		return
	}
	if at == len(list) {
		list = append(list, "")
	}
	list[at] = value(list[at])
	sh.setOrFail(name, listVariable(list))
}

func elementsOf(v variable) []string {
	if v.Kind == expand.String && v.IsSet() {
		return []string{v.Str}
	}
	return slices.Clone(v.List)
}

func (sh *shell) key(index syntax.ArithmExpr) string {
	word, isWord := index.(*syntax.Word)
	if !isWord {
		sh.giveUp("a key without quotes")
	}
	return sh.text(word)
}

func (sh *shell) assignList(name string, array *syntax.ArrayExpr, appends bool) {
	_, v := sh.lookUp(name)
	var list []string
	entries := map[string]string{}
	if appends {
		list = elementsOf(v)
		maps.Copy(entries, v.Map)
	}
	for _, element := range array.Elems {
		switch {
		case v.integer || (element.Index != nil) != (v.Kind == expand.Associative):
			sh.giveUp("such an assignment to the array " + name)
		case element.Index != nil:
			entries[sh.key(element.Index)] = sh.text(element.Value)
		default:
			list = append(list, sh.fields(element.Value)...)
		}
	}
	if v.Kind == expand.Associative {
		sh.setOrFail(name, expand.Variable{Set: true, Kind: expand.Associative, Map: entries})
	} else {
		sh.setOrFail(name, listVariable(list))
	}
}

func (sh *shell) exported() environment {
	env := environment{}
	seen := 0
	for name, v := range sh.Each {
		seen++
		if v.Exported && v.IsSet() && v.Kind == expand.String {
			env[name] = v.Str
		} else if v.IsSet() || !sh.bash {
			delete(env, name) // An inner scope hides an outer one.
		}
	}
	_ = sh.task.charge(work(seen) * variableWork)
	return env
}

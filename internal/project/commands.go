package project

import (
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for text that only running something would give.
const unknown = "\x01"

// commandsIn returns the words of each command of a script, in the order in which they stand. Nothing is run.
func commandsIn(script string, env map[string]string) (commands [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	config := &expand.Config{
		Env:      expand.FuncEnviron(func(name string) string { return env[name] }),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(out, unknown); return err },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		hasProcess := false
		syntax.Walk(call, func(inner syntax.Node) bool {
			_, isProcess := inner.(*syntax.ProcSubst)
			hasProcess = hasProcess || isProcess
			return true
		})
		if hasProcess {
			return false
		}
		words, _ := expand.Fields(config, call.Args...) // what cannot be read is no build
		// A variable may have held assignments.
		if first := slices.IndexFunc(words, func(word string) bool { return word != unknown && !strings.Contains(word, "=") }); first >= 0 {
			commands = append(commands, words[first:])
		}
		return false
	})
	return commands
}

// binary is a Go program, and how it is built.
type binary struct {
	pkg           string
	tags, ldflags []string
	// output is relative to where it is built, unless it is absolute.
	output string
}

// flagsWithValue are those of go build that take the next word.
var flagsWithValue = []string{"o", "tags", "ldflags", "gcflags", "asmflags", "mod", "modfile", "p", "buildmode", "installsuffix", "pgo", "C"}

// goBuild reads a command, which may be no go build or go install of the project's.
func (r *reader) goBuild(words []string) (built binary, ok bool) {
	if len(words) < 2 || path.Base(words[0]) != "go" && words[0] != unknown || words[1] != "build" && words[1] != "install" {
		return built, false
	}
	values, target := map[string]string{}, "."
	for i := 2; i < len(words); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch {
		case words[i] == unknown:
		case !strings.HasPrefix(words[i], "-"):
			target = words[i]
		case !hasValue && slices.Contains(flagsWithValue, name) && i+1 < len(words):
			i++
			values[name] = words[i]
		default:
			values[name] = value
		}
	}
	if built.pkg = r.mainAt(target); built.pkg == "" {
		return built, false
	}
	built.tags, built.ldflags = knownTags(values["tags"]), knownStamps(values["ldflags"])
	name := path.Base(path.Join(r.module, built.pkg))
	switch built.output = values["o"]; {
	case words[1] == "install":
		built.output = "/go/bin/" + name
	case built.output == "" || strings.HasSuffix(built.output, "/"):
		built.output += name
	}
	return built, true
}

// mainAt returns the main package that a folder, a file or an import path means, or "".
func (r *reader) mainAt(target string) string {
	if strings.HasSuffix(target, ".go") {
		target = path.Dir(target)
	}
	if rest, isOwn := strings.CutPrefix(target, r.module); isOwn && r.module != "" {
		target = "./" + rest
	}
	if pkg := packageAt(strings.TrimSuffix(strings.TrimPrefix(target, unknown+"/"), "/...")); slices.Contains(r.mains, pkg) {
		return pkg
	}
	return ""
}

// Without cgo these tags change nothing, and timetzdata is always set. Each would cost a build of everything.
var needlessTags = []string{"timetzdata", "netgo", "osusergo", "static_build", "strictfipsruntime"}

func knownTags(list string) []string {
	tags := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	return slices.DeleteFunc(tags, func(tag string) bool {
		return strings.ContainsAny(tag, unknown+"{}") || slices.Contains(needlessTags, tag)
	})
}

var stamp = regexp.MustCompile(`-X[ =]['"]?([\w./-]+=[\w.+/:-]+)['"]?(\s|$)`)

// knownStamps returns the linker's -X flags whose values are fixed. Its other flags change no behaviour.
func knownStamps(flags string) (stamps []string) {
	for _, found := range stamp.FindAllStringSubmatch(flags, -1) {
		stamps = append(stamps, "-X "+found[1])
	}
	return stamps
}

package shell

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	wordBytes     = 64
	variableBytes = 128
	auditBytes    = 128 << 10
	commandBytes  = 1 << 10 // what a command may add to the variables without a meter seeing it
)

// memory is what a shell knows of its own size.
type memory struct {
	held      int // as of the last audit
	variables int // as of the last audit
	unaudited int
	expanded  int // since the last command
}

// account is called at each command.
func (f frame) account() {
	f.memory.expanded = 0
	if f.memory.unaudited += commandBytes; f.memory.unaudited < auditBytes {
		return
	}
	size, items, variables := sizeOf(f.runner.Params), len(f.runner.Params), 0
	for name, variable := range f.Env.Each {
		total, _ := measure(variable)
		size += variableBytes + len(name) + total
		items += len(variable.List) + len(variable.Map)
		variables++
	}
	f.task.process.hold(size - f.memory.held)
	f.memory = memory{held: size, variables: variables}
	_ = f.task.charge(work(size)/4 + work(items+variables)*variableWork)
}

// expand is called before so many bytes are expanded.
func (sh *shell) expand(bytes int) error {
	sh.memory.unaudited += bytes
	if sh.memory.expanded += bytes; sh.memory.expanded > maxWordBytes {
		return sh.task.outOfMemory()
	}
	return sh.task.charge(work(bytes) * textWork)
}

func sizeOf(words []string) int {
	total, _ := measure(expand.Variable{List: words})
	return total
}

func measure(v expand.Variable) (total, longest int) {
	total, longest = len(v.Str), len(v.Str)
	for _, item := range v.List {
		total, longest = total+len(item)+16, max(longest, len(item))
	}
	for key, item := range v.Map {
		total, longest = total+len(key)+len(item)+wordBytes, max(longest, len(item))
	}
	return total, longest
}

// meter returns a word part that expands to nothing, once it has checked how large the word is about to get.
// It is "$(<name)", the one expansion that calls a handler without forking or changing "$?".
func (r *rewriter) meter(parts []syntax.WordPart) syntax.WordPart {
	name := r.add(func(f frame, _ []string) error { return f.expand(wordBytes + f.estimate(parts)) })
	return &syntax.CmdSubst{Stmts: []*syntax.Stmt{{Redirs: []*syntax.Redirect{{Op: syntax.RdrIn, Word: quoted(name)}}}}}
}

// openMeter is all that the interpreter opens, since every redirection is rewritten.
func openMeter(ctx context.Context, name string, _ int, _ fs.FileMode) (io.ReadWriteCloser, error) {
	f := frameOf(ctx)
	return nothing{}, f.hooks.get(name)(f, nil)
}

type nothing struct{ io.ReadWriter }

func (nothing) WriteTo(io.Writer) (int64, error) { return 0, nil }
func (nothing) Close() error                     { return nil }

// estimate bounds the size of the parts, except for the words inside them, which have their own meters.
func (f frame) estimate(parts []syntax.WordPart) (bytes int) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			bytes += len(part.Value)
		case *syntax.SglQuoted:
			bytes += len(part.Value)
		case *syntax.DblQuoted:
			bytes += f.estimate(part.Parts)
		case *syntax.ParamExp:
			bytes += f.estimateParameter(part)
		}
	}
	return min(bytes, maxWordBytes+1)
}

func (f frame) estimateParameter(p *syntax.ParamExp) int {
	variable := f.lookUp(p.Param.Value)
	size, longest := measure(variable)
	if index, ok := p.Index.(*syntax.Word); p.Index != nil && (!ok || index.Lit() != "@" && index.Lit() != "*") {
		size = longest + size/64
	}
	if p.Excl {
		target, _ := measure(f.lookUp(variable.String()))
		size += target
	}
	switch {
	case p.Length:
		return size / 64
	case p.Repl != nil && p.Repl.All && p.Repl.With != nil:
		return (size + 1) * max(1, f.estimate(p.Repl.With.Parts))
	}
	return size
}

func (f frame) lookUp(name string) expand.Variable {
	if len(name) == 1 && strings.Contains("@*", name) {
		return expand.Variable{List: f.runner.Params}
	}
	if len(name) == 1 && name[0] >= '1' && int(name[0]-'1') < min(9, len(f.runner.Params)) {
		return expand.Variable{Kind: expand.String, Str: f.runner.Params[name[0]-'1']}
	}
	_, variable := f.Env.Get(name).Resolve(f.Env)
	return variable
}

package shell

import (
	"reflect"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// The words by which a rewritten script calls back.
const (
	reserved         = "lockstep:"
	hookWord         = reserved + "hook"
	substitutionWord = reserved + "substitute"
	statusWord       = reserved + "status"
	lastWord         = reserved + "last" // before a command that may take the shell's place
)

const parsedBytesPerByte = 32

// hook does the work of a piece of syntax. It returns what frame.execute does.
type hook func(f frame, args []string) error

// script is parsed and rewritten source.
type script struct {
	body    *syntax.Block
	hooks   []string
	bytes   int
	lasting bool // it has functions or jobs, which outlive its run
}

// hooks belong to a shell and its forks.
type hooks struct {
	mu      sync.Mutex
	byName  map[string]hook
	count   int
	lasting map[string]*script // by source
	bytes   int
}

func newHooks() *hooks { return &hooks{byName: map[string]hook{}, lasting: map[string]*script{}} }

func (h *hooks) lock() (unlock func()) {
	h.mu.Lock()
	return h.mu.Unlock
}

func (h *hooks) add(run hook) string {
	defer h.lock()()
	h.count++
	name := reserved + strconv.Itoa(h.count)
	h.byName[name] = run
	return name
}

func (h *hooks) remove(name string) {
	defer h.lock()()
	delete(h.byName, name)
}

func (h *hooks) get(name string) hook {
	defer h.lock()()
	if run := h.byName[name]; run != nil {
		return run
	}
	return func(frame, []string) error { return statusNotFound }
}

func (h *hooks) heldBytes() int {
	defer h.lock()()
	return h.bytes
}

func (h *hooks) compiled(source string) *script {
	defer h.lock()()
	return h.lasting[source]
}

// compile parses and rewrites source. With replaceable, its last command may take the shell's place.
func (sh *shell) compile(source string, replaceable bool) (*script, error) {
	if len(source) > maxScriptBytes {
		return nil, errNotModelled
	}
	if err := sh.task.charge(work(len(source)) * textWork); err != nil {
		return nil, err
	}
	if known := sh.hooks.compiled(source); known != nil {
		return known, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		sh.complain("syntax error: %v", err)
		return nil, statusUsage
	}
	s := &script{body: &syntax.Block{Stmts: file.Stmts}, bytes: len(source) * parsedBytesPerByte}
	if replaceable {
		markLast(file.Stmts)
	}
	r := &rewriter{script: s, table: sh.hooks}
	r.walk(reflect.ValueOf(s.body), 0)

	sh.task.process.hold(s.bytes)
	unlock := sh.hooks.lock()
	sh.hooks.bytes += s.bytes
	if s.lasting = s.lasting && !r.unsupported; s.lasting && !replaceable {
		sh.hooks.lasting[source] = s
	}
	unlock()
	if r.unsupported {
		sh.discard(s)
		return nil, errNotModelled
	}
	return s, nil
}

// discard frees a script that has run, so that eval in an endless loop does not grow.
func (sh *shell) discard(s *script) {
	if s.lasting {
		return
	}
	sh.task.process.hold(-s.bytes)
	defer sh.hooks.lock()()
	sh.hooks.bytes -= s.bytes
	for _, name := range s.hooks {
		delete(sh.hooks.byName, name)
	}
}

func quoted(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

func literal(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
}

func callOf(words ...string) *syntax.CallExpr {
	command := &syntax.CallExpr{}
	for _, word := range words {
		command.Args = append(command.Args, quoted(word))
	}
	return command
}

func statements(commands ...syntax.Command) []*syntax.Stmt {
	list := make([]*syntax.Stmt, len(commands))
	for i, command := range commands {
		list[i] = &syntax.Stmt{Cmd: command}
	}
	return list
}

func blockOf(list ...*syntax.Stmt) *syntax.Block { return &syntax.Block{Stmts: list} }

// unchecked has the command's status, but "set -e" does not act on it.
func unchecked(command syntax.Command) *syntax.Stmt {
	return &syntax.Stmt{Cmd: &syntax.BinaryCmd{Op: syntax.AndStmt, X: &syntax.Stmt{Cmd: command}, Y: &syntax.Stmt{Cmd: blockOf()}}}
}

package shell

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type redirection struct {
	fd int
	op syntax.RedirOperator
}

var (
	inputOperators = []syntax.RedirOperator{syntax.RdrIn, syntax.RdrInOut, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc}
	fileOperators  = map[syntax.RedirOperator]access{
		syntax.RdrIn: reading, syntax.RdrInOut: updating, syntax.RdrOut: truncating, syntax.RdrClob: truncating,
		syntax.AppOut: appending, syntax.RdrAll: truncating, syntax.AppAll: appending,
	}
	documentEscapes = strings.NewReplacer(`\$`, `$`, "\\`", "`", `\\`, `\`)
	wordEscape      = regexp.MustCompile(`\\(.)`)
	indentation     = regexp.MustCompile(`\n\t+`)
)

// rewriteRedirections returns a call whose arguments are the targets, which the interpreter expands.
func (r *rewriter) rewriteRedirections(command syntax.Command, written []*syntax.Redirect) syntax.Command {
	var redirections []redirection
	var targets []*syntax.Word
	for _, w := range written {
		fd := 1
		if slices.Contains(inputOperators, w.Op) {
			fd = 0
		}
		if w.N != nil {
			var err error
			if fd, err = strconv.Atoi(w.N.Value); err != nil || fd >= maxDescriptors {
				r.unsupported = true
			}
		}
		redirections = append(redirections, redirection{fd: fd, op: w.Op})
		targets = append(targets, target(w))
	}
	if command == nil {
		command = blockOf()
	}
	return r.callTo(redirected(command, redirections), targets...)
}

// target returns a word that expands to exactly one field: the file's name, or the document.
func target(w *syntax.Redirect) *syntax.Word {
	parts := []syntax.WordPart{&syntax.SglQuoted{}}
	isDocument := w.Op == syntax.Hdoc || w.Op == syntax.DashHdoc
	word := w.Word
	if isDocument {
		if word = w.Hdoc; word == nil {
			return quoted("")
		}
	}
	delimiter := w.Word.Lit()
	startsLine := true
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if w.Op == syntax.DashHdoc {
				if text = indentation.ReplaceAllString(text, "\n"); startsLine {
					text = strings.TrimLeft(text, "\t")
				}
			}
			switch {
			case isDocument && delimiter != "" && !strings.Contains(delimiter, `\`):
				text = documentEscapes.Replace(text)
			case isDocument:
			case startsLine && startsWithTilde(part):
				parts = append(parts, &syntax.ParamExp{Param: &syntax.Lit{Value: "HOME"}})
				text = text[1:]
			default:
				text = wordEscape.ReplaceAllString(text, "$1")
			}
			parts = append(parts, &syntax.SglQuoted{Value: text})
			startsLine = false
		case *syntax.CmdSubst:
			parts = append(parts, part)
			startsLine = startsLine && part.Stmts[0].Cmd == nil // A meter takes no room.
		default:
			parts = append(parts, part)
			startsLine = false
		}
	}
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: parts}}}
}

func redirected(command syntax.Command, redirections []redirection) hook {
	return func(f frame, targets []string) error {
		if len(targets) != len(redirections) {
			return status(1) // An expansion failed.
		}
		before, after := f.streams, maps.Clone(f.streams)
		changed := map[int]bool{}
		for i, r := range redirections {
			c := f.call(nil)
			c.streams = after
			s, fds, err := r.open(c, targets[i])
			if err != nil {
				fmt.Fprintf(c.stderr(), "sh: %v\n", err)
				return status(1)
			}
			for _, fd := range fds {
				after[fd], changed[fd] = s, true
			}
		}
		f.streams = after
		if isBareExec(command) {
			return status(0)
		}
		err := f.nest(targets, func() { f.run(command) })
		f.streams = maps.Clone(f.streams)
		for fd := range changed {
			f.streams[fd] = before[fd]
		}
		return err
	}
}

// open returns a stream and the descriptors that get it.
func (r redirection) open(c *call, target string) (stream, []int, error) {
	fds := []int{r.fd}
	switch r.op {
	case syntax.Hdoc, syntax.DashHdoc:
		return textStream(target), fds, nil
	case syntax.WordHdoc:
		return textStream(target + "\n"), fds, nil
	case syntax.RdrAll, syntax.AppAll:
		fds = []int{1, 2}
	case syntax.DplIn, syntax.DplOut:
		fd, err := strconv.Atoi(target)
		switch {
		case target == "-":
			return nil, fds, nil
		case err != nil && r == redirection{fd: 1, op: syntax.DplOut}:
			return redirection{op: syntax.RdrAll}.open(c, target)
		case err != nil || c.streams[fd] == nil:
			return nil, nil, fmt.Errorf("%s: bad file descriptor", target)
		}
		return c.streams[fd], fds, nil
	}
	s, err := c.open(target, fileOperators[r.op])
	return s, fds, err
}

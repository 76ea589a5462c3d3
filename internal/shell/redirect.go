package shell

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	inputOperators = []syntax.RedirOperator{syntax.RdrIn, syntax.RdrInOut, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc}
	fileOperators  = map[syntax.RedirOperator]access{
		syntax.RdrIn: reading, syntax.RdrInOut: updating, syntax.RdrOut: truncating, syntax.RdrClob: truncating,
		syntax.AppOut: appending, syntax.RdrAll: truncating, syntax.AppAll: appending,
	}
	indentation = regexp.MustCompile(`\n\t+`)
)

// redirect applies redirections in turn, until one fails. restore undoes them.
func (sh *shell) redirect(list []*syntax.Redirect) (restore func(), opened bool) {
	if len(list) == 0 {
		return func() {}, true
	}
	defer func(before bool) { sh.survives = before }(sh.survives)
	sh.survives = true
	replaced := streams{}
	restore = func() { sh.streams = sh.streams.with(replaced) }
	for _, r := range list {
		s, fds, err := sh.open(r)
		if err != nil && !sh.stopped() {
			sh.call([]string{sh.name}).complain(err)
		}
		if err != nil || sh.stopped() {
			return restore, false
		}
		for _, fd := range fds {
			if _, saved := replaced[fd]; !saved {
				replaced[fd] = sh.streams[fd]
			}
			sh.streams = sh.streams.with(streams{fd: s})
		}
	}
	return restore, true
}

func (s streams) with(replaced streams) streams {
	s = maps.Clone(s)
	maps.Copy(s, replaced)
	return s
}

// open returns a stream and the descriptors that get it.
func (sh *shell) open(r *syntax.Redirect) (stream, []int, error) {
	fds := []int{1}
	if slices.Contains(inputOperators, r.Op) {
		fds = []int{0}
	}
	if r.N != nil {
		fd, err := strconv.Atoi(r.N.Value)
		if err != nil || fd >= maxDescriptors {
			return nil, nil, NotModelled("the descriptor " + r.N.Value)
		}
		fds = []int{fd}
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return textStream(sh.document(r)), fds, nil
	case syntax.WordHdoc:
		return textStream(sh.text(r.Word) + "\n"), fds, nil
	case syntax.RdrAll, syntax.AppAll:
		fds = []int{1, 2}
	}
	target, err := sh.target(r.Word)
	if err != nil || sh.stopped() {
		return nil, nil, err
	}
	how, isFile := fileOperators[r.Op]
	if !isFile {
		fd, err := strconv.Atoi(target)
		switch {
		case target == "-":
			return nil, fds, nil
		case err == nil && sh.streams[fd] == nil:
			return nil, nil, fmt.Errorf("%s: bad file descriptor", target)
		case err == nil:
			return sh.streams[fd], fds, nil
		case r.Op != syntax.DplOut || r.N != nil:
			return nil, nil, NotModelled("the descriptor " + target)
		}
		how, fds = truncating, []int{1, 2}
	}
	c := sh.call(nil)
	if sh.options["noclobber"] && how == truncating && r.Op != syntax.RdrClob {
		if exists, _ := c.holdsFor("-f", target); exists {
			return nil, nil, fmt.Errorf("%s: cannot overwrite existing file", target)
		}
	}
	s, err := c.open(target, how)
	return s, fds, err
}

func (sh *shell) target(word *syntax.Word) (string, error) {
	if !sh.bash {
		return sh.text(word), nil
	}
	fields := sh.fields(word)
	if len(fields) != 1 {
		return "", fmt.Errorf("%s: ambiguous redirect", sourceOf(word))
	}
	return fields[0], nil
}

func (sh *shell) document(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	delimiter := r.Word.Lit()
	expands := delimiter != "" && !strings.Contains(delimiter, `\`)
	var text strings.Builder
	for i, part := range r.Hdoc.Parts {
		written, isText := part.(*syntax.Lit)
		if !isText {
			if sh.bash && !strings.HasPrefix(sh.separators(), " ") && strings.Contains(sourceOf(part), "*") {
				sh.giveUp("how this bash joins $* in a here-document")
			}
			text.WriteString(joinPieces(sh.pieces(r.Hdoc.Parts[i:i+1], quoted), nil))
			continue
		}
		lines := written.Value
		if r.Op == syntax.DashHdoc {
			lines = indentation.ReplaceAllString(lines, "\n")
			if i == 0 {
				lines = strings.TrimLeft(lines, "\t")
			}
		}
		if expands {
			lines, _ = expand.Document(nil, literal(lines)) // Plain text cannot fail.
		}
		text.WriteString(lines)
	}
	return text.String()
}

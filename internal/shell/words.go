package shell

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// piece is a part of an expanded word. The library's own field splitting drops empty fields and the quotes in ${a:-"b c"}.
type piece struct {
	text string
	kind pieceKind
}

type pieceKind uint8

const (
	quoted   pieceKind = iota
	bare               // as written, and so a pattern
	expanded           // a pattern that IFS splits
	boundary           // between two elements of a list
)

var (
	escapeOrText = regexp.MustCompile(`(?s)\\.|[^\\]+|\\`)
	innerTilde   = regexp.MustCompile(`[=:]~(?:/|$)`)
	// Only BusyBox lets such a pattern match "." and "..".
	dotPattern  = regexp.MustCompile(`(?:^|/)\.\.?[*?\[]`)
	onlyPattern = strings.NewReplacer(`\`, `\\`, `{`, `\{`, `~`, `\~`)
)

// pieces expands the parts of a word, whose plain text is of the given kind.
func (sh *shell) pieces(parts []syntax.WordPart, kind pieceKind) []piece {
	result := expanded
	if kind == quoted {
		result = quoted
	}
	var pieces []piece
	size := 0
	for i, part := range parts {
		if sh.stopped() {
			return nil
		}
		before := len(pieces)
		switch part := part.(type) {
		case *syntax.Lit:
			if kind == quoted {
				pieces = append(pieces, piece{sh.quotedText(part), quoted})
			} else {
				pieces = append(pieces, sh.plainText(part.Value, kind, i == 0, i == len(parts)-1)...)
			}
		case *syntax.SglQuoted:
			if kind == quoted {
				sh.giveUp("single quotes in a quoted ${...}")
			}
			text, _ := expand.Literal(nil, &syntax.Word{Parts: parts[i : i+1]}) // Quotes cannot fail.
			pieces = append(pieces, piece{text, quoted})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, piece{"", quoted})
			}
			pieces = append(pieces, sh.pieces(part.Parts, quoted)...)
		case *syntax.ParamExp:
			pieces = append(pieces, sh.parameter(part, result)...)
		case *syntax.CmdSubst:
			pieces = append(pieces, piece{sh.substitute(part), result})
		case *syntax.ArithmExp:
			pieces = append(pieces, piece{sh.arithmeticText(part.X), result})
		case *syntax.ProcSubst:
			pieces = append(pieces, piece{sh.substituteProcess(part), quoted})
		default:
			sh.giveUp("an extended pattern")
		}
		for _, added := range pieces[before:] {
			size += len(added.text) + 1
		}
		if size > maxWordBytes {
			_ = sh.task.outOfMemory()
		}
	}
	_ = sh.task.charge(work(size) * textWork)
	return pieces
}

func (sh *shell) quotedText(part syntax.WordPart) string {
	text, err := expand.Literal(sh.config(), inQuotes(part))
	sh.checkExpansion(err)
	return text
}

func inQuotes(part syntax.WordPart) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: []syntax.WordPart{part}}}}
}

func (sh *shell) plainText(text string, kind pieceKind, first, last bool) (pieces []piece) {
	user, _, hasSlash := strings.Cut(text, "/")
	switch {
	case innerTilde.MatchString(text):
		sh.giveUp("the ~ in " + text)
	case !first || !strings.HasPrefix(user, "~") || !hasSlash && !last:
	case user == "~":
		pieces = append(pieces, piece{sh.Get("HOME").String(), quoted})
		text = text[1:]
	default:
		sh.giveUp("the home folder " + user)
	}
	for _, run := range escapeOrText.FindAllString(text, -1) {
		if run[0] == '\\' && len(run) > 1 {
			pieces = append(pieces, piece{run[1:], quoted})
		} else {
			pieces = append(pieces, piece{run, kind})
		}
	}
	return pieces
}

func joinPieces(pieces []piece, quote func(string) string) string {
	var text strings.Builder
	for _, p := range pieces {
		if p.kind == quoted && quote != nil {
			p.text = quote(p.text)
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// text expands a word that is neither split nor a pattern.
func (sh *shell) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return joinPieces(sh.pieces(word.Parts, bare), nil)
}

// fields expands the words of a command.
func (sh *shell) fields(words ...*syntax.Word) (fields []string) {
	size := 0
	add := func(word *syntax.Word) bool {
		size += wordBytes
		for _, field := range sh.split(sh.pieces(word.Parts, bare)) {
			matches := sh.glob(field)
			fields = append(fields, matches...)
			size += sizeOf(matches)
		}
		if size > maxWordBytes {
			_ = sh.task.outOfMemory()
		}
		return !sh.stopped()
	}
	for _, word := range words {
		braced := *word
		if !sh.bash && sh.task.process.container.BusyBox || !syntax.SplitBraces(&braced) {
			add(word)
			continue
		}
		for alternative, err := range expand.BracesSeq(nil, &braced) {
			if err != nil {
				_ = sh.task.outOfMemory()
			}
			if err != nil || !sh.needsBash("{a,b}") || !add(alternative) {
				break
			}
		}
	}
	return fields
}

func (sh *shell) separators() string {
	if ifs := sh.Get("IFS"); ifs.IsSet() {
		return ifs.String()
	}
	return " \t\n"
}

// split is POSIX's field splitting.
func (sh *shell) split(pieces []piece) (fields [][]piece) {
	separators := sh.separators()
	var field []piece
	endedByBlank := false
	end := func() {
		fields = append(fields, field)
		field = nil
	}
	for _, p := range pieces {
		switch p.kind {
		case boundary:
			if field != nil {
				end()
			}
			endedByBlank = false
		case quoted, bare:
			field = append(field, p)
		case expanded:
			for text := p.text; text != ""; {
				at := strings.IndexAny(text, separators)
				if at < 0 {
					field = append(field, piece{text, expanded})
					break
				}
				if at > 0 {
					field = append(field, piece{text[:at], expanded})
				}
				blank := strings.IndexByte(" \t\n", text[at]) >= 0
				if field != nil || !blank && !endedByBlank {
					end()
					endedByBlank = blank
				} else if !blank {
					endedByBlank = false
				}
				text = text[at+1:]
			}
		}
	}
	if field != nil {
		end()
	}
	return fields
}

func (sh *shell) glob(field []piece) []string {
	text := joinPieces(field, nil)
	unquoted := joinPieces(field, func(string) string { return "" })
	if sh.options["noglob"] || !strings.ContainsAny(unquoted, "*?") && !strings.Contains(unquoted, "]") {
		return []string{text}
	}
	if !sh.bash && dotPattern.MatchString(text) || strings.Contains(unquoted, `\`) {
		sh.giveUp("the pattern " + text)
	}
	// Without a folder it is rather a stray character, as in "echo [INFO]".
	if star := strings.IndexByte(text, '*'); star > 0 && strings.Contains(text[:star], "/") {
		sh.call(nil).needsListing(path.Dir(text[:star+1]))
	}
	word := &syntax.Word{}
	for _, p := range field {
		if p.kind == quoted {
			word.Parts = append(word.Parts, &syntax.SglQuoted{Value: p.text})
		} else {
			word.Parts = append(word.Parts, &syntax.Lit{Value: onlyPattern.Replace(p.text)})
		}
	}
	matches, err := expand.Fields(&expand.Config{
		Env: expand.ListEnviron("PWD=" + sh.dir), ReadDir2: sh.readFolder, NullGlob: sh.options["nullglob"], DotGlob: sh.options["dotglob"],
	}, word)
	if err != nil {
		sh.giveUp("the pattern " + text)
	}
	return matches
}

func (sh *shell) readFolder(name string) ([]fs.DirEntry, error) {
	c := sh.call(nil)
	dir, err := c.locate(name, true)
	switch {
	case err != nil || dir.Inode == nil:
		return nil, syscall.ENOENT
	case !dir.Inode.Mode.IsDir():
		return nil, syscall.ENOTDIR
	}
	var entries []fs.DirEntry
	for _, child := range c.files().List(dir) {
		if err := sh.task.charge(commandWork); err != nil {
			return nil, err
		}
		if info, err := c.files().Stat(path.Join(dir.Path, child), false); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries, nil
}

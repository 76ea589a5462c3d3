package command

import (
	"regexp"
	"slices"
	"strings"
)

type operator int

const (
	sequence operator = iota // ; or a new line
	and
	or
)

// statement is a simple command, with the operators that it comes after and before.
type statement struct {
	argv          []word
	after, before operator
}

var (
	compoundWords = []string{"if", "for", "while", "until", "case", "select", "function", "{", "!"}
	variableUse   = regexp.MustCompile(`^\$(?:(\w+|[?$!#@*])|\{(\w+)\})`)
	redirection   = regexp.MustCompile(`^\d?>(?:&\d|>?[ \t]*[\w./-]+)`)
)

// parser reads the part of the shell's grammar that is a flat list of simple commands.
type parser struct {
	*reader
	rest string
}

func (r *reader) parse(text string) ([]statement, bool) {
	if !r.spend(text) {
		return nil, false
	}
	p := parser{reader: r, rest: text}
	var script []statement
	var current statement
	end := func(next operator) {
		current.before = next
		script = append(script, current)
		current = statement{after: next}
	}
	for p.rest != "" {
		started := len(current.argv) > 0
		switch {
		case p.take(" "), p.take("\t"), p.take("\\\n"):
		case p.take("#"):
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.take(comment)
		case p.take("\n"):
			if started {
				end(sequence)
			}
		case started && p.take(";"):
			end(sequence)
		case started && p.take("&&"):
			end(and)
		case started && p.take("||"):
			end(or)
		case started && p.take(redirection.FindString(p.rest)):
		default:
			w, ok := p.word()
			if !ok || !started && slices.Contains(compoundWords, w.text) {
				return nil, false
			}
			current.argv = append(current.argv, w)
		}
	}
	if len(current.argv) > 0 {
		end(sequence)
	}
	return script, current.after == sequence
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found && prefix != ""
}

func (p *parser) word() (word, bool) {
	var text strings.Builder
	var opaque, quoted bool
	length := len(p.rest)
	for p.rest != "" && (quoted || !strings.ContainsAny(p.rest[:1], " \t\n;&|<>()")) {
		switch {
		case p.take(`"`):
			quoted = !quoted
		case !quoted && p.take("'"):
			literal, rest, closed := strings.Cut(p.rest, "'")
			if !closed {
				return word{}, false
			}
			text.WriteString(literal)
			p.rest = rest
		case p.take("\\\n"):
		case p.rest[0] == '\\' && len(p.rest) > 1 && (!quoted || strings.ContainsAny(p.rest[1:2], "$`\"\\")):
			text.WriteByte(p.rest[1])
			p.rest = p.rest[2:]
		case p.rest[0] == '$':
			use := variableUse.FindStringSubmatch(p.rest)
			if use == nil {
				return word{}, false
			}
			p.take(use[0])
			value, known := p.variables[use[1]+use[2]]
			if !p.spend(value) {
				return word{}, false
			}
			// Unquoted, the shell would split such a value into words.
			opaque = opaque || !known || !quoted && strings.ContainsAny(value, " \t\n")
			text.WriteString(value)
		case p.rest[0] == '`':
			return word{}, false
		default:
			text.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
		}
	}
	return word{text: text.String(), opaque: opaque}, !quoted && len(p.rest) < length
}

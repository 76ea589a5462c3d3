package shell

import (
	"regexp"
	"strconv"
	"strings"
)

// No Go library has a sed that is kept up, so this is the part of it that manifests use: s, d, p and q, with addresses.

// edit is one command of a sed script.
type edit struct {
	from, to address
	negated  bool
	inRange  bool
	command  byte

	// These are for s.
	expression  *regexp.Regexp
	replacement string
	all, prints bool
}

// address is nil for every line.
type address func(number int, line string, last bool) bool

var (
	lineNumber      = regexp.MustCompile(`^[1-9]\d{0,8}`)
	substituteFlags = regexp.MustCompile(`^[gp]*`)
	replacementPart = regexp.MustCompile(`(?s)\\.|&|\$`)
)

// sedScript is what remains to be read of one.
type sedScript struct {
	text string
	kind expressionSyntax
	err  error
}

func (s *sedScript) take(prefix string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(s.text, " \t"), prefix)
	if found {
		s.text = rest
	}
	return found
}

func (s *sedScript) refuse() {
	if s.err == nil {
		s.err = NotModelled("sed's " + strconv.Quote(s.text))
	}
	s.text = ""
}

// delimited reads up to the delimiter, which a backslash makes plain text.
func (s *sedScript) delimited(delimiter byte) string {
	var text strings.Builder
	for i := 0; i < len(s.text); i++ {
		escaped := s.text[i] == '\\' && i+1 < len(s.text)
		switch {
		case s.text[i] == delimiter:
			s.text = s.text[i+1:]
			return text.String()
		case s.text[i] == '\n', escaped && s.text[i+1] == delimiter && !strings.ContainsRune("/#,:@!%", rune(delimiter)):
			s.refuse()
		case escaped && s.text[i+1] == delimiter:
			i++
			text.WriteByte(delimiter)
		case escaped:
			text.WriteString(s.text[i : i+2])
			i++
		default:
			text.WriteByte(s.text[i])
		}
	}
	s.refuse()
	return ""
}

func (s *sedScript) expression(delimiter byte) *regexp.Regexp {
	source := s.delimited(delimiter)
	if source == "" || strings.Contains(source, `\n`) || strings.Contains(source, `\t`) || strings.Contains(source, `\r`) || strings.Contains(source, `\x`) {
		s.refuse()
	}
	expression, err := compileExpression(source, s.kind)
	if s.err == nil {
		s.err = err
	}
	return expression
}

func (s *sedScript) address() address {
	if digits := lineNumber.FindString(s.text); digits != "" {
		s.take(digits)
		wanted, _ := strconv.Atoi(digits)
		return func(number int, _ string, _ bool) bool { return number == wanted }
	}
	switch {
	case s.take("$"):
		return func(_ int, _ string, last bool) bool { return last }
	case s.take("/"):
		expression := s.expression('/')
		return func(_ int, line string, _ bool) bool { return expression.MatchString(line) }
	}
	return nil
}

func (s *sedScript) edit() *edit {
	e := &edit{from: s.address()}
	if e.from != nil && s.take(",") {
		// A range that ends at a line which has passed has rules of its own.
		if lineNumber.MatchString(s.text) {
			end, _ := strconv.Atoi(lineNumber.FindString(s.text))
			start := e.from
			e.from = func(number int, line string, last bool) bool {
				if number >= end && start(number, line, last) {
					s.err = NotModelled("a range of sed that ends where it begins")
				}
				return start(number, line, last)
			}
		}
		e.to = s.address()
	}
	e.negated = s.take("!")
	for _, command := range "sdpq" {
		if e.command == 0 && s.take(string(command)) {
			e.command = byte(command)
		}
	}
	if e.command == 's' && s.text != "" {
		s.substitution(e)
	}
	if e.command == 0 || e.command == 's' && e.expression == nil || e.command == 'q' && e.to != nil {
		s.refuse()
	}
	if !s.take(";") && !s.take("\n") && strings.TrimSpace(s.text) != "" {
		s.refuse()
	}
	return e
}

func (s *sedScript) substitution(e *edit) {
	delimiter := s.text[0]
	s.text = s.text[1:]
	e.expression = s.expression(delimiter)
	e.replacement = replacementPart.ReplaceAllStringFunc(s.delimited(delimiter), func(part string) string {
		switch escaped := part[1:]; {
		case part == "&":
			return "${0}"
		case part == "$" || escaped == "$":
			return "$$"
		case escaped == "n":
			return "\n"
		case escaped >= "1" && escaped <= "9" && e.expression != nil && int(escaped[0]-'0') <= e.expression.NumSubexp():
			return "${" + escaped + "}"
		case !strings.Contains(`\&/.-"' `, escaped):
			s.err = NotModelled("sed's " + part)
		}
		return part[1:]
	})
	flags := substituteFlags.FindString(s.text)
	s.text = s.text[len(flags):]
	e.all, e.prints = strings.Contains(flags, "g"), strings.Contains(flags, "p")
	if e.all && e.expression != nil && e.expression.MatchString("") {
		s.err = NotModelled("sed's g with an expression that matches nothing")
	}
}

func (e *edit) selects(number int, line string, last bool) bool {
	selected := e.inRange || e.from == nil || e.from(number, line, last)
	if e.inRange {
		e.inRange = !e.to(number, line, last)
	} else {
		e.inRange = selected && e.to != nil
	}
	return selected != e.negated
}

func (e *edit) substitute(line string) (result string, matched bool) {
	at := e.expression.FindStringSubmatchIndex(line)
	switch {
	case at == nil:
		return line, false
	case e.all:
		return e.expression.ReplaceAllString(line, e.replacement), true
	}
	return line[:at[0]] + string(e.expression.ExpandString(nil, e.replacement, line, at)) + line[at[1]:], true
}

func sed(c *call, o options) error {
	sources, files := o.values("e"), o.operands
	if len(sources) == 0 && len(files) > 0 {
		sources, files = files[:1], files[1:]
	}
	if len(sources) == 0 || len(files) > 1 || o.has("i") && len(files) == 0 {
		return errNotModelled
	}
	script := &sedScript{text: strings.Join(sources, "\n")}
	if o.has("E", "r") {
		script.kind = extendedSyntax
	}
	var edits []*edit
	for strings.TrimSpace(script.text) != "" {
		script.text = strings.TrimLeft(script.text, " \t\n")
		edits = append(edits, script.edit())
	}
	if script.err != nil {
		return script.err
	}
	name := append(files, "-")[0]
	if !c.busyBox() {
		c.failure = statusUsage
	}
	input, err := c.readFile(name)
	if err != nil {
		return err
	}
	output, err := c.applyEdits(edits, input, !o.has("n"))
	switch {
	case err != nil:
		return err
	case script.err != nil:
		return script.err
	case o.has("i"):
		return c.replaceFile(name, output)
	}
	return c.print(output)
}

func (c *call) replaceFile(name, content string) error {
	w, err := c.writer(name, truncating)
	if err != nil {
		if !c.busyBox() {
			c.failure = 4
		}
		return err
	}
	return copyStream(w, strings.NewReader(content))
}

func (c *call) applyEdits(edits []*edit, input string, printsAll bool) (string, error) {
	var output strings.Builder
	number, read := 0, 0
	unterminated := false
	for text := range strings.Lines(input) {
		number++
		read += len(text)
		line, terminated := strings.CutSuffix(text, "\n")
		emit := func() {
			output.WriteString(line + "\n")
			unterminated = !terminated
		}
		deleted, quits := false, false
		for _, e := range edits {
			if err := c.task.charge(lineWork + work(len(line))*textWork); err != nil {
				return "", err
			}
			if deleted || quits || !e.selects(number, line, read == len(input)) {
				continue
			}
			prints := e.command == 'p'
			deleted, quits = e.command == 'd', e.command == 'q'
			if e.command == 's' {
				if e.all && len(line)*len(e.replacement) > maxMemoryBytes {
					return "", c.task.outOfMemory()
				}
				line, prints = e.substitute(line)
				prints = prints && e.prints
			}
			if prints && !terminated || quits && !terminated {
				return "", NotModelled("how sed prints a last line without its end")
			}
			if prints {
				emit()
			}
			if output.Len()+len(line) > maxValueBytes {
				return "", c.task.outOfMemory()
			}
		}
		if printsAll && !deleted {
			emit()
		}
		if quits {
			break
		}
	}
	if unterminated {
		return strings.TrimSuffix(output.String(), "\n"), nil
	}
	return output.String(), nil
}

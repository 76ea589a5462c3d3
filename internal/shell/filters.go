package shell

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/lockstep/lockstep/internal/filetree"
)

// eachInputLine passes on the lines of all inputs, without their newline.
func (c *call) eachInputLine(names []string, use func(line string) error) error {
	return c.eachInput(names, func(_ string, r io.Reader) error {
		return c.eachLine(r, func(line string) error { return use(strings.TrimSuffix(line, "\n")) })
	})
}

// grepPattern returns an expression that may match too much if approximate is set.
func grepPattern(patterns []string, o options) (pattern *regexp.Regexp, approximate bool, err error) {
	written := strings.Join(patterns, "\n")
	kind := basicSyntax
	if o.has("E") {
		kind = extendedSyntax
	}
	var alternatives []string
	for source := range strings.SplitSeq(written, "\n") {
		translated, tooWide := regexp.QuoteMeta(source), false
		if !o.has("F") {
			translated, tooWide, err = translateExpression(source, kind)
		}
		if err != nil {
			return nil, false, err
		}
		alternatives = append(alternatives, translated)
		approximate = approximate || tooWide
	}
	source := "(?:" + strings.Join(alternatives, "|") + ")"
	switch {
	case o.has("x"):
		source = "^" + source + "$"
	case o.has("w") && (o.has("o") || !wholeWords.MatchString(written)):
		return nil, false, unknownExpression(written)
	case o.has("w"):
		source = `\b` + source + `\b`
	}
	if o.has("i") {
		source = "(?i)" + source
	}
	pattern, err = compileTranslated(written, source)
	return pattern, approximate, err
}

// wholeWords are the patterns for which -w is a word boundary at each end.
var wholeWords = regexp.MustCompile(`^\w(?:[\w .:-]*\w)?$`)

func grep(c *call, o options) error {
	patterns, files := o.values("e"), o.operands
	if len(patterns) == 0 {
		if len(files) == 0 {
			return c.fail(statusUsage, errOperands)
		}
		patterns, files = files[:1], files[1:]
	}
	pattern, approximate, err := grepPattern(patterns, o)
	if err != nil || o.has("o") && (o.has("v", "c") || pattern.MatchString("")) {
		return cmp.Or(err, error(errNotModelled))
	}
	if err := c.task.charge(forkWork); err != nil {
		return err
	}
	found := false
	inverted, quiet := o.has("v"), o.has("q")
	counting, onlyMatch := o.has("c"), o.has("o")
	err = c.eachInput(files, func(name string, r io.Reader) error {
		label, count := "", 0
		if len(files) > 1 && !o.has("h") {
			label = name + ":"
		}
		err := c.eachLine(r, func(line string) error {
			line = strings.TrimSuffix(line, "\n")
			matches := pattern.MatchString(line)
			if matches && approximate {
				return NotModelled("a back-reference in grep")
			}
			if matches == inverted {
				return nil
			}
			found, count = true, count+1
			switch {
			case quiet:
				return status(0)
			case counting:
				return nil
			case onlyMatch:
				for _, match := range pattern.FindAllString(line, -1) {
					if match != "" {
						c.complain(c.printLines(label + match))
					}
				}
				return nil
			}
			return c.printLines(label + line)
		})
		if err == nil && counting && !quiet {
			return c.printLines(label + strconv.Itoa(count))
		}
		return err
	})
	switch {
	case err != nil || found && !c.failed:
		return err
	case c.failed:
		return statusUsage
	}
	return status(1)
}

func wc(c *call, o options) error {
	if len(o.operands) > 1 {
		return errNotModelled
	}
	return c.eachInput(o.operands, func(_ string, r io.Reader) error {
		var lines, words, size int
		inWord := false
		err := copyStream(writerFunc(func(p []byte) error {
			lines, size = lines+bytes.Count(p, []byte("\n")), size+len(p)
			for _, b := range p {
				wasInWord := inWord
				if inWord = b != ' ' && (b < '\t' || b > '\r'); inWord && !wasInWord {
					words++
				}
			}
			return c.task.charge(work(len(p)))
		}), r)
		var fields []string
		for i, count := range []int{lines, words, size} {
			if o.has("lwc"[i:i+1]) || !o.has("l", "w", "c") {
				fields = append(fields, strconv.Itoa(count))
			}
		}
		if err != nil {
			return err
		}
		width := 9
		if !c.busyBox() {
			width = 7
		}
		// GNU's columns depend on the size of a file.
		if _, isPipe := c.streams[0].(*pipe); len(fields) > 1 && !c.busyBox() && (!isPipe || len(o.operands) > 0) {
			if err := c.printsRoughly("the columns of wc"); err != nil {
				return err
			}
		}
		for i := 0; i < len(fields) && len(fields) > 1; i++ {
			fields[i] = fmt.Sprintf("%*s", width, fields[i])
		}
		return c.printLines(strings.Join(append(fields, o.operands...), " "))
	})
}

func cut(c *call, o options) error {
	var ranges [][2]int
	for item := range strings.SplitSeq(o.value("f", o.value("c", "")), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(cmp.Or(from, "1"))
		last, lastErr := strconv.Atoi(cmp.Or(to, strconv.Itoa(math.MaxInt)))
		if item == "" || firstErr != nil || lastErr != nil || first < 1 || last < first || len(ranges) > filetree.MaxNameBytes {
			return errNotModelled
		}
		ranges = append(ranges, [2]int{first, last})
	}
	delimiter := ""
	if o.has("f") {
		delimiter = o.value("d", "\t")
	}
	if o.has("f") && len(delimiter) != 1 || o.has("c") && o.has("d", "f") {
		return errNotModelled
	}
	return c.eachInputLine(o.operands, func(line string) error {
		if !strings.Contains(line, delimiter) {
			return c.printLines(line)
		}
		fields := strings.Split(line, delimiter)
		if o.has("f") && c.busyBox() && len(ranges) > 1 && slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] > len(fields) }) {
			return NotModelled("what BusyBox's cut prints for a missing field")
		}
		var kept []string
		for i, field := range fields {
			if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= i+1 && i+1 <= r[1] }) {
				kept = append(kept, field)
			}
		}
		return c.printLines(strings.Join(kept, delimiter))
	})
}

var characterClasses = strings.NewReplacer(
	"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:digit:]", "0-9", "[:alpha:]", "A-Za-z", "[:alnum:]", "0-9A-Za-z",
	"[:space:]", "\t-\r ", "[:blank:]", "\t ",
)

func characterSet(text string) (set []byte) {
	text, _, _ = expand.Format(new(expand.Config), characterClasses.Replace(text), nil)
	for i := 0; i < len(text); i++ {
		first, last := text[i], text[i]
		if i+2 < len(text) && text[i+1] == '-' {
			last = text[i+2]
			i += 2
		}
		for b := int(first); b <= int(last); b++ {
			set = append(set, byte(b))
		}
	}
	return set
}

func tr(c *call, o options) error {
	deleting, all := o.has("d"), strings.Join(o.operands, "")
	if deleting && len(o.operands) != 1 || !deleting && len(o.operands) != 2 ||
		len(all) > filetree.MaxNameBytes || strings.Contains(characterClasses.Replace(all), "[:") {
		return errNotModelled
	}
	from, to := characterSet(o.operands[0]), characterSet(o.operands[len(o.operands)-1])
	if len(to) == 0 && len(from) > 0 {
		return errOperands
	}
	return copyStream(writerFunc(func(p []byte) error {
		var out []byte
		for _, b := range p {
			if at := bytes.IndexByte(from, b); at < 0 {
				out = append(out, b)
			} else if !deleting {
				out = append(out, to[min(at, len(to)-1)])
			}
		}
		return cmp.Or(c.task.charge(8*work(len(p))), c.print(string(out)))
	}), c.stdin())
}

var leadingNumber = regexp.MustCompile(`^\s*-?[\d.]*`)

func sortLines(c *call, o options) error {
	type entry struct {
		number float64
		line   string
	}
	sameNumber := func(a, b entry) bool { return a.number == b.number }
	var entries []entry
	size, numeric := 0, o.has("n")
	err := c.eachInputLine(o.operands, func(line string) error {
		if size += len(line) + wordBytes; size > maxValueBytes {
			return c.task.outOfMemory()
		}
		e := entry{line: line}
		if numeric {
			e.number, _ = strconv.ParseFloat(strings.TrimSpace(leadingNumber.FindString(line)), 64)
		}
		entries = append(entries, e)
		return nil
	})
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.line, b.line)) })
	if o.has("u") {
		if numeric && !c.busyBox() && len(slices.Compact(slices.Clone(entries))) != len(slices.CompactFunc(slices.Clone(entries), sameNumber)) {
			return errNotModelled
		}
		entries = slices.CompactFunc(entries, func(a, b entry) bool { return a == b || numeric && sameNumber(a, b) })
	}
	if o.has("r") {
		slices.Reverse(entries)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = c.printLines(entries[i].line)
	}
	return err
}

func uniq(c *call, o options) error {
	if len(o.operands) > 1 {
		return errNotModelled
	}
	previous, count := "", 0
	flush := func() error {
		switch {
		case count == 0:
			return nil
		case o.has("c"):
			return c.printLines(fmt.Sprintf("%7d %s", count, previous))
		}
		return c.printLines(previous)
	}
	err := c.eachInputLine(o.operands, func(line string) error {
		if count > 0 && line == previous {
			count++
			return nil
		}
		err := flush()
		previous, count = line, 1
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// Package terminal prints runs and reports for people. Whatever came from a scenario or a cluster is
// printed as text: its control characters are spelled out.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// Printer writes to one terminal, pipe or file.
type Printer struct {
	Out   io.Writer
	Color bool
}

// New returns a Printer that uses color only on a terminal, and only if NO_COLOR is empty.
func New(out io.Writer) Printer {
	file, isFile := out.(*os.File)
	color := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return Printer{Out: out, Color: color}
}

// Text prints a message that may quote a user's files.
func (p Printer) Text(message string) {
	p.line(text.Plain(message))
}

// style is an ANSI graphic rendition.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

// proseWidth is where sentences wrap.
const proseWidth = 100

func styleOf(verdict trace.Verdict) style {
	switch verdict {
	case trace.Passed:
		return green
	case trace.Reproduced:
		return yellow
	}
	return red
}

func (p Printer) paint(s style, plain string) string {
	if !p.Color {
		return plain
	}
	return "\x1b[" + string(s) + "m" + plain + "\x1b[0m"
}

func (p Printer) line(parts ...string) {
	fmt.Fprintln(p.Out, strings.TrimRight(strings.Join(parts, ""), " "))
}

func (p Printer) heading(title string) {
	p.line()
	p.line(p.paint(bold, text.Line(title)))
}

// bullet prints sentences, wrapped and indented.
func (p Printer) bullet(sentences string) {
	line := "  -"
	for word := range strings.FieldsSeq(text.Plain(sentences)) {
		if width(line)+1+width(word) > proseWidth && len(line) > len("  -") {
			p.line(line)
			line = "   "
		}
		line += " " + word
	}
	p.line(line)
}

// labelled prints lines as they are, so that a stack stays readable and a command can be copied.
func (p Printer) labelled(label, body string) {
	const labelWidth = 10
	for line := range strings.SplitSeq(strings.TrimRight(text.Plain(body), "\n"), "\n") {
		p.line("  ", p.paint(faint, pad(label, labelWidth)), line)
		label = ""
	}
}

func (p Printer) table(table tables.Table) {
	if len(table.Rows) == 0 {
		return
	}
	rows := append([][]string{table.Head}, table.Rows...)
	widths := make([]int, len(table.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(text.Line(cell)))
		}
	}
	p.line()
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if i < table.TextColumns {
				line.WriteString("  " + pad(text.Line(cell), widths[i]))
			} else {
				fmt.Fprintf(&line, "  %*s", widths[i], text.Line(cell))
			}
		}
		if n == 0 {
			p.line(p.paint(faint, line.String()))
		} else {
			p.line(line.String())
		}
	}
	if table.Omitted > 0 {
		p.line("  ", p.paint(faint, "("+wording.Count(table.Omitted, "earlier condition")+" left out)"))
	}
}

func width(s string) int { return utf8.RuneCountInString(s) }

func pad(s string, to int) string { return fmt.Sprintf("%-*s", to, s) }

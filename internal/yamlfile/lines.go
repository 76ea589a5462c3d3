package yamlfile

import (
	"bytes"
	"math"
	"regexp"
	"unicode/utf8"
)

var blockScalarStart = regexp.MustCompile(`(^|[ \t])[|>][-+0-9]{0,2}[ \t]*( #.*)?\n?$`)

// withoutStrayTabs takes the indentation off blank lines and comments if it has a tab, which the parser would
// refuse. A line that may be the content of a block scalar stays as it is.
func withoutStrayTabs(data []byte) []byte {
	if !bytes.Contains(data, []byte("\t")) {
		return data
	}
	const outside, unknown = -1, math.MaxInt
	cleaned := make([]byte, 0, len(data))
	// opener is the indentation of the line that began a block scalar, and content that of its text.
	opener, content := outside, unknown
	for line := range bytes.Lines(data) {
		rest := bytes.TrimLeft(line, " \t")
		spaces := len(line) - len(bytes.TrimLeft(line, " "))
		blank := len(bytes.TrimSpace(rest)) == 0
		if opener != outside && content == unknown && !blank && spaces > opener {
			content = spaces
		}
		switch {
		case opener != outside && spaces >= content:
		case (blank || rest[0] == '#') && len(line)-len(rest) > spaces:
			line = rest
		case blank:
		case rest[0] != '#' && blockScalarStart.Match(line):
			opener, content = spaces, unknown
		default:
			opener = outside
		}
		cleaned = append(cleaned, line...)
	}
	return cleaned
}

// position counts lines and characters from 1, as the parser does.
type position struct{ line, column int }

var loneBang = regexp.MustCompile(`(&\S+[ \t]+)?!([ \t]|$)`)

// bangsIn returns where a value may begin with the tag !, of which the parser leaves no sign.
func bangsIn(data []byte) map[position]bool {
	found := map[position]bool{}
	if !bytes.Contains(data, []byte("!")) {
		return found
	}
	// The parser ends a line at more than a line feed.
	for i, line := range lineBreak.Split(string(data), -1) {
		column, counted := 1, 0
		for _, at := range loneBang.FindAllStringIndex(line, -1) {
			column, counted = column+utf8.RuneCountInString(line[counted:at[0]]), at[0]
			found[position{i + 1, column}] = true
		}
	}
	return found
}

var lineBreak = regexp.MustCompile(`[\n\x{85}\x{2028}\x{2029}]`)

// Package yamlfile is the one reader of users' YAML and JSON. It takes files as people save them, decodes
// them strictly into Go types, and reports every mistake with its line.
//
// Types are described by their JSON tags. A field tagged yamlfile:"-" cannot be set from a file, and one
// tagged yamlfile:"line" is set to the line of the map that holds it.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on one file.
const (
	// MaxFileSize is in bytes.
	MaxFileSize = 8 << 20
	// MaxValues counts keys and values, once aliases are expanded.
	MaxValues = 1_000_000
	// MaxExpandedSize is the bytes of text in those keys and values.
	MaxExpandedSize = 4 * MaxFileSize
	// MaxDepth counts maps and lists inside each other.
	MaxDepth = 200
)

// Read reads a file and parses it. See [Parse].
func Read(path string) ([]*Document, Errors) {
	data, err := ReadBytes(path)
	if err != nil {
		return nil, Errors{{File: path, Message: err.Error()}}
	}
	return Parse(path, data)
}

// ReadBytes reads a file, but stops just past [MaxFileSize]. Its error does not repeat the path.
func ReadBytes(path string) (data []byte, err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

// Parse returns the documents in data that are not empty. File is the name for messages. Documents may
// come with errors, as after a duplicate key, so that the caller can find further mistakes in them.
func Parse(file string, data []byte) ([]*Document, Errors) {
	if len(data) > MaxFileSize {
		return nil, Errors{{File: file, Message: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileSize>>20)}}
	}
	data = Text(data)
	if line, r := firstUnreadable(data); line > 0 {
		message := fmt.Sprintf("the control character %U is not allowed", r)
		if r == utf8.RuneError {
			message = "this line is not UTF-8; save the file as UTF-8"
		}
		return nil, Errors{{File: file, Line: line, Message: message}}
	}
	if isJSON(data) {
		data = jsonAsYAML(data)
	}
	data = withoutStrayTabs(data)

	var documents []*Document
	expander := &expander{file: file, bangs: bangsIn(data)}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var parsed yaml.Node
		err := decoder.Decode(&parsed)
		if errors.Is(err, io.EOF) {
			return documents, expander.errs
		}
		if err != nil {
			return documents, append(expander.errs, syntaxError(file, data, err))
		}
		root := expander.expand(parsed.Content[0], 0)
		if expander.exhausted {
			return documents, expander.errs
		}
		if !root.isNull() {
			documents = append(documents, &Document{file: file, root: root})
		}
	}
}

// Text returns data as UTF-8 without byte order marks, and with \n at the end of each line.
func Text(data []byte) []byte {
	var fallback transform.Transformer = transform.Nop
	// Without a mark, UTF-16 shows by the zero half of its first character, which in YAML is ASCII.
	switch {
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	const mark = "\uFEFF"
	data = bytes.TrimPrefix(data, []byte(mark))
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(fallback), data); err == nil {
		data = decoded
	}
	// A mark starts a later line where files were joined with cat.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	return []byte(strings.ReplaceAll(text, "\n"+mark, "\n"))
}

// firstUnreadable finds what the YAML parser would refuse without naming a line.
func firstUnreadable(data []byte) (line int, r rune) {
	line = 1
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && size == 1, r < ' ' && r != '\t', r >= 0x7f && r < 0xa0 && r != 0x85:
			return line, r
		}
		data = data[size:]
	}
	return 0, 0
}

var (
	parserMessage    = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAnchor    = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	versionDirective = regexp.MustCompile(`(?m)^%YAML[ \t]+(?:1\.[^1]|[^1])`)
	unquotedNot      = regexp.MustCompile(`\w: +![^!]`)
	// Text copied from a web page has these in its indentation, or after a key.
	noBreakSpace = regexp.MustCompile(`(?m)^ *(- )?([\w./-]+:|-)?\x{A0}`)
	// These come from the parser rather than the scanner, which numbers its lines from 0.
	parserStage = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or '.'|<document start>)`)
)

func syntaxError(file string, data []byte, err error) Error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	if parts == nil {
		return Error{File: file, Message: err.Error()}
	}
	line, _ := strconv.Atoi(parts[1])
	message := parts[2]
	if anchor := unknownAnchor.FindStringSubmatch(message); anchor != nil {
		before, _, _ := bytes.Cut(data, []byte("*"+anchor[1]))
		line = bytes.Count(before, []byte("\n")) + 1
	}
	if parserStage.MatchString(message) {
		line++
	}
	if at := versionDirective.FindIndex(data); at != nil && strings.Contains(message, "incompatible YAML") {
		line = bytes.Count(data[:at[0]], []byte("\n")) + 1
		return Error{File: file, Line: line, Message: "remove the %YAML directive: files are read as YAML 1.1, as kubectl reads them"}
	}
	lines := bytes.Split(data, []byte("\n"))
	line = min(max(line, 1), len(lines))
	// The parser may name the line before the one with the tab.
	for i := line - 1; i < min(line+1, len(lines)); i++ {
		if bytes.HasPrefix(bytes.TrimLeft(lines[i], " "), []byte("\t")) && (strings.Contains(message, "tab") || strings.Contains(message, "any token")) {
			return Error{File: file, Line: i + 1, Message: "invalid YAML: indent with spaces, not tabs"}
		}
	}
	if at := noBreakSpace.FindIndex(data); at != nil {
		line = bytes.Count(data[:at[1]], []byte("\n")) + 1
		return Error{File: file, Line: line, Message: "invalid YAML: this line has a no-break space (U+00A0); use a plain one"}
	}
	switch {
	case unquotedNot.Match(lines[line-1]):
		message += "; put a value that starts with ! in quotes"
	case bytes.HasPrefix(lines[line-1], []byte("```")):
		message = "remove the Markdown fence"
	}
	return Error{File: file, Line: line, Message: "invalid YAML: " + message}
}

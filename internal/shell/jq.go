package shell

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// gojq forgets the order of keys, which jq keeps. So whatever would show that order is not followed.
var (
	jqOrdered = regexp.MustCompile(`\.\.|@|\b(?:to_entries|keys_unsorted|paths|leaf_paths|tojson|tostream|recurse|try|input|inputs)\b`)
	// jqIterates skips texts. A slice before [] fails on an object, and changes nothing else.
	jqIterates = regexp.MustCompile(`"(?:\\.|[^"\\])*"|[\w.\])?]\[\]`)
)

const (
	jqPrelude = `def _map(f): map(f); def map(f): .[0:] | _map(f); def _add: add; def add: .[0:] | _add;
		def _tostring: tostring; def tostring: if iterables // false then error("tostring") else _tostring end; `
	mostJqSteps = 1 << 20
)

// stepCounter lets work be charged, since gojq asks for Done at each step.
type stepCounter struct {
	context.Context
	call  *call
	steps int
}

func (s *stepCounter) Done() <-chan struct{} {
	s.steps++
	if s.steps > mostJqSteps {
		s.call.giveUp("how so long a jq ends")
	}
	_ = s.call.task.charge(textWork)
	return s.Context.Done()
}

func jq(c *call, o options) error {
	if len(o.operands) == 0 || len(o.operands) > 2 {
		return errNotModelled
	}
	code, err := c.compileJq(o.operands[0])
	if err != nil {
		return NotModelled("jq's " + o.operands[0])
	}
	input := "null"
	if !o.has("n") {
		if input, err = c.readFile(append(o.operands, "-")[1]); err != nil {
			return c.fail(statusUsage, err)
		}
	}
	decoder := json.NewDecoder(strings.NewReader(input))
	decoder.UseNumber()
	const noResult status = 4
	exit := noResult
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return NotModelled("what jq makes of text that is not JSON")
		}
		results := code.RunWithContext(&stepCounter{Context: c.task.ctx, call: c}, value)
		for result, more := results.Next(); more; result, more = results.Next() {
			if err := c.printJSON(result, o); err != nil {
				return err
			}
			exit = statusIf(result != nil && result != false)
		}
	}
	if !o.has("e") {
		return nil
	}
	return exit
}

func (c *call) compileJq(source string) (*gojq.Code, error) {
	if jqOrdered.MatchString(source) {
		return nil, errNotModelled
	}
	query, err := gojq.Parse(jqPrelude + jqIterates.ReplaceAllStringFunc(source, func(found string) string {
		if found[0] == '"' {
			return found
		}
		return found[:1] + "[0:][]"
	}))
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query, gojq.WithEnvironLoader(c.env.pairs))
}

func (c *call) printJSON(value any, o options) error {
	if err, failed := value.(error); failed {
		return NotModelled("jq's " + err.Error())
	}
	if text, isText := value.(string); isText && o.has("r") {
		return c.printLines(text)
	}
	if !o.has("S") && hasOrder(value) {
		if err := c.printsRoughly("the order in which jq prints keys"); err != nil {
			return err
		}
	}
	text, err := gojq.Marshal(value)
	if err != nil || o.has("c") {
		return errors.Join(err, c.printLines(string(text)))
	}
	var indented bytes.Buffer
	return errors.Join(json.Indent(&indented, text, "", "  "), c.printLines(indented.String()))
}

func hasOrder(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasOrder)
	case map[string]any:
		for _, only := range value {
			return len(value) > 1 || hasOrder(only)
		}
	}
	return false
}

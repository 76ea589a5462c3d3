package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

type (
	// Error is one mistake in a scenario, with its file and line.
	Error = yamlfile.Error
	// Errors is every mistake that [Load] or [Scenario.Runs] found.
	Errors = yamlfile.Errors
)

// maxErrors keeps the report on a file that is wrong throughout short.
const maxErrors = 200

// place is a path in a scenario, and the list that mistakes there are added to.
type place struct {
	path string
	file string
	// document is nil for a scenario that was built in Go.
	document *yamlfile.Document
	errs     *Errors
}

func (p place) key(name string) place {
	p.path = strings.Trim(p.path+"."+name, ".")
	return p
}

// item is the place of a list's index, or of a map's key, which may have dots in it.
func (p place) item(indexOrKey any) place {
	p.path = fmt.Sprintf("%s[%v]", p.path, indexOrKey)
	return p
}

// written reports whether the file has this key, which tells an explicit 0 from a default.
func (p place) written() bool { return p.document != nil && p.document.Text(p.path) != "" }

// filled reports each of the keys that the file has with nothing after its colon. Taking it for left out would
// claim less than the file seems to.
func (p place) filled(keys ...string) {
	for _, path := range p.blankKeys(false) {
		if slices.Contains(keys, path[strings.LastIndex(path, ".")+1:]) {
			place{path, p.file, p.document, p.errs}.failf("is empty; give it a value, or remove it")
		}
	}
}

func (p place) blankKeys(deep bool) []string {
	if p.document == nil {
		return nil
	}
	return yamlfile.BlankKeys(p.document, p.path, deep)
}

// full says that no more mistakes are shown.
func (p place) full() bool { return len(*p.errs) > maxErrors }

func (p place) failf(format string, args ...any) {
	if p.full() {
		return
	}
	problem := Error{File: p.file, Message: fmt.Sprintf(format, args...)}
	if p.path != "" {
		problem.Message = p.path + ": " + problem.Message
	}
	if p.document != nil {
		if p.document.Undecoded(p.path) {
			return
		}
		problem.Line = p.document.Line(p.path)
	}
	p.add(problem)
}

func (p place) add(errs ...Error) {
	for _, problem := range errs {
		switch {
		case len(*p.errs) < maxErrors:
			*p.errs = append(*p.errs, problem)
		case len(*p.errs) == maxErrors:
			problem.Message = "too many mistakes; the rest are not shown"
			*p.errs = append(*p.errs, problem)
		}
	}
}

// report adds another package's error, if there is one, as near to its cause as it says.
func (p place) report(err error) {
	if inFile, ok := errors.AsType[Errors](err); ok {
		p.add(inFile...)
	} else if atKey, ok := errors.AsType[*faults.KeyError](err); ok {
		p.key(atKey.Key).failf("%v", atKey.Err)
	} else if err != nil {
		p.failf("%v", err)
	}
}

// oneOf checks that word is among the valid ones.
func oneOf[S ~string](at place, what string, word S, valid ...S) bool {
	if slices.Contains(valid, word) {
		return true
	}
	if at.full() {
		return false
	}
	choices := make([]string, len(valid))
	for i, choice := range valid {
		choices[i] = string(choice)
	}
	at.failf("%s", spelling.Unknown(what, string(word), choices))
	return false
}

// exactlyOne checks that one of several alternatives is set.
func (p place) exactlyOne(keys ...key) bool {
	set := given(keys...)
	switch {
	case len(set) == 0:
		names := make([]string, len(keys))
		for i, k := range keys {
			names[i] = k.name
		}
		p.failf("needs one of %s", strings.Join(names, ", "))
	case len(set) > 1:
		p.key(set[1]).failf("cannot stand beside %s; give one of them", set[0])
	}
	return len(set) == 1
}

// forbid reports each of the keys that is set.
func (p place) forbid(why string, keys ...key) {
	for _, name := range given(keys...) {
		p.key(name).failf("%s", why)
	}
}

func (p place) required(text string) bool {
	if text == "" {
		p.failf("is missing")
	}
	return text != ""
}

func (p place) between(n, least, most int) {
	if n < least || n > most {
		p.failf("must be from %d to %d, not %d", least, most, n)
	}
}

// optionalCount checks a number whose zero value means that it was left out.
func (p place) optionalCount(n, most int) {
	if n != 0 || p.written() {
		p.between(n, 1, most)
	}
}

func (p place) exitCode(code int32) { p.between(int(code), 0, 255) }

func (p place) duration(d time.Duration) {
	switch {
	case d < 0:
		p.failf("must not be negative, but is %s", d)
	case d > MaxSimulatedTime:
		p.failf("%s is more than the limit of %s of simulated time", d, simulatedTimeLimit)
	}
}

func (p place) positiveDuration(d time.Duration) {
	if d == 0 {
		p.failf("needs a duration of more than 0s, such as 30s")
	}
	p.duration(d)
}

var simulatedTimeLimit = fmt.Sprintf("%.0fh", MaxSimulatedTime.Hours())

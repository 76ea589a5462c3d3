// Package logs finds panics and last words in what processes have logged, and saves the logs.
package logs

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/redact"
)

// Crash finds how the Go runtime begins its last words.
var Crash = regexp.MustCompile(`(?m)^(panic: |fatal error: |SIG[A-Z]+: )`)

// Panic is one that a process recovered from.
type Panic struct {
	Process string `json:"process"`
	// Line is short, and holds nothing that differs between two runs with one seed.
	Line string `json:"line"`
	// InHandler says that net/http caught it. Otherwise apimachinery or controller-runtime did.
	InHandler bool   `json:"inHandler,omitempty"`
	Stack     string `json:"-"`
}

// Base turns "kueue/0" into "kueue-0", and "cert-manager/webhook/0" into "cert-manager.webhook-0".
func Base(process string) string {
	return strings.ReplaceAll(strings.Replace(process, "/", ".", max(strings.Count(process, "/")-1, 0)), "/", "-")
}

// File is the name of a process's log.
func File(process string) string { return Base(process) + ".log" }

var (
	replicaNumber = regexp.MustCompile(`-(\d+)$`)
	address       = regexp.MustCompile(`0x[0-9a-f]+`)
	// panicValue is what a structured logger puts after many other keys.
	panicValue = regexp.MustCompile(`\bpanic"?[=:] ?"((?:[^"\\]|\\.)+)"`)
)

// processOf undoes File.
func processOf(file string) string {
	return strings.ReplaceAll(replicaNumber.ReplaceAllString(strings.TrimSuffix(file, ".log"), "/$1"), ".", "/")
}

// Panics returns the first of each sort in each log of a folder, which may be nil.
func Panics(folder fs.FS) (found []Panic) {
	if folder == nil {
		return nil
	}
	files, _ := fs.Glob(folder, "*.log") // the pattern is sound
	for _, file := range files {
		log, _ := fs.ReadFile(folder, file) // a part is better than nothing
		process := processOf(file)
		for i, mark := range []string{"Observed a panic", "panic serving"} {
			if !bytes.Contains(log, []byte(mark)) {
				continue
			}
			// Redacting comes first, since no rule knows half a token.
			redacted := redact.Text(string(log))
			if at := strings.Index(redacted, mark); at >= 0 {
				line, _, _ := strings.Cut(redacted[at:], "\n")
				if value := panicValue.FindStringSubmatch(line); value != nil {
					line = mark + ": " + value[1]
				}
				plain := address.ReplaceAllString(strings.ToValidUTF8(line[:min(len(line), 200)], ""), "0x…")
				found = append(found, Panic{Process: process, Line: plain, InHandler: i == 1, Stack: stackAt(redacted, at)})
			}
		}
	}
	return found
}

// LastWords returns the stack with which a process crashed, or else the first and last lines of its log, redacted.
func LastWords(log string) (excerpt string, crashed bool) {
	log = redact.Text(log)
	if found := Crash.FindStringIndex(log); found != nil {
		return stackAt(log, found[0]), true
	}
	// A program that refuses its flags says so first, and then prints its usage.
	const head, tail = 3, 17
	lines := strings.Split(strings.TrimRight(log, "\n"), "\n")
	if len(lines) > head+1+tail {
		lines = slices.Concat(lines[:head], []string{"…"}, lines[len(lines)-tail:])
	}
	return strings.Join(lines, "\n"), false
}

// stackAt returns enough lines for a stack, from the one that holds offset.
func stackAt(log string, offset int) string {
	const stackLines = 40
	lines := strings.SplitN(log[strings.LastIndexByte(log[:offset], '\n')+1:], "\n", stackLines+1)
	return strings.TrimRight(strings.Join(lines[:min(len(lines), stackLines)], "\n"), "\n")
}

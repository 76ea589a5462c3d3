// Package gotest reads the flags of go test: from a command line, among Lockstep's own, and from GOFLAGS.
// Each is honoured, or refused with the reason. A [Transcript] gives the output and the files that they ask for.
package gotest

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// valueKind says what may follow a flag.
type valueKind int

const (
	anyText valueKind = iota
	// toggle takes a value only after an equals sign.
	toggle
	number
	duration
)

// receiver is who acts on a flag.
type receiver int

const (
	// lockstep looks at it in Flags.take.
	lockstep receiver = iota
	// binary gets it as -test.NAME.
	binary
	// loader is each go command that reads packages.
	loader
	// builder is go test -c alone.
	builder
	// nobody has to: the flag changes nothing in a test binary of Lockstep's.
	nobody
)

type definition struct {
	kind     valueKind
	receiver receiver
	// prefixed says that it may also be spelled -test.NAME.
	prefixed bool
	// refusal says why it cannot work, unless its value is empty, false or among the harmless ones.
	refusal  string
	harmless []string
}

const (
	needsCgo     = "it needs cgo, which cannot run in virtual time"
	noProfile    = "a profile or trace of a program in virtual time would not describe the real one"
	plainProgram = "the test binary must be a plain executable of Go's own compiler"
	noBinary     = "Lockstep builds the test binary in its cache, and runs it itself"
)

// definitions has the flags of go help test, go help testflag and go help build.
var definitions = map[string]definition{
	"run":      {receiver: binary, prefixed: true},
	"skip":     {receiver: binary, prefixed: true},
	"shuffle":  {receiver: binary, prefixed: true},
	"count":    {kind: number, receiver: binary, prefixed: true},
	"parallel": {kind: number, receiver: binary, prefixed: true},
	"timeout":  {kind: duration, receiver: binary, prefixed: true},
	"short":    {kind: toggle, receiver: binary, prefixed: true},
	"failfast": {kind: toggle, receiver: binary, prefixed: true},
	"fullpath": {kind: toggle, receiver: binary, prefixed: true},

	// These only tune what is refused below.
	"benchmem":             {kind: toggle, receiver: binary, prefixed: true},
	"benchtime":            {receiver: binary, prefixed: true},
	"fuzztime":             {receiver: binary, prefixed: true},
	"fuzzminimizetime":     {receiver: binary, prefixed: true},
	"blockprofilerate":     {kind: number, receiver: binary, prefixed: true},
	"memprofilerate":       {kind: number, receiver: binary, prefixed: true},
	"mutexprofilefraction": {kind: number, receiver: binary, prefixed: true},

	"C":            {kind: anyText, receiver: lockstep},
	"tags":         {kind: anyText, receiver: lockstep},
	"json":         {kind: toggle},
	"v":            {kind: toggle, prefixed: true, harmless: []string{"test2json"}},
	"coverprofile": {prefixed: true},
	"outputdir":    {prefixed: true},

	"cover":     {kind: toggle},
	"covermode": {receiver: builder},
	"coverpkg":  {receiver: builder},
	"vet":       {receiver: builder},
	"a":         {kind: toggle, receiver: builder},

	"p":                   {kind: number, receiver: builder},
	"asmflags":            {receiver: builder},
	"gcflags":             {receiver: builder},
	"gccgoflags":          {receiver: builder},
	"ldflags":             {receiver: builder},
	"installsuffix":       {receiver: builder},
	"pgo":                 {receiver: builder},
	"pkgdir":              {receiver: builder},
	"toolexec":            {receiver: builder},
	"debug-actiongraph":   {receiver: builder},
	"debug-runtime-trace": {receiver: builder},
	"debug-trace":         {receiver: builder},
	"mod":                 {receiver: loader},
	"modfile":             {receiver: loader},
	"modcacherw":          {kind: toggle, receiver: loader},
	"buildvcs":            {kind: toggle, receiver: nobody, harmless: []string{"auto"}},
	"trimpath":            {kind: toggle, receiver: nobody},

	"race":         {kind: toggle, refusal: "the race detector needs cgo and threads, and in virtual time there are neither"},
	"msan":         {kind: toggle, refusal: needsCgo},
	"asan":         {kind: toggle, refusal: needsCgo},
	"bench":        {prefixed: true, refusal: "virtual time does not measure how long code takes"},
	"fuzz":         {prefixed: true, refusal: "fuzzing is guided by real time; without the flag, a fuzz test runs on its corpus"},
	"cpu":          {prefixed: true, refusal: "in virtual time there is one thread, and --seeds varies the order of goroutines", harmless: []string{"1"}},
	"list":         {prefixed: true, refusal: "it runs no test"},
	"artifacts":    {kind: toggle, prefixed: true, refusal: "what a run writes is its own, and is removed when it ends"},
	"blockprofile": {prefixed: true, refusal: noProfile},
	"cpuprofile":   {prefixed: true, refusal: noProfile},
	"memprofile":   {prefixed: true, refusal: noProfile},
	"mutexprofile": {prefixed: true, refusal: noProfile},
	"trace":        {prefixed: true, refusal: noProfile},
	"buildmode":    {refusal: plainProgram, harmless: []string{"default", "exe"}},
	"compiler":     {refusal: plainProgram, harmless: []string{"gc"}},
	"linkshared":   {kind: toggle, refusal: plainProgram},
	"overlay":      {refusal: "the go command takes one overlay, and Lockstep's runtime hooks are one"},
	"c":            {kind: toggle, refusal: noBinary},
	"o":            {refusal: noBinary},
	"exec":         {refusal: noBinary},
	"n":            {kind: toggle, refusal: noBinary},
	"x":            {kind: toggle, refusal: noBinary},
	"work":         {kind: toggle, refusal: noBinary},
}

// ginkgoToggles are the flags of a Ginkgo suite that take no value, so that the next word is a package.
var ginkgoToggles = []string{
	"always-emit-ginkgo-writer", "debug", "dry-run", "dryRun", "fail-fast", "fail-on-empty", "fail-on-pending", "failFast",
	"failOnPending", "force-newlines", "github-output", "no-color", "noColor", "noisyPendings", "noisySkippings", "progress",
	"randomize-all", "randomizeAllSpecs", "regexScansFilePath", "show-node-events", "silence-skips", "succinct",
	"trace", "v", "vv",
}

// word is a flag, taken apart as package flag does it.
type word struct {
	name, value string
	hasValue    bool
}

func parseWord(arg string) (w word, isFlag bool) {
	rest, dashed := strings.CutPrefix(arg, "-")
	rest = strings.TrimPrefix(rest, "-")
	if !dashed || rest == "" || rest[0] == '-' || rest[0] == '=' {
		return word{}, false
	}
	w.name, w.value, w.hasValue = strings.Cut(rest, "=")
	return w, true
}

func (w word) String() string {
	if w.hasValue {
		return "-" + w.name + "=" + w.value
	}
	return "-" + w.name
}

// lookUp returns the flag without "test." in its name, if it is one of go test's.
func (w word) lookUp() (_ word, _ definition, known bool) {
	short, hasPrefix := strings.CutPrefix(w.name, "test.")
	d, known := definitions[short]
	if !known || hasPrefix && !d.prefixed {
		return w, definition{}, false
	}
	w.name = short
	return w, d, true
}

// isOn says whether a checked flag asks for anything.
func (d definition) isOn(w word) bool {
	if d.kind != toggle {
		return w.value != ""
	}
	on, err := strconv.ParseBool(w.value)
	return on || err != nil
}

func (d definition) check(w word) error {
	switch {
	case !w.hasValue && d.kind != toggle:
		return errors.New("it needs a value")
	case !w.hasValue || slices.Contains(d.harmless, w.value):
		return nil
	}
	switch d.kind {
	case toggle:
		if _, err := strconv.ParseBool(w.value); err != nil {
			return errors.New("it takes true or false")
		}
	case number:
		if _, err := strconv.ParseInt(w.value, 0, 0); err != nil {
			return errors.New("it takes a whole number")
		}
	case duration:
		if _, err := time.ParseDuration(w.value); err != nil {
			return errors.New("it takes a duration, such as 30s or 10m")
		}
	}
	return nil
}

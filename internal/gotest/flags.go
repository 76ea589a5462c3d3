package gotest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/badinput"
)

// Request is what a user has asked for, in each of the places where flags can stand.
type Request struct {
	// Dir is the working directory, if it is another than the process's.
	Dir string
	// Flags are go test's, each in one word as in GOFLAGS, which they override.
	Flags []string
	// Tags are added to those of a -tags in Flags.
	Tags []string
	// Args are for the test binary.
	Args []string
}

// environment is what go env says, which includes what go env -w has stored.
type environment struct {
	GOFLAGS    string
	CgoEnabled string `json:"CGO_ENABLED"`
}

// Flags are those of a Request, by who acts on them.
type Flags struct {
	// Dir is where the go command runs.
	Dir  string
	Tags []string
	// Cgo says that go test would use it.
	Cgo bool
	// Load are for each go command that reads packages, and Build for go test alone.
	Load, Build []string
	// Foreign is the rest of GOFLAGS: flags of other go commands, and mistakes for the go command to refuse.
	Foreign []string
	// Binary are for the test binary, in front of Args, which are the Request's but for those that Lockstep acts on.
	Binary, Args []string

	Verbose, JSON, Cover bool
	// CoverProfile is a file's path, or empty.
	CoverProfile string
	// Reports has the paths of those that Ginkgo is to write, by the name of their flag.
	Reports map[string]string

	// Replay, with Tags and the Request's Args, asks for the same again whatever GOFLAGS holds by then.
	Replay []string

	outputDir string
}

// WantsOutput says whether a [Transcript] would have anything to print or save.
func (f Flags) WantsOutput() bool { return f.Verbose || f.JSON || f.Cover || len(f.Reports) > 0 }

// setting is a flag of go test, and where it stood.
type setting struct {
	word
	definition
	origin string
}

const (
	inGOFLAGS = " in GOFLAGS"
	inArgs    = " for the test binary"
)

// Resolve checks a Request, together with the user's settings of the go command.
func Resolve(ctx context.Context, request Request) (Flags, error) {
	var env environment
	output, err := exec.CommandContext(ctx, "go", "env", "-json", "GOFLAGS", "CGO_ENABLED").Output()
	if failed, ran := errors.AsType[*exec.ExitError](err); ran {
		return Flags{}, fmt.Errorf("go env: %w: %s", err, failed.Stderr)
	}
	if err := cmp.Or(err, json.Unmarshal(output, &env)); err != nil {
		return Flags{}, fmt.Errorf("building tests needs Go (https://go.dev/dl): %w", err)
	}
	if request.Dir, err = filepath.Abs(request.Dir); err != nil {
		return Flags{}, err
	}
	f, err := resolve(request, env)
	if err != nil {
		return Flags{}, err
	}
	for _, dir := range []string{f.Dir, filepath.Dir(f.CoverProfile)} {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return Flags{}, badinput.Errorf("there is no folder %s", dir)
		}
	}
	return f, nil
}

func resolve(request Request, env environment) (Flags, error) {
	f := Flags{Dir: request.Dir, Cgo: env.CgoEnabled == "1"}
	settings, err := f.collect(request, env.GOFLAGS)
	if err != nil {
		return Flags{}, badinput.Mark(err)
	}
	for i, s := range settings {
		if err := s.check(s.word); err != nil {
			return Flags{}, badinput.Errorf("%s%s: %w", s.word, s.origin, err)
		}
		overridden := slices.ContainsFunc(settings[i+1:], func(later setting) bool { return later.name == s.name })
		// -gcflags and its like add up, each for the packages that it names.
		if overridden && !strings.HasSuffix(s.name, "flags") {
			continue
		}
		if s.refusal != "" && s.isOn(s.word) && !slices.Contains(s.harmless, s.value) {
			return Flags{}, badinput.Errorf("%s%s cannot work under Lockstep: %s. Leave it out, or use go test", s.word, s.origin, s.refusal)
		}
		if s.name == "tags" && s.origin == inGOFLAGS && len(request.Tags) > 0 {
			continue
		}
		f.take(s)
	}
	f.Tags = append(f.Tags, request.Tags...)
	if f.Cover {
		f.Build = append(f.Build, "-cover")
	}
	if f.CoverProfile != "" {
		f.CoverProfile = from(from(f.Dir, f.outputDir), f.CoverProfile)
	}
	return f, nil
}

// collect returns the settings in the order in which they override each other, and fills in Foreign, Args and Reports.
func (f *Flags) collect(request Request, goflags string) ([]setting, error) {
	var settings []setting
	fields, err := splitQuoted(goflags)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	for _, field := range fields {
		w, _ := parseWord(field)
		if w, d, known := w.lookUp(); known {
			settings = append(settings, setting{w, d, inGOFLAGS})
		} else {
			f.Foreign = append(f.Foreign, field)
		}
	}
	for _, flag := range request.Flags {
		w, _ := parseWord(flag)
		w, d, known := w.lookUp()
		if !known {
			return nil, fmt.Errorf("%s is not a flag of go test in one word, such as -run=Retention", flag)
		}
		settings = append(settings, setting{w, d, ""})
	}
	return append(settings, f.sift(request.Args)...), nil
}

// sift takes out of the binary's flags those that it must not get as they are. A -test.v would switch off the
// framing of its output, and a file that it writes is gone with its run.
func (f *Flags) sift(args []string) (settings []setting) {
	for i := 0; i < len(args); i++ {
		typed, _ := parseWord(args[i])
		w, d, known := typed.lookUp()
		isReport := reportMergers[w.name] != nil
		isTestFlag := known && w.name != typed.name
		if !isReport && (!isTestFlag || d.receiver == binary) {
			f.Args = append(f.Args, args[i])
			continue
		}
		if !w.hasValue && d.kind != toggle && i+1 < len(args) {
			i++
			w = word{w.name, args[i], true}
		}
		if isReport && w.value != "" {
			if f.Reports == nil {
				f.Reports = map[string]string{}
			}
			f.Reports[w.name] = w.value
		}
		settings = append(settings, setting{w, d, inArgs})
	}
	return settings
}

func (f *Flags) take(s setting) {
	switch s.receiver {
	case nobody:
		return
	case binary:
		f.Binary = append(f.Binary, "-test."+s.String()[1:])
	case loader:
		f.Load = append(f.Load, s.String())
	case builder:
		f.Build = append(f.Build, s.String())
	}
	switch s.name {
	case "tags":
		f.Tags = strings.FieldsFunc(s.value, func(r rune) bool { return strings.ContainsRune(`, '"`, r) })
		return
	case "C":
		f.Dir = from(f.Dir, s.value)
	case "json":
		f.JSON = s.isOn(s.word)
	case "v":
		f.Verbose = s.isOn(s.word)
	case "outputdir":
		f.outputDir = s.value
	case "cover":
		f.Cover = s.isOn(s.word)
	case "covermode", "coverpkg":
		f.Cover = true
	case "coverprofile":
		f.Cover = true
		f.CoverProfile = s.value
	}
	if s.origin != inArgs {
		f.Replay = append(f.Replay, s.String())
	}
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// splitQuoted splits as the go command splits GOFLAGS: at spaces, but not inside quotes that are around a whole field.
func splitQuoted(s string) ([]string, error) {
	var fields []string
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		if s[0] == '"' || s[0] == '\'' {
			field, rest, closed := strings.Cut(s[1:], s[:1])
			if !closed {
				return nil, errors.New("a quote is not closed")
			}
			fields = append(fields, field)
			s = rest
			continue
		}
		end := strings.IndexFunc(s+" ", unicode.IsSpace)
		fields = append(fields, s[:end])
		s = s[end:]
	}
	return fields, nil
}

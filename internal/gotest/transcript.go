package gotest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/text"
)

// Run is one run of a package.
type Run struct {
	Package string
	Seed    uint64
	Passed  bool
	// Elapsed is in simulated time, like that of its tests.
	Elapsed time.Duration
	// BuildOutput is what the go command said, if it failed.
	BuildOutput string
	// Remarks are Lockstep's own, and Replay is the command that repeats the run.
	Remarks []string
	Replay  string

	Output
}

// Output is what a test binary has left behind.
type Output struct {
	// Log is framed, as by -test.v=test2json.
	Log string
	// Profile is its coverage profile.
	Profile []byte
	// Reports are Ginkgo's, by the name of their flag, and Dir is what their paths are relative to.
	Reports map[string][]byte
	Dir     string
}

// Transcript prints and saves for the runs of packages what -v, -json, -cover and Ginkgo's reports ask for.
// The seeds of a package count as one invocation of it, as the rounds of -count do.
type Transcript struct {
	flags Flags
	seeds int
	out   io.Writer

	packages map[string]*soFar
	profile  profile
	reports  map[reportFile][][]byte
	err      error
}

// soFar is a package with seeds still to come.
type soFar struct {
	runs    int
	failed  bool
	elapsed time.Duration
	profile profile
}

// NewTranscript expects so many runs of each package.
func NewTranscript(flags Flags, seeds int, out io.Writer) *Transcript {
	return &Transcript{flags: flags, seeds: seeds, out: out, packages: map[string]*soFar{}, reports: map[reportFile][][]byte{}}
}

// event is that of go doc cmd/test2json, or a BuildEvent of go help buildjson.
type event struct {
	Time        time.Time `json:",omitzero"`
	ImportPath  string    `json:",omitempty"`
	Action      string
	Package     string   `json:",omitempty"`
	Test        string   `json:",omitempty"`
	Elapsed     *float64 `json:",omitempty"`
	Output      string   `json:",omitempty"`
	FailedBuild string   `json:",omitempty"`

	// raw is the line of test2json, whose newer versions have more fields.
	raw []byte
}

func (t *Transcript) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *Transcript) emit(e event) {
	if !t.flags.JSON {
		return
	}
	if e.raw == nil {
		if e.ImportPath == "" {
			e.Time = time.Now()
		}
		e.raw, _ = json.Marshal(e) // it holds only strings, numbers and the time
	}
	_, err := fmt.Fprintf(t.out, "%s\n", bytes.TrimSpace(e.raw))
	t.fail(err)
}

func (t *Transcript) emitText(pkg, test, lines string) {
	for line := range strings.Lines(lines) {
		t.emit(event{Action: "output", Package: pkg, Test: test, Output: strings.TrimSuffix(line, "\n") + "\n"})
	}
}

// print is for people, who get nothing under -json.
func (t *Transcript) print(lines string) {
	if !t.flags.JSON {
		_, err := io.WriteString(t.out, text.Plain(lines))
		t.fail(err)
	}
}

// AddUntested takes a package without tests, and the line that go test prints for it.
func (t *Transcript) AddUntested(pkg, line string) {
	action := "skip"
	if !strings.HasPrefix(line, "?") {
		action = "pass"
		t.print(coverageLine(pkg, line[strings.LastIndexByte(line, '\t')+1:]))
	}
	t.emit(event{Action: "start", Package: pkg})
	t.emitText(pkg, "", line)
	t.emit(event{Action: action, Package: pkg, Elapsed: new(0.0)})
}

func coverageLine(pkg, coverage string) string {
	return pkg + ": " + strings.TrimSpace(coverage) + "\n"
}

// AddProfile takes coverage that comes from no run.
func (t *Transcript) AddProfile(content []byte) { t.fail(t.profile.add(content)) }

// Add takes a run that has ended. It is not safe for concurrent use.
func (t *Transcript) Add(ctx context.Context, run Run) {
	p := t.packages[run.Package]
	if p == nil {
		p = &soFar{}
		t.packages[run.Package] = p
		t.emitBuildFailure(run)
		t.emit(event{Action: "start", Package: run.Package})
	}
	p.runs++
	p.failed = p.failed || !run.Passed
	p.elapsed += run.Elapsed
	t.fail(errors.Join(p.profile.add(run.Profile), t.profile.add(run.Profile)))
	for flag, content := range run.Reports {
		file := reportFile{flag, from(run.Dir, t.flags.Reports[flag])}
		t.reports[file] = append(t.reports[file], content)
	}
	if (t.flags.JSON || t.flags.Verbose) && run.BuildOutput == "" {
		t.show(ctx, run)
	}
	if p.runs == t.seeds {
		t.conclude(run.Package, run.BuildOutput != "")
	}
}

func (t *Transcript) emitBuildFailure(run Run) {
	if run.BuildOutput == "" {
		return
	}
	for line := range strings.Lines(run.BuildOutput + "\n") {
		t.emit(event{ImportPath: run.Package, Action: "build-output", Output: line})
	}
	t.emit(event{ImportPath: run.Package, Action: "build-fail"})
}

func (t *Transcript) show(ctx context.Context, run Run) {
	events, err := convert(ctx, run.Package, run.Log)
	t.fail(err)
	t.print(verbose(events))
	if t.seeds > 1 {
		t.emitText(run.Package, "", fmt.Sprintf("seed %d", run.Seed))
	}
	replay := "replay: " + run.Replay
	for _, e := range events {
		if e.Action == "fail" && e.Test != "" && !strings.Contains(e.Test, "/") {
			t.emitText(run.Package, e.Test, "    "+replay)
		}
		// The start and the verdict of the package are those of all its seeds.
		if e.Test != "" || e.Action == "output" {
			t.emit(e)
		}
	}
	t.emitText(run.Package, "", strings.Join(run.Remarks, "\n"))
	if !run.Passed {
		t.emitText(run.Package, "", replay)
	}
}

func (t *Transcript) conclude(pkg string, unbuilt bool) {
	p := t.packages[pkg]
	delete(t.packages, pkg)
	end := event{Action: "pass", Package: pkg, Elapsed: new(p.elapsed.Seconds())}
	line := fmt.Sprintf("ok  \t%s\t%.3fs", pkg, p.elapsed.Seconds())
	if p.failed {
		end.Action = "fail"
		line = "FAIL" + line[len("ok  "):]
	}
	if unbuilt {
		end.FailedBuild = pkg
		line = "FAIL\t" + pkg + " [build failed]"
	}
	if p.profile.mode != "" {
		line += "\t" + p.profile.summary()
		t.print(coverageLine(pkg, p.profile.summary()))
	}
	t.emitText(pkg, "", line)
	t.emit(end)
}

// Close writes the files, and returns the first error of all. A package that lacks some of its runs has not passed.
func (t *Transcript) Close() error {
	for pkg, p := range t.packages {
		p.failed = true
		t.conclude(pkg, false)
	}
	if t.flags.CoverProfile != "" {
		t.fail(t.profile.save(t.flags.CoverProfile))
	}
	for file, parts := range t.reports {
		t.fail(file.save(parts))
	}
	return t.err
}

// convert has Go's own test2json read a log.
func convert(ctx context.Context, pkg, log string) ([]event, error) {
	cmd := exec.CommandContext(ctx, "go", "tool", "test2json", "-t", "-p", pkg)
	var complaints strings.Builder
	cmd.Stdin = strings.NewReader(log)
	cmd.Stderr = &complaints
	lines, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go tool test2json: %w: %s", err, &complaints)
	}
	var events []event
	for line := range bytes.Lines(lines) {
		e := event{raw: line}
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("go tool test2json: %w", err)
		}
		events = append(events, e)
	}
	return events, nil
}

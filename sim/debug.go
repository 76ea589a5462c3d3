package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// Debug says which program of a replay to hand to Delve, and when. While Delve holds it, the whole cluster and its
// clock stand still.
type Debug struct {
	// Program is a controller as steps name it, such as kueue or kueue/1, or "test" for a test binary.
	Program string
	// At is a time from the first step such as 12.5s, "event:N" for a line of the trace, "failure" for the start of
	// the step or the spec that failed, or "boot". The default is the first step.
	At string
	// Listen, unless empty, is where Delve waits for an IDE. Otherwise it has the terminal.
	Listen string
	// Script, unless empty, is a file of commands that Delve begins with.
	Script string
}

// debugSession is nil for a replay without a debugger.
type debugSession struct {
	Debug
	delve        string
	from, origin time.Time
	progress     io.Writer
	// ended gets the end of Delve, and is nil until that has started.
	ended   chan error
	process *os.Process
	// firstCommands is a file, once there is one.
	firstCommands string
}

func (d Debug) sessionFor(saved Result, progress io.Writer) (*debugSession, error) {
	switch {
	case d == Debug{}:
		return nil, nil
	case d.Program == "":
		return nil, errors.New("say with --debug which program to hand to Delve")
	case d.Listen != "" && d.Script != "":
		return nil, errors.New("--init is for Delve's own prompt, and with --listen there is none")
	case saved.Clock != reports.VirtualClock:
		return nil, errors.New("only virtual time can stand still for a debugger")
	}
	s := &debugSession{Debug: d, progress: progress}
	if progress == nil {
		s.progress = io.Discard
	}
	var names []string
	for _, built := range saved.Builds {
		if names = append(names, built.Name); strings.HasSuffix(built.Name, ".test") {
			names[len(names)-1] = host.TestProcess
		}
	}
	if !slices.ContainsFunc(names, s.isFor) || d.Program == host.Director {
		return nil, fmt.Errorf("--debug: %s", spelling.Unknown("program", d.Program, slices.DeleteFunc(names, func(name string) bool { return name == host.Director })))
	}
	events, err := saved.ReadTrace()
	if err != nil {
		return nil, err
	}
	if s.from, s.origin, err = momentOf(d.At, saved, events); err != nil {
		return nil, fmt.Errorf("--at: %w", err)
	}
	if s.delve, err = exec.LookPath("dlv"); err != nil {
		return nil, errors.New("dlv is not in PATH; install it with: go install github.com/go-delve/delve/cmd/dlv@latest")
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' && os.Geteuid() != 0 {
		return nil, errors.New("this kernel lets no debugger attach; allow that with: sudo sysctl kernel.yama.ptrace_scope=0")
	}
	return s, nil
}

func momentOf(at string, saved Result, events []trace.Event) (moment, origin time.Time, err error) {
	for _, event := range events {
		if origin.IsZero() {
			origin = event.Origin
		}
	}
	number, isEvent := strings.CutPrefix(at, "event:")
	var offset time.Duration
	switch {
	case at == "boot" || origin.IsZero():
		return time.Time{}, origin, nil
	case at == "":
	case at == "failure":
		offset, err = startOfFailure(saved)
	case isEvent:
		line, _ := strconv.Atoi(number)
		if line < 1 || line > len(events) {
			return moment, origin, fmt.Errorf("the trace has the lines 1 to %d, and no %q", len(events), number)
		}
		// A request is recorded with its answer, and its caller was at work a little before it was sent.
		const lead = 10 * time.Millisecond
		if offset = events[line-1].At - lead; events[line-1].Request != nil {
			offset -= events[line-1].Request.Took
		}
	default:
		if offset, err = time.ParseDuration(at); err != nil {
			err = fmt.Errorf("%q is neither a time such as 12.5s, nor event:N, failure or boot", at)
		} else if offset.Seconds() > saved.SimulatedSeconds {
			err = fmt.Errorf("the run ends after %s", wording.Seconds(saved.SimulatedSeconds))
		}
	}
	return origin.Add(offset), origin, err
}

func startOfFailure(saved Result) (time.Duration, error) {
	var seconds float64
	switch {
	case saved.FailedAt == "":
		return 0, errors.New("the run has not failed")
	case saved.Suite != nil:
		if i := slices.IndexFunc(saved.Suite.Specs, reports.Spec.Troubled); i >= 0 {
			seconds = saved.Suite.Specs[i].AtSeconds
		}
	case len(saved.Steps) > 0:
		seconds = saved.Steps[len(saved.Steps)-1].AtSeconds
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// isFor reports whether a program, as builds name it, is the one to debug.
func (s *debugSession) isFor(program string) bool {
	if s == nil {
		return false
	}
	replica, hasPrefix := strings.CutPrefix(s.Program, program+"/")
	_, notNumber := strconv.Atoi(replica)
	return s.Program == program || hasPrefix && notNumber == nil
}

func (s *debugSession) debugger() *conductor.Debugger {
	if s == nil {
		return nil
	}
	wants := func(name string) bool { return name == logs.Base(s.Program) || name == logs.Base(s.Program+"/0") }
	return &conductor.Debugger{Wants: wants, From: s.from, Attach: s.attach}
}

func (s *debugSession) attach(ctx context.Context, at time.Time, pid int, executable string) error {
	delve := exec.Command(s.delve, "attach", strconv.Itoa(pid), executable, "--allow-non-terminal-interactive")
	delve.Stdin, delve.Stdout, delve.Stderr = os.Stdin, s.progress, s.progress
	when := "at its start"
	if !s.from.IsZero() {
		when = "at " + wording.Seconds(max(at.Sub(s.origin).Seconds(), 0))
	}
	advice := "Type break FILE:LINE, and then continue. The run goes on if you quit without killing the process."
	if s.Listen != "" {
		delve.Args = append(delve.Args, "--headless", "--api-version=2", "--listen="+s.Listen)
		advice = "Attach your IDE to " + s.Listen + ". Source files have their import paths, so map the module's path to your folder."
	} else {
		if err := s.writeFirstCommands(ctx); err != nil {
			return err
		}
		delve.Args = append(delve.Args, "--init="+s.firstCommands)
	}
	fmt.Fprintf(s.progress, "The cluster stands still %s, and Delve has %s. %s\n", when, s.Program, advice)
	if err := delve.Start(); err != nil {
		return err
	}
	s.process, s.ended = delve.Process, make(chan error, 1)
	go func() { s.ended <- delve.Wait() }()
	for !isTraced(pid) {
		select {
		case err := <-s.ended:
			s.ended <- err
			return errors.Join(errors.New("dlv ended before it had attached"), err)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// sourceRules have Delve find the files whose paths -trimpath has cut: those of the module around the current folder,
// and those in the module cache.
func sourceRules(ctx context.Context) (rules string) {
	printed, _ := exec.CommandContext(ctx, "go", "env", "GOMOD", "GOMODCACHE").Output() // Delve works without sources
	goMod, cache, _ := strings.Cut(strings.TrimSuffix(string(printed), "\n"), "\n")
	if content, _ := os.ReadFile(goMod); len(content) > 0 {
		rules = fmt.Sprintf("config substitute-path %q %q\n", modfile.ModulePath(content), filepath.Dir(goMod))
	}
	if cache != "" {
		rules += fmt.Sprintf("config substitute-path \"\" %q\n", cache)
	}
	return rules
}

func (s *debugSession) writeFirstCommands(ctx context.Context) error {
	file, err := os.CreateTemp("", "lockstep-delve-")
	if err != nil {
		return err
	}
	s.firstCommands = file.Name()
	commands := sourceRules(ctx)
	if s.Script != "" {
		commands += "source " + s.Script + "\n"
	}
	_, err = file.WriteString(commands)
	return errors.Join(err, file.Close())
}

// isTraced says that a process has stopped for a debugger.
func isTraced(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return len(status) > 0 && !strings.Contains(string(status), "TracerPid:\t0\n")
}

// finish waits for the user to leave Delve's prompt, or for the IDE to disconnect.
func (s *debugSession) finish(ctx context.Context) error {
	if s == nil {
		return nil
	}
	if s.ended == nil {
		return badinput.Errorf("%s did not run at or after that time, so Delve never had it", s.Program)
	}
	select {
	case <-s.ended:
	case <-ctx.Done():
	}
	return nil
}

func (s *debugSession) close() {
	if s != nil && s.process != nil {
		_ = s.process.Kill() // it may have ended
	}
	if s != nil && s.firstCommands != "" {
		_ = os.Remove(s.firstCommands) // it is in the temporary folder
	}
}

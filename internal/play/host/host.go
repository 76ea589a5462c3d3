// Package host owns the processes and the folder of one simulation, under either clock. It starts the
// director, and then does what the director asks.
package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// bootSeed is the same for every run, so that one boot can serve them all.
const bootSeed = 0

// Director is the name of the director's process, folder and log.
const Director = "director"

// Recipe is all that is needed to boot a cluster.
type Recipe struct {
	RealClock bool
	Plan      link.Plan
	Director  string
	// Executables has an entry for each program that the director may ask for.
	Executables map[Build]Executable
	Limits      conductor.Limits
	// Costs, unless zero, replace the conductor's.
	Costs conductor.Costs
	// Assets are the programs that a test binary may start, by name.
	Assets map[string]string
	// Start, unless zero, is the date of the first step in virtual time.
	Start time.Time
	// Debugger is nil unless one is to attach. A simulation with one must not be forked.
	Debugger *conductor.Debugger
}

// Build names a program. Version is empty for that of the Plan.
type Build struct{ Program, Version string }

// Executable is a built program.
type Executable struct {
	Path   string
	Hooked bool
	// Covered says that it counts the statements that run.
	Covered bool
	// Module is that of its main package.
	Module string
	// InPods says that an image holds it, so that other programs may start it.
	InPods bool
}

// processes is a conductor, or its counterpart for the real clock.
type processes interface {
	Start(conductor.Spec) error
	Kill(name string)
	Terminate(name string)
	Pause(name string, duration time.Duration)
	Send(mail []byte)
	Next(context.Context) (conductor.Event, error)
	Close()
}

// Simulation is a cluster that can play one run.
type Simulation struct {
	recipe    *Recipe
	dir       string
	processes processes
	// virtual is processes, or nil under the real clock.
	virtual *conductor.Conductor
	// lives has the latest life of each process, by hostname.
	lives  map[string]life
	unread []byte
	progress
	forked bool
	// stalls says that the run's controllers are stalled throughout.
	stalls bool
	tests  TestRun
	// unfocused has how long the trace and each log were when the spec of a [Focus] began.
	unfocused  map[string]int64
	unmodelled []string
	// credentials are those that the Secrets have held.
	credentials []string
}

// New returns a simulation in the empty folder dir. It must be closed.
func New(recipe *Recipe, dir string, core int) *Simulation {
	s := &Simulation{recipe: recipe, dir: dir, lives: map[string]life{}}
	if recipe.RealClock {
		s.processes = newRealProcesses()
		return s
	}
	options := conductor.Options{Seed: bootSeed, Core: core, Mailbox: link.HostAddress, Limits: recipe.Limits, Costs: recipe.Costs, Debugger: recipe.Debugger}
	options.Programs = slices.Collect(maps.Values(recipe.Assets))
	for _, executable := range recipe.Executables {
		if executable.InPods {
			options.Programs = append(options.Programs, executable.Path)
		}
	}
	if !recipe.Start.IsZero() {
		options.Start = recipe.Start.Add(-recipe.Plan.SetUpTime())
	}
	s.virtual = conductor.New(options)
	s.virtual.Redirect(netip.PrefixFrom(link.APIService, link.APIService.BitLen()), link.APIProxyAddress)
	for _, addresses := range link.SimulatedAddresses {
		s.virtual.Redirect(addresses, link.GatewayAddress)
	}
	s.virtual.WantStacks(link.APIHosts...)
	s.processes = s.virtual
	return s
}

// Boot returns when the cluster is ready to play.
func (s *Simulation) Boot(ctx context.Context) error {
	if err := os.Mkdir(s.LogDir(), 0o700); err != nil {
		return err
	}
	if err := s.startDirector(); err != nil {
		return err
	}
	if err := s.send(link.Message{Plan: &s.recipe.Plan}); err != nil {
		return err
	}
	message, err := s.serve(ctx)
	switch {
	case err != nil:
		return err
	case message.Booted == nil:
		return errors.New("the director spoke out of turn")
	case message.Booted.BadInput:
		return badinput.Errorf("the cluster did not start: %s", message.Booted.Error)
	case message.Booted.Error != "":
		return s.failure(message.Booted.Process, "the cluster did not start: "+message.Booted.Error)
	}
	return nil
}

// Close ends every process. The folder stays.
func (s *Simulation) Close() { s.processes.Close() }

// TraceFile does not exist before Play.
func (s *Simulation) TraceFile() string { return filepath.Join(s.dir, Director, link.TraceFile) }

// LogDir has a file for each process.
func (s *Simulation) LogDir() string { return filepath.Join(s.dir, "logs") }

// serve does the director's bidding until it says that it has booted, wants to hear more, or is done.
func (s *Simulation) serve(ctx context.Context) (link.Message, error) {
	for {
		message, err := s.receive(ctx)
		switch {
		case err != nil:
		case message.Start != nil:
			err = s.start(*message.Start)
		case message.Signal != nil && message.Signal.Graceful:
			s.processes.Terminate(hostname(message.Signal.Process))
		case message.Signal != nil:
			s.kill(hostname(message.Signal.Process))
		case message.Project != nil:
			err = s.project(*message.Project)
		case message.Barriers != nil:
			s.virtual.Guard(message.Barriers.Guarded)
			s.virtual.Separate(message.Barriers.Sides, link.DirectorAddress)
		case message.ReadLog != nil:
			err = s.send(link.Message{Log: s.output(*message.ReadLog)})
		case message.ReadVolume != 0:
			err = s.send(link.Message{Volume: &link.Volume{Files: s.readVolume(message.ReadVolume)}})
		case message.Unmodelled != "":
			s.unmodelled = append(s.unmodelled, message.Unmodelled)
		case message.Credentials != nil:
			s.credentials = append(s.credentials, *message.Credentials...)
		case message.Tap != nil:
			s.tap(*message.Tap)
		case message.Stall != nil:
			s.stall(*message.Stall)
		case message.Pause != nil:
			s.processes.Pause(hostname(message.Pause.Process), message.Pause.For)
		default:
			return message, nil
		}
		if err != nil {
			return message, err
		}
	}
}

// receive returns the director's next message, and meanwhile tells it of each process that ends. It
// returns an empty message when a test binary has ended or come to a stop.
func (s *Simulation) receive(ctx context.Context) (message link.Message, err error) {
	for {
		if line, rest, whole := bytes.Cut(s.unread, []byte("\n")); whole {
			s.unread = rest
			err := json.Unmarshal(line, &message)
			return message, err
		}
		event, err := s.processes.Next(ctx)
		if stuck, ok := errors.AsType[*conductor.Stuck](err); ok && s.lives[stuck.Process].process != "" {
			process := s.lives[stuck.Process].process
			return message, s.failure(process, process+" "+stuck.Reason)
		}
		if err != nil {
			return message, err
		}
		s.unread = append(s.unread, event.Mail...)
		if stops, err := s.followTests(event); stops || err != nil {
			return message, err
		}
		if event.Exited == Director {
			return message, s.failure(Director, fmt.Sprintf("the director ended (%s)", event.Status))
		}
		if event.Exited != "" {
			process := s.lives[event.Exited].process
			_, crashed := s.LogExcerpt(process)
			if err := s.send(link.Message{Exited: &link.Exited{Process: process, Status: event.Status, Crashed: crashed}}); err != nil {
				return message, err
			}
		}
	}
}

func (s *Simulation) send(message link.Message) error {
	line, err := json.Marshal(message)
	if err == nil {
		s.processes.Send(append(line, '\n'))
	}
	return err
}

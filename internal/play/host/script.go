package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"math"
	"time"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/outline"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Position is how much of its [Script] a booted simulation has played.
type Position int

const (
	// Booted has nothing of a run in it.
	Booted Position = iota
	// Registered has its nodes and a test binary's set-up, and not yet its seed.
	Registered
	begun
	// End is when the trace is complete.
	End Position = math.MaxInt
)

// AfterSteps is the position just before the next step or, for a test binary, at one of the Starts of its [Focus].
func AfterSteps(count int) Position { return begun + Position(count) }

// Script is all that the director is told of a run.
type Script struct {
	nodes link.Nodes
	play  link.Play
	steps []scenarios.Step
	// tests is nil unless a test binary takes the place of the steps.
	tests *Tests
}

// ScriptOf splits a run on a cluster of this recipe.
func (r *Recipe) ScriptOf(run scenarios.Run, header trace.Header) Script {
	script := Script{play: link.Play{Run: outline.Of(run), Header: header}, steps: run.Steps}
	if len(r.Plan.Nodes) == 0 {
		script.nodes.Groups = run.Nodes
	}
	return script
}

// Key is equal for the scripts that have led a cluster to the same state.
type Key [sha256.Size]byte

// Keys has one for each position up to last.
func (s Script) Keys(last Position) []Key {
	keys := []Key{{}}
	for at := range last {
		told, _ := json.Marshal(s.messageAt(at, false)) // a run is plain data
		if s.tests != nil {
			told = append(told, s.tests.Key...)
		}
		if start, stops := s.startAfter(at); stops {
			told = start.AppendFormat(told, time.RFC3339Nano)
		}
		keys = append(keys, sha256.Sum256(append(told, keys[at][:]...)))
	}
	return keys
}

// messageAt returns what leads on from a position.
func (s Script) messageAt(at Position, rest bool) link.Message {
	switch at {
	case Booted:
		return link.Message{Nodes: &s.nodes}
	case Registered:
		return link.Message{Play: &s.play}
	}
	left := s.steps[min(int(at-begun), len(s.steps)):]
	if !rest {
		left = left[:min(len(left), 1)]
	}
	return link.Message{Steps: &link.Steps{List: left}}
}

type progress struct {
	position Position
	// wanted is what the director has asked for last, and nil once it is done.
	wanted *link.Next
}

// Play goes on with a script until a position, unless the run ends before it.
func (s *Simulation) Play(ctx context.Context, script Script, until Position) error {
	for s.position < until && (s.position == Booted || s.wanted != nil) {
		if start, stops := script.startAfter(s.position); stops {
			if err := s.playTestsUntil(ctx, start); err != nil {
				return err
			}
			s.position++
			continue
		}
		if err := s.prepare(ctx, script); err != nil {
			return err
		}
		if s.position > Booted && s.wanted == nil {
			break // the cluster has failed under a test binary
		}
		if err := s.send(script.messageAt(s.position, s.wanted != nil && s.wanted.Rest)); err != nil {
			return err
		}
		answer, err := s.serve(ctx)
		if err != nil {
			return err
		}
		s.progress = progress{s.position + 1, answer.Next}
		if script.tests != nil && s.position == Registered {
			if err := s.setUpTests(ctx, script); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare does the host's own part before it tells the director what comes next.
func (s *Simulation) prepare(ctx context.Context, script Script) error {
	switch {
	case s.position == Registered && s.virtual != nil:
		return s.begin(ctx, script)
	case s.position >= begun && script.tests != nil && script.tests.Focus != nil:
		return s.playFocus(ctx, script.tests.Focus)
	case s.position == begun && script.tests != nil:
		return s.serveTests(ctx)
	}
	return nil
}

// begin gives the processes what they have of the run: its seed and its stalls.
func (s *Simulation) begin(ctx context.Context, script Script) error {
	err := s.virtual.Reseed(ctx, script.play.Header.Seed)
	if script.tests != nil {
		s.virtual.Stall(TestProcess, script.tests.Stalls)
		return err
	}
	s.stalls = script.play.Header.Stalls
	for name := range s.lives {
		s.stallThroughout(name)
	}
	return err
}

package host

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Up gives a booted cluster the run's nodes and pod rules, and returns an administrator's kubeconfig.
func (s *Simulation) Up(ctx context.Context, run scenarios.Run) (kubeconfig []byte, err error) {
	script := s.recipe.ScriptOf(run, trace.Header{})
	if err := s.Play(ctx, script, Registered); err != nil {
		return nil, err
	}
	script.play.StayUp = true
	if err := s.send(link.Message{Play: &script.play}); err != nil {
		return nil, err
	}
	message, err := s.serve(ctx)
	if err != nil || message.Up == nil {
		return nil, s.whyDown(message, err)
	}
	return message.Up.Kubeconfig, nil
}

// Serve keeps a cluster up until it fails or ctx ends, and returns why.
func (s *Simulation) Serve(ctx context.Context) error { return s.whyDown(s.serve(ctx)) }

func (s *Simulation) whyDown(message link.Message, err error) error {
	switch {
	case err != nil:
		return err
	case message.Booted != nil:
		return s.failure(message.Booted.Process, message.Booted.Error)
	}
	return errors.New("the director spoke out of turn")
}

// Unmodelled returns what a cluster that is up has leant on so far, and is not modelled.
func (s *Simulation) Unmodelled() []string { return s.unmodelled }

package host

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/scenarios"
)

// StayUp gives a booted cluster the run's nodes and pod rules, calls ready, and then serves the cluster
// until it fails or ctx ends. It returns why.
func (s *Simulation) StayUp(ctx context.Context, run scenarios.Run, ready func(kubeconfig []byte) error) error {
	err := s.send(link.Message{Play: &link.Play{Run: run, StayUp: true}})
	for err == nil {
		var message link.Message
		switch message, err = s.serve(ctx); {
		case err != nil:
		case message.Up != nil:
			err = ready(message.Up.Kubeconfig)
		case message.Booted != nil:
			err = s.failure(message.Booted.Process, message.Booted.Error)
		default:
			err = errors.New("the director spoke out of turn")
		}
	}
	return err
}

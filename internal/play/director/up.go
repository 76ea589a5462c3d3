package director

import (
	"context"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/scenarios"
)

// stayUp hands the cluster to the user, and returns what ended it.
func (d *director) stayUp(ctx context.Context, run scenarios.Run) error {
	if err := firstCause(ctx, d.setUp(ctx, run)); err != nil {
		return err
	}
	kubeconfig, err := d.cluster.ScenarioKubeconfig()
	if err != nil {
		return err
	}
	if err := d.host.Send(link.Message{Up: &link.Up{Kubeconfig: kubeconfig}}); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

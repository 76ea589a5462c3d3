package director

import (
	"cmp"
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// hostTests gets ready for a test binary, and returns the Play that comes when that has set itself up.
func (d *director) hostTests(ctx context.Context, tests link.Tests) (*link.Play, error) {
	up, err := d.prepareForTests(ctx, tests.Run)
	if err = firstCause(ctx, err); err != nil {
		return nil, cmp.Or(d.host.Send(link.Message{Booted: booted(err)}), err)
	}
	if err := d.host.Send(link.Message{Up: &up}); err != nil {
		return nil, err
	}
	return (<-d.orders).Play, nil
}

func (d *director) prepareForTests(ctx context.Context, run scenarios.Run) (up link.Up, err error) {
	up.Env = d.fronts.Env()
	if d.cluster == nil {
		d.sleepUntil(run.Date)
		return up, nil
	}
	if err := d.setUp(ctx, run); err != nil {
		return up, err
	}
	up.Kubeconfig, err = d.cluster.Kubeconfig(kube.Test)
	return up, err
}

// followTests records until the test binary has ended. The host adds the specs, which it alone can see.
func (d *director) followTests(ctx context.Context) *trace.Outcome {
	if d.cluster != nil {
		defer d.cluster.Observer.Record(d.course, schema.GroupKind{Kind: "Node"})()
	}
	var evidence judge.Evidence
	if err := d.host.Send(link.Message{Next: &link.Next{}}); err != nil {
		evidence.Stop = judge.StopOf(err)
		return evidence.Pending()
	}
	select {
	case <-d.orders:
	case <-ctx.Done():
		evidence.Stop = judge.StopOf(context.Cause(ctx))
	}
	evidence.Notes, evidence.Unmodelled = d.doubts.all(), d.unmodelled.all()
	return evidence.Pending()
}

// focus disturbs the spec that has just begun.
func (d *director) focus(focus link.Focus) error {
	d.faults.HoldSpecs(focus.Holds)
	if len(focus.Faults) == 0 {
		return nil
	}
	var injected []faults.Fault
	if err := json.Unmarshal(focus.Faults, &injected); err != nil {
		return err
	}
	for _, fault := range injected {
		if err := d.faults.Inject(fault); err != nil {
			return err
		}
	}
	return nil
}

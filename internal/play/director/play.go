package director

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/steps"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// setUpTimeout leaves kube-controller-manager time to untaint thousands of nodes.
const setUpTimeout = 15 * time.Minute

var errSlowSetUp = fmt.Errorf("it took more than %s", setUpTimeout)

// play writes the whole trace of a run. An error means that the trace is not complete.
func (d *director) play(ctx context.Context, play link.Play) error {
	file, err := os.OpenFile(link.TraceFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := d.trace.Begin(file, play.Header); err != nil {
		return errors.Join(err, file.Close())
	}
	d.faults.SetSeed(play.Header.Seed)
	if play.Header.Suite != nil {
		d.faults.HoldSpecs(play.Header.Suite.Holds)
		d.trace.Record(trace.Event{Outcome: d.followTests(ctx)})
	} else {
		d.trace.Record(trace.Event{Outcome: d.playSteps(ctx, play.Run)})
	}
	return errors.Join(d.trace.Err(), file.Close())
}

func (d *director) playSteps(ctx context.Context, run scenarios.Run) *trace.Outcome {
	// The nodes' first versions belong in the trace, or their next heartbeat would look like a change.
	stopRecording := d.cluster.Observer.Record(d.course, schema.GroupKind{Kind: "Node"})
	defer stopRecording()
	if err := firstCause(ctx, d.setUp(ctx, run)); err != nil {
		return judge.Evidence{Stop: judge.StopOf(err)}.Pending()
	}
	return steps.Play(ctx, steps.Env{
		Steps: func(rest bool) []scenarios.Step {
			return ptr.Deref(d.ask(link.Next{Rest: rest}).Steps, link.Steps{}).List
		},
		Config: d.cluster.ScenarioConfig(), Observer: d.cluster.Observer, Requests: &d.requests, Recorder: d.course, Clock: d.clock,
		Kubelet: d.cluster.Kubelets, Faults: d.faults, Processes: d.cluster, Course: d.course,
		Unmodelled: d.unmodelled.all, NeverRun: d.cluster.NeverRun, Direct: d.cluster.DirectConfig(),
	}, run)
}

func (d *director) register(ctx context.Context, nodes []scenarios.NodeGroup) error {
	ctx, cancel := context.WithTimeoutCause(ctx, setUpTimeout, errSlowSetUp)
	defer cancel()
	return d.cluster.Kubelets.Register(ctx, nodes)
}

// setUp gives the cluster the run's pod rules and date.
func (d *director) setUp(ctx context.Context, run scenarios.Run) error {
	if err := d.cluster.Kubelets.SetRules(ctx, run.Pods); err != nil {
		return badinput.Errorf("%v", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, setUpTimeout, errSlowSetUp)
	defer cancel()
	if err := cmp.Or(d.unregistered, d.cluster.MakeRoomFor(ctx, run.Steps)); err != nil {
		return err
	}
	d.sleepUntil(run.Date)
	return d.cluster.Observer.Sync(ctx)
}

// sleepUntil takes a zero date for now.
func (d *director) sleepUntil(date time.Time) {
	if !date.IsZero() {
		d.clock.Sleep(date.Sub(d.clock.Now()))
	}
}

// stayUp hands the cluster to the user, and returns what ended it.
func (d *director) stayUp(ctx context.Context, run scenarios.Run) error {
	if err := firstCause(ctx, d.setUp(ctx, run)); err != nil {
		return err
	}
	kubeconfig, err := d.cluster.Kubeconfig(kube.Scenario)
	if err != nil {
		return err
	}
	if err := d.host.Send(link.Message{Up: &link.Up{Kubeconfig: kubeconfig}}); err != nil {
		return err
	}
	d.unmodelled.follow(func(note string) {
		_ = d.host.Send(link.Message{Unmodelled: note}) // a broken link ends everything
	})
	<-ctx.Done()
	return context.Cause(ctx)
}

// Package director plays a run's steps on a cluster, from inside the simulation.
// It is the same code under both clocks.
//
// It boots without knowing the scenario or the seed, so that the host can fork the booted cluster for
// many runs. For the same reason it has no regular file open until it is told what to play.
package director

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/steps"
	"github.com/lockstep/lockstep/reports/trace"
)

type director struct {
	host  *link.Conn
	clock clock.Clock
	trace *trace.Writer
	// course is the recorder, and writes to trace.
	course   *steps.Course
	faults   *faults.Set
	requests steps.RequestFeed
	// cluster is nil for a test binary that is given none, and fronts for a scenario.
	cluster *kube.Cluster
	fronts  *kube.Fronts
	// orders are the host's messages that the director has asked for. It is closed with the link.
	orders chan link.Message
	// unregistered is why the nodes could not be registered. It is the outcome of the run.
	unregistered       error
	unmodelled, doubts notes
}

// Run boots the cluster that the host plans, and plays one run on it. It returns only when the host closes
// the link, or with an error that it could not tell the host.
func Run(ctx context.Context, host *link.Conn, realClock bool) error {
	first, err := host.Receive()
	if err != nil {
		return err
	}
	if first.Plan == nil {
		return errors.New("the host's first message is not a plan")
	}
	// The proxies, the observer and the kubelets live as long as the link. The work ends with any failure.
	linked, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	working, fail := context.WithCancelCause(linked)
	defer fail(nil)

	d := &director{host: host, orders: make(chan link.Message, 1), clock: clock.RealClock{}}
	d.trace = trace.NewWriter(d.clock)
	d.course = steps.NewCourse(d.trace, d.clock)
	d.faults = faults.NewSet(d.course, d.clock)
	if err := d.open(linked, *first.Plan, realClock, fail); err != nil {
		return host.Send(link.Message{Booted: booted(err)})
	}
	if d.cluster != nil {
		defer d.cluster.Close()
	}
	go func() {
		defer close(d.orders)
		hangUp(d.listen(linked))
	}()
	result := booted(d.boot(linked, working, first.Plan.RolloutTime()))
	if err = host.Send(link.Message{Booted: result}); err == nil && result.Error == "" {
		err = d.serve(working)
	}
	if err != nil && linked.Err() == nil {
		return err
	}
	<-linked.Done()
	if cause := context.Cause(linked); !errors.Is(cause, io.EOF) {
		return cause
	}
	return nil
}

// open opens the ports of the proxies.
func (d *director) open(ctx context.Context, plan link.Plan, realClock bool, fail func(error)) (err error) {
	if plan.ForTests {
		d.fronts, err = kube.NewFronts(ctx, kube.FrontOptions{
			Host: d.host, Clock: d.clock, Faults: d.faults, Recorder: d.course, Doubt: d.doubts.add, Fail: fail,
		})
	}
	if err != nil || len(plan.Programs) == 0 {
		return err
	}
	d.cluster, err = kube.New(plan, kube.Options{
		Host: d.host, Network: kube.NewNetwork(realClock), RealClock: realClock, Clock: d.clock,
		Faults: d.faults, Recorder: d.course, Requests: &d.requests, Unmodelled: d.unmodelled.add, Fail: fail,
	})
	return err
}

// serve does the host's bidding after the boot.
func (d *director) serve(ctx context.Context) error {
	nodes := (<-d.orders).Nodes
	if nodes == nil {
		return errOutOfTurn
	}
	if d.cluster != nil {
		d.unregistered = d.register(ctx, nodes.Groups)
	}
	order := d.ask(link.Next{})
	play := order.Play
	if order.Tests != nil {
		var err error
		if play, err = d.hostTests(ctx, *order.Tests); err != nil {
			return err
		}
	}
	if play == nil {
		return errOutOfTurn
	}
	if play.StayUp {
		return d.host.Send(link.Message{Booted: booted(d.stayUp(ctx, play.Run))})
	}
	if err := d.play(ctx, *play); err != nil {
		return err
	}
	return d.host.Send(link.Message{Done: &link.Done{}})
}

var errOutOfTurn = errors.New("the host sent a message out of turn")

// ask returns an empty message if the link has failed, which ends all work.
func (d *director) ask(next link.Next) link.Message {
	if d.host.Send(link.Message{Next: &next}) != nil {
		return link.Message{}
	}
	return <-d.orders
}

// boot starts what then runs until linked ends.
func (d *director) boot(linked, working context.Context, rolloutTime time.Duration) error {
	if d.cluster == nil {
		return nil
	}
	timeout := 5*time.Minute + rolloutTime // generous for the real clock on a busy machine
	ctx, cancel := context.WithTimeoutCause(working, timeout, fmt.Errorf("the boot took more than %s", timeout))
	defer cancel()
	return d.cluster.Advise(firstCause(working, d.cluster.Boot(linked, ctx)))
}

// listen serves the host's messages until the link fails.
func (d *director) listen(ctx context.Context) error {
	for {
		message, err := d.host.Receive()
		switch {
		case err != nil:
			return err
		case message.Exited != nil:
			d.cluster.Exited(*message.Exited)
		case message.Log != nil, message.Volume != nil:
			d.cluster.TakeAnswer(message)
		case message.Server != nil:
			d.fronts.Follow(ctx, *message.Server)
		case message.Focus != nil:
			if err := d.focus(*message.Focus); err != nil {
				return err
			}
		case len(d.orders) > 0 || message.Nodes == nil && message.Tests == nil && message.Play == nil && message.Steps == nil:
			return errOutOfTurn
		default:
			d.orders <- message
		}
	}
}

// firstCause prefers what ended the work to the error with which the work then broke off.
func firstCause(working context.Context, err error) error { return cmp.Or(context.Cause(working), err) }

func booted(err error) *link.Booted {
	if err == nil {
		return &link.Booted{}
	}
	return &link.Booted{Error: err.Error(), Process: judge.StopOf(err).At, BadInput: badinput.Is(err)}
}

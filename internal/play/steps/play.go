package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/dynamic"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/kube/served"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// player plays one run, on one goroutine. Its world lags behind the cluster by what waits in the inbox,
// which is how a check can start from exactly where the step before it ended.
type player struct {
	Env
	// run is the outline. Steps are those that have arrived, and outlined has the indexes of those in the outline.
	run      scenarios.Run
	steps    []scenarios.Step
	outlined []int
	complete bool

	api    *api
	direct dynamic.Interface
	kinds  *checks.Kinds
	world  *checks.World
	inbox  *inbox
	// compileValue knows every name that the run remembers an object as.
	compileValue func(string) (*expr.Expression, error)

	// watches has the checks that are being followed.
	watches map[*scenarios.Check]*checks.Watch
	nevers  []never
	// passed counts the steps that have.
	passed int
	// ended has the time at which each named step ended.
	ended    map[string]time.Time
	injected []*injection
	// misaimed says, by the name of a step that acts, why its selector could not be trusted.
	misaimed map[string]string
	// applied has the manifest last applied to each object.
	applied map[observe.Key][]byte
}

// place is a step, a never or a fault, and where it stands in the file.
type place struct {
	name string
	line int
}

func (p *player) placeOf(index int) place {
	step := p.steps[index]
	if step.Name == "" {
		return place{fmt.Sprint("step ", index+1), step.Line}
	}
	return place{step.Name, step.Line}
}

// Play takes the outline of a run, and plays its steps until the last has passed or something fails. The caller records the outcome,
// which is still to be judged.
func Play(ctx context.Context, env Env, run scenarios.Run) *trace.Outcome {
	p := &player{
		Env: env, run: run, inbox: newInbox(), compileValue: expr.ValueCompiler(rememberedNames(run)...),
		watches: map[*scenarios.Check]*checks.Watch{}, ended: map[string]time.Time{}, applied: map[observe.Key][]byte{},
		misaimed: map[string]string{},
	}
	if err := p.connect(ctx); err != nil {
		return judge.Evidence{Stop: stopOf(ctx, err)}.Pending()
	}
	reader := served.NewReader(ctx, p.direct, p.Clock, func() { p.inbox.add(event{at: p.Clock.Now(), recovery: true}) })
	existing, stop := p.Observer.Follow(p.inbox.addVersion)
	p.world = checks.NewWorld(p.kinds, reader, existing, rememberedNames(run))
	evidence := p.gather(ctx, p.playAll(ctx))
	stop()
	reader.Close()
	p.Requests.follow(nil, nil)
	if evidence.Stop == nil {
		p.settle(ctx, 0)
		p.restartAtRest(ctx)
		evidence.Stop = stopOf(ctx, nil)
	}
	outcome := evidence.Pending()
	outcome.Kinds = p.world.Kinds()
	return outcome
}

func (p *player) connect(ctx context.Context) (err error) {
	if p.api, err = newAPI(p.Config); err != nil {
		return err
	}
	if p.direct, err = dynamic.NewForConfig(p.Direct); err != nil {
		return fmt.Errorf("making the checks' client: %w", err)
	}
	if p.kinds, err = checks.NewKinds(ctx, p.api.discover, appliedCRDs(p.run)); err != nil {
		return err
	}
	return p.sync(ctx)
}

func (p *player) playAll(ctx context.Context) error {
	p.anticipate()
	if err := p.watchRequests(ctx); err != nil {
		return err
	}
	if err := p.watchNevers(ctx); err != nil {
		return err
	}
	for p.fetch(false) {
		if err := p.play(ctx, p.passed); err != nil {
			return err
		}
		p.passed++
	}
	if err := p.catchUp(); err != nil {
		return err
	}
	watches := make([]*checks.Watch, len(p.nevers))
	for i, n := range p.nevers {
		watches[i] = n.watch
	}
	return p.seeRequests(watches...)
}

func (p *player) play(ctx context.Context, index int) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	step, at := &p.steps[index], p.placeOf(index)
	summary := p.summarize(step)
	record := func(state trace.StepState, waited *time.Duration) {
		p.Recorder.Record(trace.Event{Step: &trace.Step{
			Number: index + 1, Name: step.Name, Action: step.Action(), Summary: summary, State: state, Waited: waited,
		}})
	}
	p.gatherBeforeOutage(step)
	record(trace.StepStarted, nil)
	var waited *time.Duration
	var err error
	if step.Await != nil {
		waited = new(time.Duration)
		*waited, err = p.await(ctx, at, step.Await)
	} else {
		err = p.perform(ctx, at, step)
	}
	if err != nil {
		record(trace.StepFailed, nil)
		return locate(at, err)
	}
	record(trace.StepPassed, waited)
	if step.Name == "" {
		return nil
	}
	p.ended[step.Name] = p.Clock.Now()
	p.watchAwaitsSince(ctx, step.Name)
	return nil
}

func (p *player) perform(ctx context.Context, at place, step *scenarios.Step) error {
	switch {
	case trace.StepWrites(step.Action()):
		return p.write(ctx, at, step)
	case step.Exit != nil:
		return p.exit(ctx, at, step.Exit)
	case step.Containers != nil:
		return p.changeContainers(ctx, at, step.Containers)
	case step.Node != nil:
		return p.changeNode(ctx, *step.Node)
	case step.Partition != nil:
		return p.partition(ctx, at, step.Partition)
	case step.Kill != nil:
		return p.control(ctx, func(ctx context.Context) error { return p.Processes.Kill(ctx, *step.Kill) })
	case step.Start != nil:
		return p.control(ctx, func(ctx context.Context) error { return p.Processes.Start(ctx, *step.Start) })
	case step.Restart != nil:
		return p.control(ctx, func(ctx context.Context) error { return p.Processes.Restart(ctx, *step.Restart) })
	case step.Stall != nil:
		return asFailure(p.Processes.Stall(ctx, step.Stall.Process, step.Stall.For.Duration))
	case step.Pause != nil:
		return asFailure(p.Processes.Pause(ctx, step.Pause.Process, step.Pause.For.Duration))
	case step.Inject != nil:
		return p.inject(*step.Inject, step.Line)
	case step.Heal != nil:
		return p.heal(*step.Heal)
	case step.Sleep != nil:
		_, err := p.advanceUntil(ctx, p.Clock.Now().Add(step.Sleep.Duration), func() bool { return false })
		return err
	case step.Expect != nil:
		return p.expect(ctx, at, step.Expect)
	case step.Keep != nil:
		return p.keep(ctx, at, step.Keep)
	case step.Get != nil:
		return p.get(ctx, step)
	}
	return badinput.Errorf("the step has no action")
}

func rememberedNames(run scenarios.Run) []string {
	var names []string
	for i := range run.Steps {
		if name := run.Steps[i].Selector().As; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

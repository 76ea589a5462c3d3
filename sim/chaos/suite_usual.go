package chaos

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/reports/trace"
)

// usualCourse is how a spec goes without a fault.
type usualCourse struct {
	spec *spec
	// flakesAt is where it has failed, though it passed in the clean run.
	flakesAt string
	panics   bool
	// restsAt is the site of the spec's last write. It is empty if the spec cannot be held there: then it has no end state.
	restsAt string
	rest    rest
	// plain is the end state of one run, and varied that of two. That is nil until a run differs, and if there is none.
	plain    endState
	varied   *endState
	isVaried bool
}

// rest is a cluster that has been left alone for a while.
type rest struct {
	state state
	// loop says which request a controller keeps making, if any.
	loop string
	// lacksPods says that a workload has too few. A controller that has met an error may well wait for those before it
	// says that all is well, and envtest runs none.
	lacksPods bool
}

// restAt takes the trace of one of the spec's own runs.
func (s *spec) restAt(events []trace.Event, at time.Duration) rest {
	objects := s.objectsAt(events, at)
	r := rest{state: stateOf(slices.Concat(objects, s.of.nodes)), lacksPods: slices.ContainsFunc(objects, lacksPods)}
	r.state.addConditions(objects)
	return r
}

func isFiring(event trace.Event) bool {
	return event.Fault != nil && event.Fault.State == trace.FaultFired
}

func lacksPods(v *history.Version) bool {
	workload := history.As[struct {
		Spec   struct{ Replicas int }
		Status struct{ ReadyReplicas int }
	}](v)
	return v.APIVersion == "apps/v1" && workload.Status.ReadyReplicas < workload.Spec.Replicas
}

// against returns the first way in which it is wrong, and the first condition that may only be waiting for pods.
func (r rest) against(end endState) (wrong, pending string) {
	for _, found := range end.differences(r.state) {
		isMissing := len(r.state[found.fact]) < len(end.usual[found.fact])
		if r.lacksPods && isMissing && strings.HasPrefix(found.fact.path, conditionsPath) {
			pending = cmp.Or(pending, found.sentence)
		} else if !found.isHistory {
			wrong = cmp.Or(wrong, found.sentence)
		}
	}
	return wrong, pending
}

// usualCourse plays the spec without a fault, once for all its plans. Those runs count for none of them, so that a
// plan's record is the same in any shard.
func (t *specTrial) usualCourse(ctx context.Context) (*usualCourse, error) {
	t.spec.mu.Lock()
	defer t.spec.mu.Unlock()
	if t.spec.usual != nil {
		return t.spec.usual, nil
	}
	t = t.uncounted()
	usual := &usualCourse{spec: t.spec}
	if t.spec.lastWrite > 0 {
		held, err := t.play(ctx, nil, []trace.Hold{{AfterWrite: t.spec.lastWrite, For: settling}})
		if err != nil {
			return nil, err
		}
		if write := suite.RequestsOf(held.Events).Held(held.Holds[0]); write != nil && failureIn(held.Events) == nil {
			usual.restsAt, usual.panics = write.Request.Site, panicIn(held.Events) != ""
			usual.rest, _ = usual.restIn(held)
			usual.plain = endStateOf(usual.rest.state)
			t.spec.usual = usual
			return usual, nil
		}
	}
	// A spec that waits for a passing state cannot be held.
	plain, err := t.play(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	if failed := failureIn(plain.Events); failed != nil {
		usual.flakesAt = path.Base(failed.Place)
	}
	usual.panics = panicIn(plain.Events) != ""
	t.spec.usual = usual
	return usual, nil
}

func (t *specTrial) uncounted() *specTrial {
	return &specTrial{specPlan: t.specPlan, worker: t.worker, record: &Record{}}
}

// variedEnd adds a longer run with slow writes. What differs in that, or still changes, is nobody's fault.
func (t *specTrial) variedEnd(ctx context.Context, usual *usualCourse) (*endState, error) {
	t.spec.mu.Lock()
	defer t.spec.mu.Unlock()
	if usual.isVaried {
		return usual.varied, nil
	}
	// The shorter delay is for a spec that is too impatient for the longer.
	for _, by := range []time.Duration{slowWrites().By.Duration, 5 * time.Millisecond} {
		slow := slowWrites()
		slow.By = duration(by)
		other, err := t.uncounted().play(ctx, &slow, usual.holdsFor(t.spec.of.patience+checkers.Calm))
		if err != nil {
			return nil, err
		}
		if rest, rested := usual.restIn(other); rested {
			usual.varied = new(endStateOf(usual.rest.state, rest.state))
			break
		}
	}
	usual.isVaried = true
	return usual.varied, nil
}

func (u *usualCourse) holdsFor(length time.Duration) []trace.Hold { return u.lengthened(nil, length) }

// lengthened returns the holds with the one for the end state at that length.
func (u *usualCourse) lengthened(holds []trace.Hold, length time.Duration) []trace.Hold {
	if u.restsAt == "" {
		return holds
	}
	holds = slices.DeleteFunc(slices.Clone(holds), u.isRest)
	return append(holds, trace.Hold{AfterWrite: u.spec.lastWrite, For: length})
}

func (u *usualCourse) isRest(hold trace.Hold) bool { return hold.AfterWrite == u.spec.lastWrite }

// restIn returns the cluster at the end of the hold for the end state, if the spec was held at the usual write.
func (u *usualCourse) restIn(attempt suite.Attempt) (r rest, rested bool) {
	i := slices.IndexFunc(attempt.Holds, u.isRest)
	if u.restsAt == "" || i < 0 {
		return r, false
	}
	write := suite.RequestsOf(attempt.Events).Held(attempt.Holds[i])
	if write == nil || write.Request.Site != u.restsAt {
		return r, false
	}
	events := attempt.Events[:write.Seq+1]
	r = u.spec.restAt(events, write.At)
	r.loop = checkers.Ask([]string{"no-hot-loop"}, events, checkers.Outside{})[0].Found
	return r, true
}

// harmIn returns nil for a cluster that is as usual.
func (u *usualCourse) harmIn(r rest, end endState) *harm {
	if r.loop != "" && u.rest.loop == "" {
		return &harm{symptom: loops, account: "a controller is in a hot loop: " + r.loop}
	}
	if wrong, _ := r.against(end); wrong != "" {
		return &harm{symptom: staysWrong, account: wrong}
	}
	return nil
}

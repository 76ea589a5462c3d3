package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/scenarios"
)

// open returns the watch of a check whose turn has come. The caller closes it.
func (p *player) open(ctx context.Context, at place, check *scenarios.Check) (*checks.Watch, error) {
	watch, err := p.watch(ctx, at, check)
	if err != nil || check.Request == nil {
		return watch, err
	}
	return watch, p.seeRequests(watch)
}

// remember carries out a step's "as". A never may be about the remembered object.
func (p *player) remember(watch *checks.Watch) error {
	watch.Remember()
	return p.checkNevers()
}

func (p *player) expect(ctx context.Context, at place, check *scenarios.Check) error {
	watch, err := p.open(ctx, at, check)
	if err != nil {
		return err
	}
	watch.Close()
	return p.mustHold(check, watch)
}

func (p *player) mustHold(check *scenarios.Check, watch *checks.Watch) error {
	if !watch.Holds() {
		return &failure{message: "the check is not true", expected: p.describe(*check), found: watch.Found()}
	}
	return p.remember(watch)
}

func (p *player) keep(ctx context.Context, at place, keep *scenarios.Keep) error {
	start := p.Clock.Now()
	watch, err := p.open(ctx, at, &keep.Check)
	if err != nil {
		return err
	}
	defer watch.Close()
	heldAtFirst := !watch.Refuted()
	broke, err := p.advanceUntil(ctx, start.Add(keep.For.Duration), watch.Refuted)
	if err != nil {
		return err
	}
	if !broke {
		return p.remember(watch)
	}
	message := "the check was not true to begin with"
	if heldAtFirst {
		message = "the check stopped being true after " + showDuration(max(watch.Since().Sub(start), 0))
	}
	return &failure{message: message, expected: p.describe(keep.Check) + ", for " + showDuration(keep.For.Duration), found: watch.Found()}
}

// await returns how long it took.
func (p *player) await(ctx context.Context, at place, await *scenarios.Await) (time.Duration, error) {
	origin := p.Clock.Now()
	if await.Since != "" {
		var ok bool
		if origin, ok = p.ended[await.Since]; !ok {
			return 0, badinput.Errorf("since: no earlier step of this run is named %q", await.Since)
		}
	}
	if await.Fault != "" {
		return p.awaitFault(ctx, await, origin)
	}
	watch, err := p.open(ctx, at, &await.Check)
	if err != nil {
		return 0, err
	}
	defer watch.Close()
	met, err := p.advanceUntil(ctx, origin.Add(await.Timeout()), watch.Holds)
	if err != nil {
		return 0, err
	}
	waited := max(watch.Since().Sub(origin), 0)
	var problem string
	switch {
	case !met:
		problem = "the check did not come true within " + showDuration(await.Timeout())
	case waited > await.Timeout():
		problem = "the check came true too late, after " + showDuration(waited)
	case isEarly(await, waited):
		problem = "the check came true too early, after " + showDuration(waited)
	default:
		// Having come true sooner is against nothing but notBefore.
		if await.NotBefore == nil {
			if unseen := watch.ForgetEarlierGaps(); unseen != "" {
				p.world.Note(at.name + " may have come true sooner: " + unseen)
			}
		}
		return waited, p.remember(watch)
	}
	return 0, &failure{message: problem, expected: p.describe(await.Check) + describeWindow(await), found: watch.Found()}
}

func (p *player) awaitFault(ctx context.Context, await *scenarios.Await, origin time.Time) (time.Duration, error) {
	if p.injection(await.Fault) == nil {
		return 0, badinput.Errorf("no earlier step of this run injects a fault named %q", await.Fault)
	}
	expected := fmt.Sprintf("fault %s fires%s", await.Fault, describeWindow(await))
	if p.Faults.FirstFired(await.Fault).IsZero() {
		err := p.during(ctx, origin.Add(await.Timeout()), func(ctx context.Context) error { return p.Faults.WaitFired(ctx, await.Fault) })
		if _, isNever := errors.AsType[*located](err); isNever {
			return 0, err
		}
		if why, unfired := p.Faults.Explain(await.Fault); unfired {
			message := "the fault did not fire within " + showDuration(await.Timeout())
			if err != nil && !errors.Is(err, errTimedOut) {
				message = err.Error()
			}
			return 0, &failure{message: message, expected: expected, found: describeMisses(why)}
		}
	}
	waited := max(p.Faults.FirstFired(await.Fault).Sub(origin), 0)
	found := "it first fired after " + showDuration(waited)
	switch {
	case waited > await.Timeout():
		return 0, &failure{message: "the fault fired too late", expected: expected, found: found}
	case isEarly(await, waited):
		return 0, &failure{message: "the fault fired too early", expected: expected, found: found}
	}
	return waited, nil
}

func isEarly(await *scenarios.Await, waited time.Duration) bool {
	return await.NotBefore != nil && waited < await.NotBefore.Duration
}

func describeWindow(await *scenarios.Await) string {
	window := ", within " + showDuration(await.Timeout())
	if await.NotBefore != nil {
		window = fmt.Sprintf(", between %s and %s", showDuration(await.NotBefore.Duration), showDuration(await.Timeout()))
	}
	if await.Since != "" {
		window += " after " + await.Since
	}
	return window
}

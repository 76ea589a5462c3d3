package checkers

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	// A replica that exits by itself tooManyExits times keeps exiting.
	tooManyExits = 3
	// provocation is how long after a failed request or a pause an exit may be its answer, as on losing a Lease.
	provocation = time.Minute
	// timeToComeBack is how long a replica that was started may take to be ready, once nothing disturbs it.
	timeToComeBack = 2 * time.Minute

	longAgo = time.Duration(math.MinInt64 / 2)
)

// holdingEffects go on acting, without a trace, until they are healed.
var holdingEffects = []faults.Effect{faults.Freeze, faults.Miss, faults.Stale, faults.HoldRequest, faults.HoldResponse, faults.Timeout}

// Course follows what disturbs a run, and how its processes fare. The director feeds it as events happen, to
// know when the run has settled, and the judge feeds it the same events from the trace.
type Course struct {
	// disturbed is when a fault, a process or a step last did anything, and cause says which.
	disturbed time.Duration
	cause     string
	// changed is when an object last did, heartbeats aside.
	changed time.Duration
	holding []string
	// replicas are in the order in which the trace first names them.
	replicas []*replica
}

type replica struct {
	name  string
	state trace.ProcessState
	since time.Duration
	// excusedUntil is set by what could make it exit.
	excusedUntil time.Duration
	// exits counts those without an excuse.
	exits int
}

// CourseOf follows a whole trace.
func CourseOf(events []trace.Event) *Course {
	course := &Course{}
	for _, event := range events {
		course.See(event)
	}
	return course
}

// See takes the next event.
func (c *Course) See(event trace.Event) {
	switch {
	case event.Object != nil && !slices.Contains([]string{"Event", "Lease", "Node"}, event.Object.Kind):
		c.changed = event.At
	case event.Fault != nil:
		c.seeFault(event.At, event.Fault)
	case event.Process != nil:
		c.seeProcess(event.At, event.Process)
	case event.Step != nil && trace.StepActs(event.Step.Action):
		c.disturb(event.At, "a step has just acted")
	case event.Request != nil:
		if r := event.Request; r.Fault != "" || r.Code == 0 || r.Code >= http.StatusInternalServerError {
			c.replica(r.From).excuse(event.At)
		}
	}
}

func (c *Course) disturb(until time.Duration, cause string) {
	if until >= c.disturbed {
		c.disturbed, c.cause = until, cause
	}
}

func (c *Course) seeFault(at time.Duration, fault *trace.Fault) {
	c.disturb(at, "the fault "+fault.Name+" has just acted")
	holds := slices.Contains(c.holding, fault.Name)
	switch {
	case fault.State == trace.FaultHealed && holds:
		c.holding = slices.DeleteFunc(c.holding, func(name string) bool { return name == fault.Name })
		for _, r := range c.replicas {
			r.excuse(at)
		}
	case fault.State == trace.FaultFired && !holds && slices.Contains(holdingEffects, faults.Effect(fault.Effect)):
		c.holding = append(c.holding, fault.Name)
	}
}

func (c *Course) seeProcess(at time.Duration, process *trace.Process) {
	if process.State == trace.ProcessAtRest {
		return
	}
	c.disturb(at+process.For, fmt.Sprintf("%s was %s", process.Name, process.State))
	r := c.replica(process.Name)
	switch process.State {
	case trace.ProcessPaused:
		r.excuse(at + process.For)
		return
	case trace.ProcessStalled:
		return
	case trace.ProcessStarted:
		r.excusedUntil = longAgo
	case trace.ProcessExited:
		if at > r.excusedUntil && len(c.holding) == 0 && !c.isStorageDown(r) {
			r.exits++
		}
	case trace.ProcessReady:
		// The requests that a dead API server has refused are not in the trace.
		for _, other := range c.replicas {
			if r.isStorage() && r.state != trace.ProcessReady {
				other.excuse(at)
			}
		}
	}
	r.state, r.since = process.State, at
}

func (c *Course) replica(name string) *replica {
	if i := slices.IndexFunc(c.replicas, func(r *replica) bool { return r.name == name }); i >= 0 {
		return c.replicas[i]
	}
	c.replicas = append(c.replicas, &replica{name: name, state: trace.ProcessReady, excusedUntil: longAgo})
	return c.replicas[len(c.replicas)-1]
}

func (r *replica) excuse(at time.Duration) { r.excusedUntil = max(r.excusedUntil, at+provocation) }

// Undisturbed returns for how long no fault, process or step has acted.
func (c *Course) Undisturbed(now time.Duration) time.Duration { return now - c.disturbed }

// Unchanged returns for how long no object has changed.
func (c *Course) Unchanged(now time.Duration) time.Duration { return now - c.changed }

// Unrest says why the state of the cluster cannot be judged now, or returns "".
func (c *Course) Unrest(now time.Duration) string {
	if i := slices.IndexFunc(c.replicas, (*replica).isDown); i >= 0 {
		return c.replicas[i].name + " is down"
	}
	switch {
	case len(c.holding) > 0:
		return "the fault " + c.holding[0] + " has not been healed"
	case c.Undisturbed(now) < Calm:
		return c.cause
	}
	return ""
}

// Trouble is a replica that did not simply run.
type Trouble struct {
	Process, Problem string
	// Standing is Held for one that is worth no more than a warning.
	Standing trace.Standing
}

// Troubles judges the processes as of now.
func (c *Course) Troubles(now time.Duration) (troubles []Trouble) {
	for _, r := range c.replicas {
		add := func(standing trace.Standing, format string, args ...any) {
			troubles = append(troubles, Trouble{r.name, fmt.Sprintf(format, args...), standing})
		}
		unready := now - max(r.since, r.excusedUntil-provocation)
		switch {
		case r.exits >= tooManyExits:
			add(trace.Broken, "keeps exiting: it did so %d times with no fault behind it", r.exits)
		case r.state == trace.ProcessStarted && unready >= timeToComeBack && len(c.holding) == 0 && !c.isStorageDown(r):
			add(trace.Broken, "never came back: it was started, and was not ready %s later", timeToComeBack)
		case r.state == trace.ProcessStarted || r.state == trace.ProcessExited:
			add(trace.NotJudged, "had not come back when the run ended")
		case r.exits > 0:
			add(trace.Held, "exited %s with no fault behind it, and was restarted", wording.Count(r.exits, "time"))
		}
	}
	return troubles
}

func (c *Course) isStorageDown(besides *replica) bool {
	return slices.ContainsFunc(c.replicas, func(r *replica) bool { return r != besides && r.isDown() && r.isStorage() })
}

func (r *replica) isDown() bool {
	return r.state != trace.ProcessReady && r.state != trace.ProcessRetired
}

func (r *replica) isStorage() bool {
	program, _, _ := strings.Cut(r.name, "/")
	return program == reconcilers.Etcd || program == reconcilers.APIServer
}

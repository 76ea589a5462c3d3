package steps

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/play/outline"
	"github.com/lockstep/lockstep/scenarios"
)

const maxSummaryLength = 160

// summarize words a step in one line, to stand after its action.
func (p *player) summarize(step *scenarios.Step) string {
	summary := p.describeStep(step)
	if step.Rejected != "" {
		summary += ", to be rejected"
	}
	return checks.Shorten(summary, maxSummaryLength)
}

func (p *player) describeStep(step *scenarios.Step) string {
	selected := checks.DescribeSelector(p.world.Shown(scenarios.Check{Selector: step.Selector()}).Selector)
	switch process, check := cmp.Or(step.Kill, step.Start, step.Restart), outline.CheckOf(step); {
	case step.Manifests() != nil:
		return describeManifests(*step.Manifests(), step.Copies)
	case step.Keep != nil:
		return p.describe(*check) + ", for " + showDuration(step.Keep.For.Duration)
	case check != nil:
		return p.describe(*check)
	case step.Await != nil:
		return "fault " + step.Await.Fault
	case step.Exit != nil:
		return fmt.Sprintf("%s with code %d", selected, step.Exit.Code)
	case step.Partition != nil:
		return selected + " for " + showDuration(step.Partition.For.Duration)
	case step.Node != nil:
		return step.Node.Name + " " + string(step.Node.State)
	case process != nil && process.Version != "":
		return process.Process + " as " + process.Version
	case process != nil:
		return process.Process
	case step.Stall != nil:
		return step.Stall.Process + " for " + showDuration(step.Stall.For.Duration)
	case step.Pause != nil:
		return step.Pause.Process + " for " + showDuration(step.Pause.For.Duration)
	case step.Inject != nil:
		return step.Inject.Name + ": " + describeFault(*step.Inject)
	case step.Heal != nil:
		return step.Heal.Name
	case step.Sleep != nil:
		return showDuration(step.Sleep.Duration)
	}
	return selected
}

func (p *player) describe(check scenarios.Check) string { return checks.Describe(p.world.Shown(check)) }

func describeManifests(manifests scenarios.Apply, copies int) string {
	var names []string
	for _, manifest := range manifests {
		if object, err := parseManifest(manifest); err == nil {
			names = append(names, manifestName(object))
		}
	}
	if copies > 0 {
		return fmt.Sprintf("%d copies of %s", copies, strings.Join(names, ", "))
	}
	return strings.Join(names, ", ")
}

func describeFault(fault faults.Fault) string {
	var target string
	switch {
	case fault.Request != nil:
		target = checks.DescribeRequests(&scenarios.RequestSelector{RequestMatcher: *fault.Request})
	case fault.Watch != nil:
		target = fmt.Sprintf("watches of %s by %s", cmp.Or(fault.Watch.Resource, "anything"), cmp.Or(fault.Watch.From, "anyone"))
	case fault.Conversion != "":
		target = "conversions of " + fault.Conversion
	default:
		target = "calls to " + fault.Webhook
	}
	return fmt.Sprintf("%s on %s", fault.Do, target)
}

// showDuration rounds to milliseconds, and writes 5m for 5m0s.
func showDuration(d time.Duration) string {
	text := d.Round(time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// DefaultAuditTime is how long an audit goes on once its programs are built.
const DefaultAuditTime = 10 * time.Minute

// NoUpgrade as [AuditOptions.From] leaves that stage out.
const NoUpgrade = "none"

// AuditOptions say what to audit.
type AuditOptions struct {
	// Dir is the root of the operator's Go module.
	Dir string
	// From is the git ref to upgrade from. The default is the latest earlier tag.
	From string
	// Kind, unless empty, leaves out the samples of all others.
	Kind     string
	Jobs     int
	Progress io.Writer
}

// auditor is what the lives of all samples share.
type auditor struct {
	*project.Project
	run        Runner
	controller string
	// from is empty if there is no upgrade, for the reason in whyNoUpgrade.
	from, whyNoUpgrade string
}

// Audit takes each sample of an operator's repository through its life, and then searches that for faults. Options
// may leave out Workers, Patience, Shard and For. It changes no file of the project.
func Audit(ctx context.Context, what AuditOptions, options Options) (*Summary, error) {
	options = options.withDefaults(what.Jobs)
	if options.For == 0 && options.Runs == 0 {
		options.For = DefaultAuditTime
	}
	if err := cmp.Or(options.check(), results.Create(options.Out)); err != nil {
		return nil, err
	}
	if what.Progress == nil {
		what.Progress = io.Discard
	}
	found, controller, err := project.Open(what.Dir, filepath.Join(options.Out, operatorFolder))
	if err != nil {
		return nil, badinput.Mark(err)
	}
	for _, note := range found.Notes {
		fmt.Fprintln(what.Progress, "Note:", text.Line(note))
	}
	a := &auditor{Project: found}
	if a.controller, err = filepath.Abs(controller); err != nil {
		return nil, err
	}
	meetings, err := a.meetings(what.Kind)
	if err != nil {
		return nil, err
	}
	cluster := sim.Options{Clock: sim.Virtual, Progress: what.Progress}
	if err := a.build(ctx, what, cluster); err != nil {
		return nil, err
	}
	session, err := sim.Open(ctx, cluster)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if options.For > 0 {
		fmt.Fprintf(what.Progress, "Auditing %s for %s. Findings are printed as they come, and Ctrl-C ends it early.\n", a.Name(), options.For)
	}
	a.run = RunnerOn(session, cluster)
	summary, err := conduct(ctx, meetings, options)
	if summary == nil || badinput.Is(err) {
		return nil, err
	}
	return summary, err
}

func (a *auditor) meetings(only string) (meetings []meeting, err error) {
	var names []string
	for _, kind := range a.Kinds {
		if len(kind.Samples) == 0 {
			continue
		}
		if names = append(names, kind.Name); only == "" || strings.EqualFold(only, kind.Name) {
			meetings = append(meetings, (&life{auditor: a, kind: kind}).meet)
		}
	}
	switch {
	case len(names) == 0:
		return nil, badinput.Errorf("nothing can be judged without a sample of the operator's own kinds; add one, such as in config/samples")
	case len(meetings) == 0:
		return nil, badinput.Errorf("there is no sample of the kind %s; there are some of %s", only, strings.Join(names, ", "))
	}
	return meetings, nil
}

// build comes before the audit's time begins. An earlier version that cannot be built costs only its stage, unless
// the user has named it.
func (a *auditor) build(ctx context.Context, what AuditOptions, cluster sim.Options) error {
	buildAt := func(version string) error {
		scenario := scenarios.Scenario{Name: "build", Controllers: []scenarios.ControllerUse{{Use: a.controller, Version: version}}, Steps: []scenarios.Step{sleep("wait", 0)}}
		return sim.Build(ctx, []scenarios.Scenario{scenario}, cluster)
	}
	if err := buildAt(""); err != nil {
		return err
	}
	from := cmp.Or(what.From, earlierTag(ctx, what.Dir))
	switch from {
	case NoUpgrade:
		a.whyNoUpgrade = "--from " + NoUpgrade
		return nil
	case "":
		a.whyNoUpgrade = "the repository has no earlier tag; name a commit with --from"
		return nil
	}
	err := buildAt(from)
	if err == nil {
		a.from = from
	} else if what.From == "" && ctx.Err() == nil {
		a.whyNoUpgrade = fmt.Sprintf("%s cannot be built as the working tree is: %s", from, text.Clip(text.Line(err.Error()), longestQuote))
		return nil
	}
	return err
}

// earlierTag returns the latest version that is not the working tree itself, or "".
func earlierTag(ctx context.Context, dir string) string {
	newest := "HEAD"
	if changes, _ := build.Git(ctx, dir, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"); changes == "" {
		newest = "HEAD^"
	}
	tag, err := build.Git(ctx, dir, "describe", "--tags", "--abbrev=0", "--match=v[0-9]*", "--match=[0-9]*", "--exclude=*-*", newest)
	if err != nil {
		return ""
	}
	return tag
}

// extent is the same for each life.
func (a *auditor) extent() Extent {
	extent := Extent{Kinds: len(a.Kinds), Granted: audit.Granted(a.Objects())}
	for _, kind := range a.Kinds {
		if extent.Samples += len(kind.Samples); len(kind.Samples) > 0 {
			extent.Fields += audit.Fields(kind.Samples[0].Schema)
		}
	}
	return extent
}

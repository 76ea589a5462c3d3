package sim

import (
	"context"
	"fmt"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
)

// Live is a cluster that [Up] keeps running.
type Live struct {
	// Kubeconfig is the content of a file that makes its holder an administrator.
	Kubeconfig []byte
	// LogDir has a file for each process, until Up returns.
	LogDir string
}

// Up boots a scenario's controllers and kubelets under the real clock, and plays none of its steps. It
// calls ready once the cluster takes requests. From then on it returns nil when ctx ends, and an error if
// ready does or a process ends. Of options it uses Sources, Progress and Variant, by default the first.
func Up(ctx context.Context, scenario scenarios.Scenario, options Options, ready func(Live) error) error {
	options = Options{Clock: Real, Variant: options.Variant, Sources: options.Sources, Progress: options.Progress}
	if options.Variant == "" && len(scenario.Variants) > 0 {
		options.Variant = scenario.Variants[0].Name
	}
	return inSession(ctx, []scenarios.Scenario{scenario}, &options, func(s *Session, chosen []variants.Chosen) error {
		return s.stayUp(ctx, chosen, options, ready)
	})
}

func (s *Session) stayUp(ctx context.Context, chosen []variants.Chosen, options Options, ready func(Live) error) error {
	tasks, err := s.plan(ctx, chosen, options)
	if err != nil {
		return err
	}
	dir, err := s.workspace.newFolder()
	if err != nil {
		return err
	}
	simulation := host.New(&tasks[0].cluster.recipe, dir, child.AnyCore)
	defer simulation.Close()
	var kubeconfig []byte
	if err = simulation.Boot(ctx); err == nil {
		kubeconfig, err = simulation.Up(ctx, *tasks[0].run)
	}
	if err == nil {
		if err = ready(Live{Kubeconfig: kubeconfig, LogDir: simulation.LogDir()}); err == nil {
			err = simulation.Serve(ctx)
		}
		for _, note := range simulation.Unmodelled() {
			fmt.Fprintln(options.Progress, "warning:", text.Escaped(note))
		}
		if ctx.Err() != nil {
			return nil
		}
	}
	return simulation.WithLog(err)
}

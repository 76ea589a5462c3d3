package sim

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/reports"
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
	chosen, err := choose([]scenarios.Scenario{scenario}, &options)
	if err != nil {
		return err
	}
	session, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer session.Close()
	tasks, err := session.plan(ctx, chosen, options)
	if err != nil {
		return err
	}
	dir, err := session.workspace.newFolder()
	if err != nil {
		return err
	}
	simulation := host.New(&tasks[0].cluster.recipe, dir, child.AnyCore)
	defer simulation.Close()
	wasUp := false
	if err = simulation.Boot(ctx); err == nil {
		err = simulation.StayUp(ctx, *tasks[0].run, func(kubeconfig []byte) error {
			wasUp = true
			return ready(Live{Kubeconfig: kubeconfig, LogDir: simulation.LogDir()})
		})
	}
	if wasUp && ctx.Err() != nil {
		return nil
	}
	return withLog(simulation, err)
}

// withLog adds the last words of the process that is to blame, as a report would show them.
func withLog(simulation *host.Simulation, err error) error {
	failure, ok := errors.AsType[*host.Failure](err)
	if !ok {
		return err
	}
	log, _ := simulation.LogExcerpt(failure.Process)
	var account strings.Builder
	for _, detail := range (reports.Run{Log: log}).Details() {
		account.WriteString("\n" + detail.Text)
	}
	return fmt.Errorf("%w%s", err, account.String())
}

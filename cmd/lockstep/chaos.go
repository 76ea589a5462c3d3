package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/sim/chaos"
)

const (
	defaultChaosOut  = defaultOut + "/chaos"
	progressInterval = 30 * time.Second
)

type chaosFlags struct {
	selection
	search chaos.Options
	shard  string
	jobs   int
}

func chaosCommand() *cobra.Command {
	var f chaosFlags
	command := &cobra.Command{
		Use:   "chaos PATH...",
		Short: "Look for faults that break scenarios which pass",
		Long: `Run each variant once as it is, and then again and again with faults in it.

Each failure is shrunk, and written to DIR/findings as a scenario that lockstep run fails on.
Results are saved as they come, so --resume loses nothing. The exit code is 1 if there is a finding.`,
		Example: `  lockstep chaos scenarios/kueue/admission.yaml
  lockstep chaos scenarios --for 8h --resume
  lockstep chaos scenarios --shard 0/2 --out a
  lockstep chaos scenarios --shard 1/2 --out b
  lockstep chaos merge a b --out night`,
		Args: needs(0, scenarioPaths),
		RunE: action(func(command *cobra.Command, paths []string) error { return f.run(command, paths) }),
	}
	f.register(command)
	flags := command.Flags()
	_ = flags.MarkHidden("clock") // the flag exists
	flags.Uint64Var(&f.search.Seed, "seed", 1, "the seed, `N`, that decides all plans")
	flags.IntVar(&f.search.Runs, "runs", 0, fmt.Sprintf("try `N` plans in all (default: %d for each variant, or no limit with --for)", chaos.DefaultRuns))
	flags.DurationVar(&f.search.For, "for", 0, "start no new plan after this long")
	flags.IntVar(&f.search.MaxFindings, "max-findings", 0, "stop after `N` findings")
	flags.DurationVar(&f.search.Patience, "patience", chaos.DefaultPatience, "how long a cluster may take to converge after its faults")
	flags.Float64Var(&f.search.Repeat, "repeat", 0.05, "the `share` of plans to run twice, to check determinism")
	flags.StringVar(&f.shard, "shard", "0/1", "do part `I/N` of the search, counting from 0")
	flags.IntVar(&f.jobs, "jobs", 0, "`N` runs at once (default: to suit the machine)")
	flags.StringVar(&f.search.Out, "out", defaultChaosOut, "the `DIR` for the journal and the findings")
	flags.BoolVar(&f.search.Resume, "resume", false, "continue the search in --out, if there is one")
	command.AddCommand(mergeCommand())
	return command
}

func (f *chaosFlags) run(command *cobra.Command, paths []string) error {
	loaded, options, err := f.load(command, paths)
	if err != nil {
		return err
	}
	if command.Flags().Changed("runs") && f.search.Runs < 1 {
		return badinput.Errorf("--runs must be at least 1, not %d", f.search.Runs)
	}
	if f.search.Shard, err = chaos.ParseShard(f.shard); err != nil {
		return err
	}
	if f.search.Patience == 0 {
		return badinput.Errorf("--patience must be more than 0s")
	}
	ctx := command.Context()
	options.Jobs = f.jobs
	f.search.OnRecord = progress(terminal.New(command.ErrOrStderr()), f.search.Out)
	summary, err := chaos.Run(ctx, loaded, options, f.search)
	if ctx.Err() != nil {
		err = errors.New("interrupted; --resume goes on from here")
	}
	if summary == nil {
		return err
	}
	return cmp.Or(err, concludeSearch(terminal.New(command.OutOrStdout()), summary, f.search.Out))
}

// progress prints each new finding, and now and then the counts.
func progress(printer terminal.Printer, out string) func(chaos.Record, *chaos.Summary) {
	began, runs := time.Now(), 0
	var printed time.Time
	return func(record chaos.Record, summary *chaos.Summary) {
		runs += record.Simulations
		for _, group := range summary.Groups {
			if record.Finding != nil && group.Name == record.Finding.Name && group.Plans == 1 {
				printer.Text("Found " + group.File(out))
			}
		}
		if time.Since(printed) >= progressInterval {
			printed = time.Now()
			printer.Text(fmt.Sprintf("%s  plans: %d, runs: %d, %.1f a minute, findings: %d, now: %s", printed.Sub(began).Round(time.Second),
				summary.Plans, summary.Simulations, float64(runs)/printed.Sub(began).Minutes(), len(summary.Groups), record.Subject))
		}
	}
}

// concludeSearch prints the summary, and gives the exit code.
func concludeSearch(printer terminal.Printer, summary *chaos.Summary, out string) error {
	printer.Text(summary.Text(out))
	switch {
	case len(summary.Groups) > 0:
		return exitWith(exitFailed)
	case len(summary.MissingShards) > 0:
		return badinput.Errorf("shard %s is missing, so the search is not complete; merge all shards into a new folder, "+
			"or go on in this one with --resume", summary.MissingShards[0])
	case summary.BadInput:
		return badinput.Errorf("a scenario has a mistake; see the notes")
	case summary.Verdicts[chaos.Broken] > 0 || summary.BrokenVariants > 0 || summary.Differed > 0:
		return errors.New("some runs broke or did not repeat; see the notes")
	case summary.Searched == 0:
		return badinput.Errorf("no variant could be searched; see the notes")
	case summary.Failing > 0:
		return exitWith(exitFailed)
	case summary.Judged() == 0:
		return badinput.Errorf("no plan could be judged, so nothing was checked; allow more plans or time, "+
			"or see why in %s", filepath.Join(out, chaos.JournalFile))
	}
	return nil
}

func mergeCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:     "merge DIR... --out DIR",
		Short:   "Add up the shards of a search",
		Example: "  lockstep chaos merge shard-* --out night",
		Args:    needs(0, "the folders that the shards wrote"),
		RunE: action(func(command *cobra.Command, dirs []string) error {
			summary, err := chaos.Merge(out, dirs...)
			if err != nil {
				return err
			}
			return concludeSearch(terminal.New(command.OutOrStdout()), summary, out)
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the `DIR` to write to")
	return command
}

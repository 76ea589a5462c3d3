package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/sim/chaos"
)

const progressInterval = 30 * time.Second

// searchFlags are those that audit, chaos and test --faults share.
type searchFlags struct {
	search chaos.Options
	shard  string
}

// register returns them as a set, which it has added to the command's.
func (f *searchFlags) register(command *cobra.Command, subject string) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.IntVar(&f.search.Runs, "runs", 0, fmt.Sprintf("try `N` plans in all (default: %d for each %s, or no limit with --for)", chaos.DefaultRuns, subject))
	flags.DurationVar(&f.search.For, "for", 0, "start no new plan after this long")
	flags.IntVar(&f.search.MaxFindings, "max-findings", 0, "stop after `N` findings")
	flags.DurationVar(&f.search.Patience, "patience", chaos.DefaultPatience, "how long a cluster may take to converge after its faults")
	flags.Float64Var(&f.search.Repeat, "repeat", repeats[subject], "the `share` of plans to run twice, to check determinism")
	flags.StringVar(&f.shard, "shard", "0/1", "do part `I/N` of the search, counting from 0")
	flags.BoolVar(&f.search.Resume, "resume", false, "continue the search in --out, if there is one")
	flags.StringVar(&f.search.Accepted, "accepted", "", acceptedUsage)
	command.Flags().AddFlagSet(flags)
	return flags
}

// repeats are rarer for a package, where each plays all the earlier specs again.
var repeats = map[string]float64{"variant": 0.05, "kind": 0.02, "package": 0.005}

const acceptedUsage = "a `DIR` of findings that you know of, which are listed and fail nothing"

// conduct checks the flags, lets find search, and prints what comes of it.
func (f *searchFlags) conduct(command *cobra.Command, find func(chaos.Options) (*chaos.Summary, error)) (err error) {
	if command.Flags().Changed("runs") && f.search.Runs < 1 {
		return badinput.Errorf("--runs must be at least 1, not %d", f.search.Runs)
	}
	if f.search.Shard, err = chaos.ParseShard(f.shard); err != nil {
		return err
	}
	if f.search.Patience == 0 {
		return badinput.Errorf("--patience must be more than 0s")
	}
	f.search.OnRecord = progress(terminal.New(command.ErrOrStderr()), f.search.Out)
	summary, err := find(f.search)
	if command.Context().Err() != nil {
		err = errors.New("interrupted; --resume goes on from here")
	}
	if summary == nil {
		return err
	}
	return cmp.Or(err, concludeSearch(terminal.New(command.OutOrStdout()), summary, f.search.Out))
}

// progress prints each new finding, and now and then the counts.
func progress(printer terminal.Printer, out string) func(chaos.Record, *chaos.Summary) {
	began := time.Now()
	var printed time.Time
	return func(record chaos.Record, summary *chaos.Summary) {
		for _, group := range summary.Groups {
			if record.Finding != nil && group.Name == record.Finding.Name && group.Plans == 1 {
				printer.Text(fmt.Sprintf("%s  Found %s\n  %s", time.Since(began).Round(time.Second), group.File(out), group.Sentence))
			}
		}
		if time.Since(printed) >= progressInterval {
			printed = time.Now()
			printer.Text(fmt.Sprintf("%s  %s and %s so far; now at %s", printed.Sub(began).Round(time.Second),
				wording.Count(summary.Simulations, "run"), wording.Count(len(summary.Groups), "finding"), record.Subject))
		}
	}
}

// concludeSearch prints the summary, and gives the exit code.
func concludeSearch(printer terminal.Printer, summary *chaos.Summary, out string) error {
	printer.Text(summary.Text(out))
	printer.Text("Report: " + filepath.Join(out, reports.HTMLFile))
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
	case summary.Searched == 0 && !summary.IsAudit():
		return badinput.Errorf("nothing could be searched; see the notes")
	case summary.Failing > 0:
		return exitWith(exitFailed)
	case summary.Judged() == 0:
		return badinput.Errorf("no plan could be judged, so nothing was checked; allow more plans or time, "+
			"or see why in %s", filepath.Join(out, chaos.JournalFile))
	}
	return nil
}

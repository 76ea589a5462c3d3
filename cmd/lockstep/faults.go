package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

const defaultFaultsOut = defaultOut + "/faults"

// faultFlags are those with which lockstep test injects faults.
type faultFlags struct {
	searchFlags
	ofSearch *pflag.FlagSet
	searches bool
	findings []string
}

func (f *faultFlags) register(command *cobra.Command) {
	command.Flags().BoolVar(&f.searches, "faults", false, "look for bugs: play each spec again with a fault on what its controllers ask for")
	command.Flags().StringArrayVar(&f.findings, "finding", nil, "play the finding of --faults in this `PATH` again, or all in a folder; may be repeated")
	f.ofSearch = f.searchFlags.register(command, "package")
}

// check refuses a flag that would do nothing.
func (f *faultFlags) check(command *cobra.Command) (err error) {
	rechecks := len(f.findings) > 0
	f.ofSearch.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !f.searches && (flag.Name != "patience" || !rechecks) {
			err = badinput.Errorf("--%s goes with --faults; a flag of the suite's own has one dash, or follows --", flag.Name)
		}
	})
	switch {
	case f.searches && rechecks:
		return badinput.Errorf("--faults searches, and --finding plays what it has found; give one of them")
	case rechecks && command.Flags().Changed("seed"):
		return badinput.Errorf("a finding has its seed in its file; leave out --seed")
	case (f.searches || rechecks) && command.Flags().Changed("cold"):
		return badinput.Errorf("faults are played on forks of the suite; leave out --cold")
	}
	return err
}

func (f *faultFlags) find(command *cobra.Command, packages []string, options sim.TestOptions) error {
	f.search.Seed, f.search.Out = options.Seed, options.Out
	if !command.Flags().Changed("out") {
		f.search.Out = defaultFaultsOut
	}
	return f.conduct(command, func(search chaos.Options) (*chaos.Summary, error) {
		return chaos.Test(command.Context(), packages, options, search)
	})
}

func (f *faultFlags) recheck(command *cobra.Command, packages []string, options sim.TestOptions) error {
	all, err := chaos.Recheck(command.Context(), f.findings, packages, options, f.search.Patience)
	printer := terminal.New(command.OutOrStdout())
	verdicts := map[chaos.Verdict]int{}
	for _, one := range all {
		verdicts[one.Verdict]++
		printer.Text(fmt.Sprintf("%-13s%s", one.Verdict, one.File))
		if one.Sentence != "" {
			printer.Text("  " + one.Sentence)
		}
	}
	if err != nil {
		return err
	}
	printer.Text("Report: " + filepath.Join(options.Out, reports.HTMLFile))
	switch {
	case verdicts[chaos.Failed] > 0:
		return exitWith(exitFailed)
	case verdicts[chaos.Broken] > 0:
		return errors.New("a run broke")
	case verdicts[chaos.Survived] < len(all):
		return badinput.Errorf("a finding could not be judged, so it has checked nothing; correct its fault, or search again with --faults")
	}
	return nil
}

package main

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/sim"
)

func testCommand() *cobra.Command {
	var options sim.TestOptions
	var faults faultFlags
	command := &cobra.Command{
		Use:   "test [PACKAGE...] [FLAGS OF GO TEST]",
		Short: "Run Go tests, envtest suites among them, in simulated time",
		Long: `Run the tests of Go packages as they are, in simulated time: the same seed gives the same run.
envtest starts Lockstep's etcd and API server. Packages are named as for go test, or as
MODULE@VERSION/PATH.

The flags of go test, such as -run, -v, -json and -cover, may stand anywhere, and GOFLAGS counts.
Other flags, such as -ginkgo.focus, go to the test binary, like all that follows -args or --.

With --faults, each spec is played again and again with one fault on what its controllers ask for, such
as a lost answer or a conflict. Each bug is written to a file, which --finding plays again.

With --cluster, the tests find a whole cluster through KUBECONFIG, as they would find kind's.

With --stalls, goroutines are kept waiting now and then, as on a loaded CI machine. That brings
out flakes, and lockstep shrink names the stalls that cause one.`,
		Example: `  lockstep test ./...
  lockstep test -v -run Retention -coverprofile cover.out ./internal/...

  # Look for bugs, and keep one as a regression test
  lockstep test --faults ./internal/controller
  lockstep test --finding testdata/findings ./internal/controller

  # Look for flakes, and see one again
  lockstep test --stalls --seeds 50 ./internal/controller -ginkgo.focus=retention
  lockstep test --stalls --seed 13 ./internal/controller -ginkgo.focus=retention`,
		RunE: action(func(command *cobra.Command, args []string) error { return test(command, args, options, &faults) }),
	}
	registerSuiteFlags(command, &options)
	faults.register(command)
	flags := command.Flags()
	flags.Uint64Var(&options.Seed, "seed", 1, "the first seed, `N`")
	flags.IntVar(&options.Seeds, "seeds", 1, "run `COUNT` seeds, from --seed on")
	flags.BoolVar(&options.Cold, "cold", false, "set the suite up for each seed, instead of forking it")
	flags.BoolVar(&options.Baseline, "baseline", false, "run again without the stalls, and show what they cost")
	flags.StringVar(&options.Out, "out", defaultOut, "the `DIR` for reports and logs; with --faults, its folder faults")
	_ = command.MarkFlagDirname("out") // the flag exists
	return command
}

// registerSuiteFlags adds those that test and shrink share.
func registerSuiteFlags(command *cobra.Command, options *sim.TestOptions) {
	flags := command.Flags()
	flags.BoolVar(&options.Stalls, "stalls", false, "keep goroutines of the test binary waiting now and then")
	flags.StringArrayVar(&options.StallAt, "stall-at", nil, "stall only at these `LINES`, as lockstep shrink prints them; may be repeated")
	flags.Var(clusterFlag{options}, "cluster", "give the test binary a whole cluster through KUBECONFIG; --cluster=`FILE` takes that of a scenario")
	flags.Lookup("cluster").NoOptDefVal = "true"
	flags.StringVar(&options.Kubernetes, "kubernetes", "", "the `VERSION` of the API server, such as v1.34.3 (default: the catalogue's)")
	flags.TimeVar(&options.Date, "date", time.Time{}, []string{time.DateOnly, time.RFC3339}, "the simulated `DATE` at which the tests start, such as 2026-05-17 (default 2030-01-01)")
	flags.StringSliceVar(&options.Tags, "tags", nil, "build `TAGS` of the test binary, with commas between them")
	flags.StringArrayVar(&options.Flags, goTestFlag, nil, "")
	_ = flags.MarkHidden(goTestFlag) // the flag exists
	flags.IntVar(&options.Jobs, "jobs", 0, "`N` runs at once (default: to suit the machine)")
}

// clusterFlag is a switch that may also name a file.
type clusterFlag struct{ options *sim.TestOptions }

func (clusterFlag) Type() string { return "bool" }
func (f clusterFlag) String() string {
	return cmp.Or(f.options.ClusterFile, strconv.FormatBool(f.options.Cluster))
}

func (f clusterFlag) Set(value string) error {
	switch value {
	case "":
		return errors.New("give a scenario file, or leave the = out")
	case "true", "false":
		f.options.Cluster, f.options.ClusterFile = value == "true", ""
	default:
		f.options.ClusterFile = value
	}
	return nil
}

// IsBoolFlag keeps a default out of the help.
func (clusterFlag) IsBoolFlag() bool { return true }

// splitAtDash parts a command's own arguments from the flags of the test binary.
func splitAtDash(command *cobra.Command, args []string) (own, passedOn []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func test(command *cobra.Command, args []string, options sim.TestOptions, faults *faultFlags) error {
	if err := faults.check(command); err != nil {
		return err
	}
	if options.Seeds < 1 {
		return badinput.Errorf("--seeds must be at least 1, not %d", options.Seeds)
	}
	if options.Out == "" {
		return results.Create(options.Out)
	}
	args, options.Args = splitAtDash(command, args)
	if i := slices.IndexFunc(args, func(arg string) bool { return filepath.Ext(arg) == ".yaml" }); i >= 0 && options.Cluster {
		return badinput.Errorf("%s is not a Go package; did you mean --cluster=%[1]s?", args[i])
	}
	goTest, err := gotest.Resolve(command.Context(), gotest.Request{Flags: options.Flags, Tags: options.Tags, Args: options.Args})
	if err != nil {
		return err
	}
	options.Output = command.OutOrStdout()
	options.Progress = command.ErrOrStderr()
	if faults.searches {
		return faults.find(command, args, options)
	}
	if len(faults.findings) > 0 {
		return faults.recheck(command, args, options)
	}
	printer := terminal.New(options.Output)
	if goTest.JSON {
		printer = terminal.New(io.Discard)
		options.Progress = asWarnings{options.Progress}
	}
	options.OnResult = printer.RunLine
	report, err := sim.Test(command.Context(), args, options)
	if len(report.Runs) == 0 {
		return err
	}
	printer.Specs(report.Runs)
	printer.Summary(report)
	printer.Text("Report: " + filepath.Join(options.Out, reports.HTMLFile))
	return cmp.Or(err, exitOf(report))
}

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/yamlfile"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

const scenarioPaths = "a scenario file, or a folder of them"

// selection is the flags that decide what is built, which run and build share.
type selection struct {
	variant, clock string
	sources        []string
}

func (s *selection) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.variant, "variant", "", "only the variant with this `name`")
	flags.StringVar(&s.clock, "clock", string(sim.DefaultClock()), "the `clock`: virtual or real")
	flags.StringArrayVar(&s.sources, "source", nil, "build a controller from a checkout, as `NAME=DIR`; may be repeated")
	command.ValidArgsFunction = completeScenarioFiles
	// Registering fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("clock", cobra.FixedCompletions([]string{"virtual", "real"}, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("variant", func(_ *cobra.Command, paths []string, _ string) ([]string, cobra.ShellCompDirective) {
		loaded, _ := loadScenarios(paths...) // a file with mistakes offers nothing
		return variantsOf(loaded), cobra.ShellCompDirectiveNoFileComp
	})
}

func completeScenarioFiles(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.HasPrefix(typed, libraryPrefix) {
		names := libraryNames()
		for i := range names {
			names[i] = libraryPrefix + names[i]
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

// load returns the scenarios that have the chosen variant, and the options that the flags stand for.
func (s *selection) load(command *cobra.Command, paths []string) ([]scenarios.Scenario, sim.Options, error) {
	options := sim.Options{Clock: sim.Clock(s.clock), Variant: s.variant, Progress: command.ErrOrStderr()}
	if options.Clock != sim.Virtual && options.Clock != sim.Real {
		return nil, options, badInput(fmt.Errorf("--clock must be virtual or real, not %q", s.clock))
	}
	var err error
	if options.Sources, err = parseSources(s.sources); err != nil {
		return nil, options, badInput(err)
	}
	loaded, err := loadScenarios(paths...)
	if err != nil {
		return nil, options, badInput(err)
	}
	if s.variant == "" && len(options.Sources) > 0 {
		loaded, err = forCheckouts(loaded, options.Sources, options.Progress)
	}
	if s.variant == "" {
		return loaded, options, err
	}
	switch known := variantsOf(loaded); {
	case len(known) == 0:
		return nil, options, badInput(fmt.Errorf("--variant %s: these scenarios have no variants", s.variant))
	case !slices.Contains(known, s.variant):
		return nil, options, badInput(fmt.Errorf("--variant: %s", yamlfile.Unknown("variant", s.variant, known)))
	}
	return slices.DeleteFunc(loaded, func(scenario scenarios.Scenario) bool {
		return !slices.ContainsFunc(scenario.Variants, func(v scenarios.Variant) bool { return v.Name == s.variant })
	}), options, nil
}

func variantsOf(loaded []scenarios.Scenario) []string {
	var names []string
	for _, scenario := range loaded {
		for _, variant := range scenario.Variants {
			names = append(names, variant.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func parseSources(flags []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, flag := range flags {
		name, dir, _ := strings.Cut(flag, "=")
		if name == "" || dir == "" {
			return nil, fmt.Errorf("--source %s: write NAME=DIR, as in kueue=../kueue", flag)
		}
		if _, twice := sources[name]; twice {
			return nil, fmt.Errorf("--source names %s twice", name)
		}
		// Not every shell expands a tilde that follows an equals sign.
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
			dir = home + dir[1:]
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--source %s: there is no folder %s", name, dir)
		}
		sources[name] = dir
	}
	return sources, nil
}

// runsOf returns the runs that one seed makes.
func runsOf(loaded []scenarios.Scenario, variant string) ([]scenarios.Run, error) {
	var all []scenarios.Run
	for _, scenario := range loaded {
		runs, err := scenario.Runs()
		if err != nil {
			return nil, badInput(err)
		}
		all = append(all, runs...)
	}
	return slices.DeleteFunc(all, func(run scenarios.Run) bool { return variant != "" && run.Variant != variant }), nil
}

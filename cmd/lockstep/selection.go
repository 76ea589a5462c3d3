package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/variants"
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
		loaded, _ := sim.Load(paths...) // a file with mistakes offers nothing
		return variants.Names(loaded), cobra.ShellCompDirectiveNoFileComp
	})
}

func completeScenarioFiles(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.HasPrefix(typed, sim.LibraryPrefix) {
		names := sim.LibraryNames()
		for i := range names {
			names[i] = sim.LibraryPrefix + names[i]
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

// load returns the scenarios, and the options that the flags stand for.
func (s *selection) load(command *cobra.Command, paths []string) (loaded []scenarios.Scenario, options sim.Options, err error) {
	options = sim.Options{Clock: sim.Clock(s.clock), Variant: s.variant, Progress: command.ErrOrStderr()}
	if options.Clock != sim.Virtual && options.Clock != sim.Real {
		return nil, options, badinput.Errorf("--clock must be virtual or real, not %q", s.clock)
	}
	if options.Sources, err = parseSources(s.sources); err != nil {
		return nil, options, err
	}
	loaded, err = unlessInterrupted(command, sim.Load, paths...)
	return loaded, options, err
}

func parseSources(flags []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, flag := range flags {
		name, dir, _ := strings.Cut(flag, "=")
		if name == "" || dir == "" {
			return nil, badinput.Errorf("--source %s: write NAME=DIR, as in kueue=../kueue", flag)
		}
		if _, twice := sources[name]; twice {
			return nil, badinput.Errorf("--source names %s twice", name)
		}
		// Not every shell expands a tilde that follows an equals sign.
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
			dir = home + dir[1:]
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, badinput.Errorf("--source %s: there is no folder %s", name, dir)
		}
		sources[name] = dir
	}
	return sources, nil
}

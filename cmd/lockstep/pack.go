package main

import (
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// packCommand serves make dist. It is part of lockstep so that the director that is packed is this binary's.
func packCommand() *cobra.Command {
	command := &cobra.Command{Use: "pack", Short: "Fill the folder of a release archive", Hidden: true}
	command.AddCommand(&cobra.Command{
		Use:   "programs DIR PATH...",
		Short: "Add the programs that the scenarios start with",
		Args:  cobra.MinimumNArgs(2),
		RunE: withBuilder(func(command *cobra.Command, builder *build.Builder, args []string) error {
			loaded, err := sim.Load(args[1:]...)
			if err != nil {
				return err
			}
			orders, err := ordersOf(loaded)
			if err != nil {
				return err
			}
			return builder.Pack(command.Context(), args[0], orders)
		}),
	}, &cobra.Command{
		Use:   "licenses DIR",
		Short: "Add the licences of all that its executables were linked from",
		Args:  needs(1, "a folder"),
		RunE: withBuilder(func(command *cobra.Command, builder *build.Builder, args []string) error {
			return builder.WriteLicences(command.Context(), args[0])
		}),
	})
	return command
}

func withBuilder(body func(*cobra.Command, *build.Builder, []string) error) func(*cobra.Command, []string) error {
	return action(func(command *cobra.Command, args []string) error {
		builder, err := build.New(command.Context(), build.Options{Progress: command.ErrOrStderr()})
		if err != nil {
			return err
		}
		return body(command, builder, args)
	})
}

func ordersOf(loaded []scenarios.Scenario) (orders []build.Order, err error) {
	chosen, err := variants.Choose(loaded, "", nil, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range chosen {
		for _, use := range variants.Controllers(c.Run) {
			controller, err := reconcilers.Resolve(use.Use, "")
			if err == nil {
				controller, err = controller.Adjust(use.Version, nil, nil)
			}
			if err != nil {
				return nil, err
			}
			orders = append(orders, build.Order{Controller: controller, Patch: use.Patch})
		}
	}
	return orders, nil
}

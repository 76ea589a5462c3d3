package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintln(command.OutOrStdout(), "lockstep version", version())
		},
	}
}

// version is what the go command stamped: a tag, or a pseudo-version with the commit.
func version() string {
	var stamped string
	if info, found := debug.ReadBuildInfo(); found {
		stamped = info.Main.Version
	}
	return fmt.Sprintf("%s (%s %s/%s)", cmp.Or(stamped, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

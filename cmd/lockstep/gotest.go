package main

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/gotest"
)

// goTestFlag is the hidden flag that carries one of go test's past cobra.
const goTestFlag = "go-test-flag"

// forCobra respells the command line of a command that takes the flags of go test, which have one dash.
func forCobra(root *cobra.Command, args []string) ([]string, error) {
	asksForStalls := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--stall") })
	if len(args) == 0 || args[0] != "test" && (args[0] != "shrink" || !asksForStalls) {
		return args, nil
	}
	command, _, err := root.Find(args[:1])
	if err != nil {
		return nil, err
	}
	line, err := gotest.Split(args[1:], func(name string) int {
		switch flag := command.Flags().Lookup(name); {
		case flag == nil:
			return 0
		case flag.NoOptDefVal != "":
			return 1
		}
		return 2
	})
	respelled := append([]string{args[0]}, line.Packages...)
	for _, flag := range line.Flags {
		respelled = append(respelled, "--"+goTestFlag+"="+flag)
	}
	respelled = append(respelled, line.Own...)
	if len(line.Args) > 0 {
		respelled = slices.Concat(respelled, []string{"--"}, line.Args)
	}
	return respelled, err
}

// asWarnings marks whole lines as warnings. To gotestsum, any other line on the standard error is an error.
type asWarnings struct{ io.Writer }

func (w asWarnings) Write(lines []byte) (int, error) {
	const mark = "warning: "
	for line := range bytes.Lines(lines) {
		if _, err := io.WriteString(w.Writer, mark+strings.TrimPrefix(string(line), mark)); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}

// Command review prints the runtime hooks as one diff against the Go that the go command selects. Given the
// path of reviewed.txt, it records instead that the hooks are right for that Go.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/lockstep/lockstep/internal/machine/hooks"
)

func main() {
	var err error
	if len(os.Args) > 1 {
		err = accept(os.Args[1])
	} else {
		err = show()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func show() error {
	diff, err := hooks.Diff(context.Background(), runtime.GOARCH)
	fmt.Print(diff)
	if strings.Contains(diff, hooks.NotReviewed) {
		return errors.New("the functions that are marked " + hooks.NotReviewed + " keep Lockstep from using this Go")
	}
	return err
}

func accept(file string) error {
	before, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	after, err := hooks.Accept(context.Background(), string(before))
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(after), 0o644)
}

package simtest

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/sim"
)

// completed gives options their defaults, and then the environment's overrides.
func completed(options sim.Options) (_ sim.Options, err error) {
	if options.Progress == nil {
		options.Progress = os.Stderr
	}
	if options.Seed == 0 {
		options.Seed, options.OwnSeeds = 1, true
	}
	options.Out = cmp.Or(os.Getenv("LOCKSTEP_OUT"), options.Out)
	options.Clock = cmp.Or(sim.Clock(os.Getenv("LOCKSTEP_CLOCK")), options.Clock)
	if text := os.Getenv("LOCKSTEP_STRICT"); text != "" {
		if options.Strict, err = strconv.ParseBool(text); err != nil {
			return sim.Options{}, fmt.Errorf("LOCKSTEP_STRICT must be true or false, not %q", text)
		}
	}
	if text := os.Getenv("LOCKSTEP_SEED"); text != "" {
		options.OwnSeeds = false
		if options.Seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return sim.Options{}, fmt.Errorf("LOCKSTEP_SEED must be a whole number, not %q", text)
		}
	}
	if text := os.Getenv("LOCKSTEP_SEEDS"); text != "" {
		if options.Seeds, err = strconv.Atoi(text); err != nil || options.Seeds < 1 {
			return sim.Options{}, fmt.Errorf("LOCKSTEP_SEEDS must be 1 or more, not %q", text)
		}
	}
	return options, nil
}

var (
	processStart   = time.Now()
	errTestTimeout = errors.New("go test is about to reach its -timeout")
)

// beforeTestTimeout ends a little before go test would panic, which leaves time to say why and to clean
// up. It reads the flag, because a Ginkgo spec has no Deadline to ask.
func beforeTestTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	var timeout time.Duration
	if option := flag.Lookup("test.timeout"); option != nil {
		timeout, _ = time.ParseDuration(option.Value.String()) // the flag has parsed it before
	}
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	margin := min(timeout/5, 30*time.Second)
	return context.WithDeadlineCause(ctx, processStart.Add(timeout-margin), errTestTimeout)
}

func withCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

// replayCommand repeats a scenario that has no file by repeating its test.
func replayCommand(t T, result sim.Result) string {
	if command := result.ReplayCommand(); command != "" {
		return command
	}
	command := fmt.Sprintf("LOCKSTEP_SEED=%d LOCKSTEP_SEEDS=1 LOCKSTEP_CLOCK=%s go test", result.Seed, result.Clock)
	if dir, err := os.Getwd(); err == nil {
		command += " -C " + shellQuoted(dir)
	}
	switch t := t.(type) {
	case *testing.T:
		command += " -run " + shellQuoted("^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	case interface{ Name() string }:
		command += " -ginkgo.focus " + shellQuoted(regexp.QuoteMeta(t.Name())+"$")
	}
	return command
}

func shellQuoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

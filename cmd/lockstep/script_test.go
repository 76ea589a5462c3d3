package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/wait"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lockstep": main}) }

// TestScripts runs the real command. The scripts named cluster-… boot a control plane, and so do those named
// slow-…, which only make operators runs.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts", RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			if name != "corpus" {
				return false, fmt.Errorf("there is no condition %q", name)
			}
			return os.Getenv("LOCKSTEP_SUITE") == name, nil
		},
		Setup: func(env *testscript.Env) error {
			// Builds need the user's Go and caches.
			for _, variable := range os.Environ() {
				if name, value, _ := strings.Cut(variable, "="); name == "HOME" || name != "PWD" && env.Getenv(name) == "" {
					env.Setenv(name, value)
				}
			}
			env.Setenv("REPOSITORY", repository)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cpdir": copyFolder, "keeps": keeps, "appears": appears, "agrees": agrees, "printsalike": printsAlike, "nowhere": nowhere, "replace": replaceText, "replays": replays},
	})
}

// exits CODE ARGS… runs lockstep.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec("lockstep", args[1:]...); err != nil {
		exit, ran := errors.AsType[*exec.ExitError](err)
		if !ran {
			ts.Check(err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
}

// cpdir FROM TO
func copyFolder(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}

// replace FILE OLD NEW
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o600))
}

var printedCommand = regexp.MustCompile(`"lockstep (?:run|test) (?:[^"\\]|\\.)*"`)

// replays PAGE CODE COUNT has a shell run the commands of an HTML report.
func replays(ts *testscript.TestScript, _ bool, args []string) {
	commands := slices.Compact(slices.Sorted(slices.Values(printedCommand.FindAllString(ts.ReadFile(args[0]), -1))))
	if strconv.Itoa(len(commands)) != args[2] {
		ts.Fatalf("the page has the commands %s", commands)
	}
	for _, quoted := range commands {
		var command string
		ts.Check(json.Unmarshal([]byte(quoted), &command))
		ts.Check(ts.Exec("sh", "-c", command+"; test $? = "+args[1]))
	}
}

// appears FILE waits for a command in the background, for as long as a first build may take.
func appears(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(wait.PollUntilContextTimeout(context.Background(), 20*time.Millisecond, time.Hour, true, func(context.Context) (bool, error) {
		_, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil, nil
	}))
}

// nowhere TEXT DIR checks that no file at any depth has the text.
func nowhere(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[1]), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(ts.ReadFile(path), args[0]) {
			return fmt.Errorf("%s has %s", path, args[0])
		}
		return err
	}))
}

// keeps OLD NEW checks that a JSON file has every value of another. It may have more keys.
func keeps(ts *testscript.TestScript, _ bool, args []string) {
	var old, current any
	ts.Check(errors.Join(json.Unmarshal([]byte(ts.ReadFile(args[0])), &old), json.Unmarshal([]byte(ts.ReadFile(args[1])), &current)))
	var compare func(path string, old, current any)
	compare = func(path string, old, current any) {
		fields, _ := current.(map[string]any)
		items, _ := current.([]any)
		switch old := old.(type) {
		case map[string]any:
			for key, value := range old {
				compare(path+"."+key, value, fields[key])
			}
		case []any:
			if len(items) != len(old) {
				ts.Fatalf("%s has %d items, and had %d", path, len(items), len(old))
			}
			for i, item := range old {
				compare(fmt.Sprintf("%s[%d]", path, i), item, items[i])
			}
		default:
			if current != old {
				ts.Fatalf("%s is %v, and was %v", path, current, old)
			}
		}
	}
	compare("", old, current)
}

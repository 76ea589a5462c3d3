package shell_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/internal/shell"
)

var scriptCount = flag.Int("scripts", 300, "how many generated scripts to compare with each real shell")

// ending is what can be seen of a script from outside.
type ending struct {
	Out  string
	Exit int32
}

// reference is a real shell, with the programs that come with it.
type reference struct {
	name string
	// command is the shell, and path has its programs.
	command, path string
}

func references(t testing.TB) []reference {
	for _, program := range []string{"busybox", "bash", "jq", "awk"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the comparison with real shells needs %s", program)
		}
	}
	busyBox, _ := exec.LookPath("busybox")
	jq, _ := exec.LookPath("jq")
	applets := t.TempDir()
	if out, err := exec.Command(busyBox, "--install", "-s", applets).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.Symlink(jq, filepath.Join(applets, "jq")); err != nil {
		t.Fatal(err)
	}
	return []reference{{"sh", filepath.Join(applets, "sh"), applets}, {"bash", "bash", "/usr/bin:/bin"}}
}

func (r reference) run(t testing.TB, script string) ending {
	dir, err := os.MkdirTemp("", "script")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// A script may end up in the parent of its folder.
	if err := os.Mkdir(filepath.Join(dir, "work"), 0o755); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.command, "-c", "umask 022\n"+script, r.name)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Dir, cmd.Stdout = filepath.Join(dir, "work"), &out
	cmd.Env = []string{"PATH=" + r.path, "HOME=/root", "LC_ALL=C"}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ending{out.String(), int32(cmd.ProcessState.ExitCode())}
}

// simulate returns nil for a script that is declared unknown.
func simulate(t *testing.T, name, script string) (end *ending) {
	synctest.Test(t, func(*testing.T) {
		var out transcript
		c := &shell.Container{Files: shell.NewFiles(), WorkDir: "/tmp/work", Namespace: &shell.Namespace{}, Bare: true, BusyBox: name == "sh"}
		var assumed atomic.Bool
		c.Assume = func(string) { assumed.Store(true) }
		p := c.Start(shell.Command{Args: []string{name, "-c", script}, Stdout: &out, Init: true})
		defer time.AfterFunc(time.Minute, p.Kill).Stop()
		if result := p.Wait(); result.Unknown == nil && !assumed.Load() {
			end = &ending{out.String(), result.Exit}
		} else if result.Unknown != nil && strings.Contains(result.Unknown.What, "after the fault") {
			t.Errorf("%s\n%s", script, result.Unknown.What)
		}
	})
	return end
}

var readerMayLeave = regexp.MustCompile(`\| (?:head|grep|sed|awk) `)

// compare reports whether the script was followed to its end.
func (r reference) compare(t *testing.T, script string) bool {
	got := simulate(t, r.name, script)
	// A script that has no end cannot be compared.
	if got == nil || got.Exit == 137 {
		return false
	}
	want := r.run(t, script)
	// For real, whether a writer outlives the reader of its pipe is a race. Either outcome is exact.
	for tries := 0; *got != want && tries < 5 && readerMayLeave.MatchString(script); tries++ {
		want = r.run(t, script)
	}
	if *got != want {
		t.Errorf("%s:\n%s\n got %d %q\nwant %d %q", r.name, script, got.Exit, got.Out, want.Exit, want.Out)
	}
	return true
}

type grammar map[string][]string

func readGrammar(t testing.TB, shellName string) grammar {
	text, err := os.ReadFile("testdata/grammar.txt")
	if err != nil {
		t.Fatal(err)
	}
	g, rule := grammar{"nothing": {""}, "space": {" "}}, ""
	for line := range strings.SplitSeq(string(text), "\n") {
		if choice, isChoice := strings.CutPrefix(line, "\t"); isChoice {
			g[rule] = append(g[rule], strings.ReplaceAll(choice, "⏎", "\n"))
		} else {
			rule = strings.TrimSuffix(line, " in "+shellName)
		}
	}
	return g
}

var placeholder = regexp.MustCompile(`«\w+»`)

func (g grammar) generate(rule string, depth int, choose func(among int) int) string {
	const deepest = 9
	choice := g[rule][0]
	if depth < deepest || !strings.Contains(strings.Join(g[rule], ""), "«") {
		choice = g[rule][choose(len(g[rule]))]
	}
	return placeholder.ReplaceAllStringFunc(choice, func(name string) string { return g.generate(strings.Trim(name, "«»"), depth+1, choose) })
}

func TestGeneratedScriptsRunAsInRealShells(t *testing.T) {
	for _, r := range references(t) {
		g, followed := readGrammar(t, r.name), 0
		for seed := range *scriptCount {
			if r.compare(t, g.generate("script", 0, rand.New(rand.NewPCG(uint64(seed), 0)).IntN)) {
				followed++
			}
		}
		t.Logf("%s: %d of %d scripts were followed to their end; the others were declared unknown", r.name, followed, *scriptCount)
		if followed < *scriptCount*2/3 {
			t.Errorf("%s: only %d scripts were followed", r.name, followed)
		}
	}
}

// The bytes choose among the grammar's rules, so that no real shell is given a command that could do harm.
func FuzzGeneratedScripts(f *testing.F) {
	shells := references(f)
	f.Add([]byte("a seed for the grammar's choices"))
	f.Fuzz(func(t *testing.T, choices []byte) {
		for _, r := range shells {
			next := bytes.NewReader(choices)
			r.compare(t, readGrammar(t, r.name).generate("script", 0, func(among int) int {
				choice, _ := next.ReadByte() // It is 0 at the end.
				return int(choice) % among
			}))
		}
	})
}

func FuzzAnyScriptEndsOrLetsTheClockRun(f *testing.F) {
	for _, edge := range edges(f) {
		f.Add(edge.Script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		simulate(t, "sh", script)
		simulate(t, "bash", script)
	})
}

type edge struct {
	Script string
	ending
}

// edges have what BusyBox 1.35 makes of them.
func edges(t testing.TB) (list []edge) {
	text, err := os.ReadFile("testdata/edges.json")
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestEdgeCasesEndAsInBusyBox(t *testing.T) {
	for _, edge := range edges(t) {
		if got := simulate(t, "sh", fmt.Sprintf("cat >/tmp/s <<'END'\n%s\nEND\nsh /tmp/s; exit $?", edge.Script)); got == nil || *got != edge.ending {
			t.Errorf("%s\n got %+v\nwant %+v", edge.Script, got, edge.ending)
		}
	}
}

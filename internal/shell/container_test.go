package shell_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/shell"
)

// A fixed seed keeps the suite repeatable; -rapid.seed overrides it.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestProcessesShareTheirContainer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, c := NewWithT(t), newContainer(t)
		first := c.Start(shell.Command{Args: []string{"/config/trap.sh"}, Init: true})
		hook := c.Start(shell.Command{Args: sh("(sleep 1; touch /tmp/late; sleep infinity) &")})
		probe := c.Start(shell.Command{Args: []string{"sleep", "infinity"}})
		g.Expect(hook.Wait().Exit).To(BeZero())
		time.Sleep(2 * s)
		g.Expect(c.Files.ReadFile("/tmp/late")).To(BeEmpty())
		c.Start(shell.Command{Args: []string{"kill", "1"}}).Wait()
		g.Expect(first.Wait().Exit).To(BeEquivalentTo(7))
		g.Expect(probe.Wait().Exit).To(BeEquivalentTo(137))
	})
}

func TestAHookSignalsABusyScriptAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, c := NewWithT(t), newContainer(t)
		first := c.Start(shell.Command{Args: sh("trap 'exit 7' QUIT; while :; do :; done"), Init: true})
		time.Sleep(time.Minute)
		start := time.Now()
		c.Start(shell.Command{Args: []string{"kill", "-QUIT", "1"}}).Wait()
		g.Expect(first.Wait().Exit).To(BeEquivalentTo(7))
		g.Expect(time.Since(start)).To(BeNumerically("<", s))
	})
}

func TestInputThatBlocksDoesNotHoldUpKill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer w.Close()
		var out transcript
		p := newContainer(t).Start(shell.Command{Args: []string{"cat"}, Stdin: r, Stdout: &out})
		fmt.Fprint(w, "a")
		synctest.Wait()
		p.Kill()
		NewWithT(t).Expect(fmt.Sprint(out.String(), p.Wait().Exit)).To(Equal("a137"))
	})
}

func TestMounts(t *testing.T) {
	g, node, files := NewWithT(t), filetree.NewTree(), shell.NewFiles()
	volume, err := node.Sub("/var/lib/a")
	must(t, err)
	volume.Project(map[string]filetree.File{"conf/key": {Data: []byte("1")}, "old": {}})
	must(t, files.Mount("/v", volume, "", true))
	must(t, files.Mount("/etc/key", volume, "conf/key", true))
	must(t, files.Mount("/v/deep/er", node, "made", false))
	volume.Project(map[string]filetree.File{"conf/key": {Data: []byte("2")}})

	g.Expect(files.ReadFile("/v/conf/key")).To(BeEquivalentTo("2"))
	g.Expect(files.ReadFile("/etc/key")).To(BeEquivalentTo("1"))
	g.Expect(files.WriteFile("/v/new", nil)).To(MatchError(syscall.EROFS))
	g.Expect(files.WriteFile("/v/deep/er/x/y", []byte("3"))).To(Succeed())
	g.Expect(node.Stat("made/x/y")).To(HaveField("Size()", int64(1)))
	g.Expect(volume.Stat("old")).Error().To(MatchError(fs.ErrNotExist))
	g.Expect(volume.Stat("../a")).Error().To(MatchError(fs.ErrNotExist))
	g.Expect(volume.WriteFile("big", make([]byte, 33<<20))).To(MatchError(syscall.ENOSPC))
}

func TestContainersShareAVolumeUnderTheRealClock(t *testing.T) {
	volume := filetree.NewTree()
	var files *filetree.Files
	var processes []*shell.Process
	for range 8 {
		files = shell.NewFiles()
		must(t, files.Mount("/v", volume, "", false))
		script := `a=(1); for i in 1 2 3 4 5; do { a+=($i); eval 'echo $i' | cat >>/v/log; ls /v; } & a+=(2); done; wait`
		processes = append(processes, (&shell.Container{Files: files, Namespace: &shell.Namespace{}}).Start(shell.Command{Args: bash(script), Init: true}))
	}
	for _, p := range processes {
		p.Terminate()
		p.Wait()
	}
	NewWithT(t).Expect(files.ReadFile("/v/log")).To(HaveLen(8 * 5 * 2))
}

func TestAMountShowsExactlyTheLastProjection(t *testing.T) {
	names := []string{"a", "b/c", "b/d", "e/f/g"}
	rapid.Check(t, func(t *rapid.T) {
		volume, files := filetree.NewTree(), shell.NewFiles()
		NewWithT(t).Expect(files.Mount("/v", volume, "", true)).To(Succeed())
		for _, content := range rapid.SliceOf(rapid.MapOf(rapid.SampledFrom(names), rapid.Make[filetree.File]())).Draw(t, "projections") {
			volume.Project(content)
			for _, name := range names {
				got, err := files.ReadFile("/v/" + name)
				if want, there := content[name]; !slices.Equal(got, want.Data) || errors.Is(err, fs.ErrNotExist) == there {
					t.Fatalf("%s has %q, %v; want %q", name, got, err, want.Data)
				}
			}
		}
	})
}

func TestWrappingKeepsACommandsStatusAndOutput(t *testing.T) {
	wrappers := []string{
		"( %s )", "{ %s; } 2>/dev/null", "true | { %s; }", "{ %s; } & wait $!", "f() { %s; }; f", "if true; then %s; fi",
		"for i in 1; do %s; done", "case a in a) %s;; esac", "true && { %s; }", "{ %s; } | cat",
	}
	rapid.Check(t, func(rt *rapid.T) {
		exit := rapid.Int32Range(0, 255).Draw(rt, "exit")
		script := fmt.Sprintf("echo a; (exit %d) && true", exit)
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 0, 6).Draw(rt, "wrappers") {
			script = fmt.Sprintf(wrapper, script)
		}
		var out strings.Builder
		got := newContainer(t).Start(shell.Command{Args: sh("set -o pipefail; " + script), Stdout: &out}).Wait().Exit
		if got != exit || out.String() != "a\n" {
			rt.Fatalf("%s ended with %d and printed %q", script, got, out.String())
		}
	})
}

package shell_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/shell"
)

func TestAScriptIsFollowedUntilItNeedsTheUnknown(t *testing.T) {
	for script, what := range map[string]string{
		`a=$(redis-cli ping); [ "$a" = PONG ]`: "the program redis-cli",
		`redis-cli ping | grep -c PONG`:        "the program redis-cli",
		`helper & wait`:                        "the program helper",
		`trap 'echo no' EXIT; helper`:          "the program helper",
		`ls -R`:                                "the flag -R of ls",
		`curl --http2 web`:                     "the flag --http2 of curl",
		`sh /start.sh`:                         "the script /start.sh",
		`/config/tool.py`:                      "the program /config/tool.py",
		`[ -f /opt/conf ]`:                     "the file /opt/conf",
		`mkdir /opt; echo /opt/*`:              "all the files in /opt",
		`command -v psql`:                      "has the program psql",
		`wget example.com`:                     "example.com",
		`curl -s web/any | grep green`:         "what web answers",
		`echo stat | nc web 2181 | grep Mode`:  "the reply",
		`read a </dev/tcp/web/80`:              "what web answers",
		`trap : ERR; false`:                    "ERR",
		`coproc cat`:                           "coproc",
		`echo a | sed y/a/b/`:                  `sed's "y/a/b/"`,
		`awk 'BEGIN { system("ls") }'`:         "awk's",
		`jq -n '{b: 1, a: 2}' | cat`:           "order",
		`until x=$(psql -h web); do :; done`:   "the program psql",
		`until psql -h localhost; do :; done`:  "the program psql",
	} {
		var out strings.Builder
		result := newContainer(t).Start(shell.Command{Args: bash("echo a; " + script + "; echo b"), Stdout: &out}).Wait()
		if result.Unknown == nil || !strings.Contains(result.Unknown.What, what) || out.String() != "a\n" {
			t.Errorf("%s gave %+v and printed %q", script, result.Unknown, out.String())
		}
	}
}

func TestWhatAScriptHasLeft(t *testing.T) {
	for rest, scripts := range map[shell.Rest][]string{
		shell.NothingLeft: {"x", "cd /tmp && x", "exec x; exit 1", "if true; then x; fi", "f() { x; }; f", "(x)", "sh -c x"},
		shell.SomethingLeft: {
			"x; true", "x || exit 1", "x | cat", "a=$(x)", "x & wait", "x && exit 0; exit 1", "(x; exit 1); true", "x; exec y; exit 1",
			"for i in 1 2; do x && exit 0; done; exit 1", "while :; do x; done; exit 1", "if x; then exit 1; fi", "f() { x; return; exit 1; }; f",
		},
		shell.FailureLeft: {
			"x; exit 1", "x | cat; false", "x && echo found; exit 1", "if x; then exit 1; else exit 2; fi", "die() { exit 3; }; a=$(x); die",
			"until x; do sleep 1; done; exit 1", "sh -c 'x; exit 1'",
		},
	} {
		for _, script := range scripts {
			if got := newContainer(t).Start(shell.Command{Args: bash(script)}).Wait().Unknown; got == nil || got.Rest != rest {
				t.Errorf("%s gave %+v, want the rest %d", script, got, rest)
			}
		}
	}
}

func TestALoopWaitsForAHostWithAnyClient(t *testing.T) {
	var examples []example
	for _, client := range []string{
		"pg_isready -h late -p 5432", "mysqladmin ping -hlate", "mongosh --host=late", "PGHOST=late psql", "probe late:9000", "probe tcp://late",
		"ping -c1 late", "nc -w 2 late 5432 </dev/null", "wget -S --spider http://late/", "(echo >/dev/tcp/late/80)", "curl -sf late/any >/dev/null",
	} {
		examples = append(examples, example{script: "until " + client + "; do sleep 2; done; echo up", out: "up\n", after: 10 * s})
	}
	check(t, append(examples,
		example{script: "until redis-cli -h late ping | grep PONG; do sleep 2; done", exit: unknownExit, after: 10 * s},
		example{script: "until pg_isready -h none; do sleep 2; done", exit: 137, after: patience},
		example{script: "for i in 1 2; do pg_isready -h late && exit; sleep 1; done; exit 4", exit: 4, after: 2 * s},
		example{script: "wait-for-it late:80", after: 10 * s},
		example{script: "curl --retry 60 --retry-delay 2 --retry-connrefused -sfo /dev/null late", after: 10 * s},
	))
}

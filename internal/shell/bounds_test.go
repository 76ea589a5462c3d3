package shell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEndlessScriptsLetTheClockRun(t *testing.T) {
	var examples []example
	for _, script := range []string{
		"while true; do :; done", "while ((1)); do x=1; done", "for ((;;)); do x=1; done", "yes > /dev/null", "cat /dev/zero >/dev/null",
		"while :; do x=$(echo a | cat); done", "while :; do : & wait; done", "yes | grep x", "while :; do sleep 0.01; done",
		`while :; do eval "echo \$I >/tmp/f"; done`, "until nc -z web 81; do :; done",
	} {
		examples = append(examples, example{script: script, exit: 137, after: patience})
	}
	check(t, examples)
}

func TestWorkCostsLittleTime(t *testing.T) {
	check(t, []example{
		{script: `i=0; while [ $i -lt 1000 ]; do i=$((i+1)); done; echo $i`, out: "1000\n", slack: s},
		{script: `i=0; while [ $i -lt 1000 ]; do i=$(expr $i + 1); done`, slack: 5 * s},
		{script: `for i in $(seq 1000); do echo $i >>/tmp/f; done; wc -l </tmp/f`, out: "1000\n", slack: s},
		{script: `i=0; while [ $i -lt 600 ]; do echo "$i: $(date)" >> /var/log/1.log; i=$((i+1)); sleep 1; done`, after: 600 * s},
		{script: `for i in $(seq 3000); do [ -f /tmp/done ] && break; sleep 0.1; done`, after: 300 * s},
		{script: `while :; do :; done & for i in $(seq 100); do sleep 1; done`, after: 100 * s},
		{script: `trap 'sleep 1; exit 3' TERM; while ((1)); do x=1; done`, terminate: time.Minute, exit: 3, after: 61 * s, slack: s / 100},
	})
}

func TestTooMuchMemoryKills(t *testing.T) {
	var examples []example
	for _, script := range []string{
		"f() { f | f & }; f; sleep infinity", "while :; do sleep 1d & done", "f() { f & }; f; sleep infinity", "f() { f; }; f", `x='eval $x'; eval $x`, `export x='sh -c "$x"'; sh -c "$x"`,
		"echo '. /tmp/f' >/tmp/f; . /tmp/f", "x=a; while :; do x=$x$x; done", "x=a;" + strings.Repeat(" x=$x$x", 60), "set a; while :; do set $@ $@; done",
		"x=aaaa; while :; do x=${x//a/$x}; done", "echo {1..999999999}", "x=$(yes)", "yes | sort", "read x </dev/zero", "printf %999999999s",
		`x=$(printf %500000s); for i in $(seq 99); do eval "v$i=\$x"; sleep 60; done`,
	} {
		examples = append(examples, example{script: script, exit: 137, slack: patience - s})
	}
	check(t, append(examples, example{script: "cat /dev/zero >/data/f || { rm /data/f; echo a >/data/f; }", slack: time.Minute}))
}

func TestNothingReachesTheRealMachine(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "tool"), []byte("#!/bin/sh\necho real\n"), 0o755))
	t.Setenv("TMPDIR", dir)
	t.Setenv("ONLY_REAL", "real")
	examples := []example{
		{script: `tool`, exit: unknownExit},
		{script: `exec $D/tool`, exit: unknownExit},
		{script: `command tool`, exit: unknownExit},
		{script: `command -v tool`, exit: unknownExit},
		{script: `. tool || . $D/tool || cat $D/tool || cd $D`, exit: 1},
		{script: `test -r $D/tool || [[ -r $D/tool || -x $D/tool || -e $D || -t 0 ]] || [ -t 1 ]`, exit: 1},
		{script: `echo $(<$D/tool); echo a >$D/sh-interp-1`, out: "\n", exit: 1},
		{script: `mkdir -p $D; cd $D; echo *; echo a >sh-interp-1; echo b >$D/sh-interp-2; [ $(pwd -P) = $D ]`, out: "*\n"},
		{script: `eval 'cat <(echo a)'`, out: "a\n"},
		{script: `a=(1); unset 'a[$(cat <(echo 0))]'`, exit: unknownExit},
		{script: `alias a='cat <(echo a)'`, exit: unknownExit},
		{script: `[[ -O / ]]`, exit: unknownExit},
		{script: `echo ~root`, exit: unknownExit},
		{script: `x=/a; echo ${x#~root}`, exit: unknownExit},
		{script: `echo $$ $UID $EUID "$ONLY_REAL"`, out: "1 0 0 \n"},
	}
	for i := range examples {
		examples[i].args = []string{"env", "D=" + dir, "PATH=" + dir, "TMPDIR=" + dir, "bash", "-c", examples[i].script}
	}
	check(t, examples)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the real folder has %v, %v", entries, err)
	}
}

package shell_test

import (
	"testing"
	"time"
)

const s = time.Second

func TestPlainCommands(t *testing.T) {
	check(t, []example{
		{args: []string{"true"}},
		{args: []string{"/bin/false"}, exit: 1},
		{args: []string{"test", "-f", "/data/x"}, exit: 1},
		{args: []string{"sleep", "1m", "0.5"}, after: 60500 * time.Millisecond},
		{args: []string{"sleep", "infinity"}, exit: 137, after: patience},
		{script: "sleep 999999999999d; sleep 1", exit: 137, after: patience},
		{script: "sleep 2 && exit 42; sleep 9", exit: 42, after: 2 * s},
		{script: "false && sleep 1 || sleep 2", after: 2 * s},
		{script: "echo 'a; exit 1' \"$HOME\" >&2 # exit 2\nexit 257", exit: 1},
		{script: `sleep "${PAUSE}"; exit $I`, exit: 3, after: 7 * s},
		{script: "false; exit", exit: 1},
		{script: "set -e; false; sleep 1", exit: 1},
		{script: "exec sleep 3; exit 1", after: 3 * s},
		{args: []string{"bash", "-euo", "pipefail", "-c", "false || true; sh -c 'exit 5'; sleep 1"}, exit: 5},
		{args: []string{"sh", "-c", `echo $0 $1 $#`, "name", "a", "b"}, out: "name a 2\n"},
		{args: []string{"/config/run.sh", "a"}, out: "/config/run.sh a 1\n"},
	})
}

func TestLanguage(t *testing.T) {
	check(t, []example{
		{script: `[ $(expr ${I} % 2) -ne 0 ]`},
		{script: `[ $(( $RANDOM / 16384 )) -lt 2 ]`},
		{script: `[[ -r /data/foo ]]`, exit: 1},
		{script: `[[ -w /data && ! -w /config ]]`},
		{args: []string{"sh", "-ec", `touch /var/tmp/ready; [[ "$( cat /var/tmp/ready )" == "" ]]`}},
		{args: []string{"/bin/sh", "-x", "-c", "mv -v /localhost.crt /tmp/ || true"}},
		{script: `exec 2>&1; set -x; echo $I >/dev/null; for a in $I; do :; done; true`, out: "+ echo 3\n+ :\n+ true\n"},
		{script: `sleep 2 | cat; echo $(sleep 1; echo a)`, out: "a\n", after: 3 * s},
		{script: `x=1; (x=2; cd /tmp); echo 3 | read x; echo $x $PWD`, out: "1 /\n"},
		{script: `false | true; echo $?; set -o pipefail; false | true`, out: "0\n", exit: 1},
		{script: `x=$(exit 3); echo $?; false; y=$x; echo $?`, out: "3\n0\n"},
		{script: `printf 'a b c\nd,e\n' >/tmp/f; while read -r x y; do echo "$y/$x"; done </tmp/f; IFS=, read a b <<<1,2; echo $b`, out: "b c/a\n/d,e\n2\n"},
		{script: "cat <<E\n$I \\$I \"\\\"\" {a,b} ~x\nE\ncat <<'E'\n$I \\$\nE\ncat <<-E\n\ta\n\t$I\n\tE", out: "3 $I \"\\\"\" {a,b} ~x\n$I \\$\na\n3\n"},
		{script: `exec 3>&1 >/tmp/log; echo a; echo b >&3; cat /tmp/log >&3`, out: "b\na\n"},
		{script: `echo a >/dev/stdout; echo b >/proc/1/fd/1; echo c >/dev/termination-log; echo $(</dev/termination-log)`, out: "a\nb\nc\n"},
		{script: `echo a >~/f; cat ~/f ~/$NONE"f"; echo ~`, out: "a\na\n/root\n"},
		{script: `f() { local x=$1; false; return; }; f 1; echo $? $x; g() { (return 4); }; g`, out: "1\n", exit: 4},
		{script: `f() { { return 3; } >/dev/null; echo no; }; f`, exit: 3},
		{script: `. /config/lib.sh; . /config/lib.sh; greet $LOADED; eval 'echo a | cat; y=2'; echo $y`, out: "hi 1\na\n2\n"},
		{script: `set -- "a b" c; for w in "$@"; do echo $w; done; set --; for w in "$@"; do echo no; done`, out: "a b\nc\n"},
		{script: `a=(x y); a+=(z); declare -A m=([k]=v); k=k; echo ${#a[@]} ${a[1]} ${m[$k]} ${k//k/$I} {1..3}$k`, out: "3 y v 3 1k 2k 3k\n"},
		{script: `export $(echo A=1 B=2); C=3 sh -c 'echo $A$B$C'; unset A; printenv A`, out: "123\n", exit: 1},
		{script: `touch /data/a /data/b; cd /data; echo * /c*g/l*`, out: "a b /config/lib.sh\n"},
		{script: `set -e; trap 'echo $?' EXIT; f() { local -r a=1; false; }; f; echo no`, out: "1\n", exit: 1},
		{script: `f=/a/b.c; echo ${f##*/} ${f%.c} ${N:-$f} ${#f} "${f:1:1}"; [[ $f =~ ^/a{1}/(.) ]] && echo ${BASH_REMATCH[1]}`, out: "b.c /a/b /a/b.c 6 a\nb\n"},
		{script: `[[ $(hostname) =~ -([0-9]+)$ ]] || exit 1; case $HOSTNAME in *-${BASH_REMATCH[1]}) echo first;; esac`, out: "first\n"},
		{script: `set -- -a 1 x; while getopts a: o; do echo $o $OPTARG; done; shift $((OPTIND-1)); echo "$*"`, out: "a 1\nx\n"},
		{script: `echo a >/tmp/f; { rm /tmp/f; tr a b >/tmp/f; } </tmp/f; cat /tmp/f`, out: "b\n"},
		{script: `set -u; echo $NONE; echo no`, exit: 127},
		{script: `set -e; if true; then [ -f /x ] && echo no; fi; echo $?; for a in 1; do false && :; done; echo $?`, out: "1\n1\n"},
		{script: `set -e; f() { false && :; }; g() { false; echo a; }; ! g; f; echo no`, out: "a\n", exit: 1},
		{script: `for a in 1 2 3; do if true; then [ $a = 1 ] && continue; [ $a = 3 ] && break; echo $a; fi; echo end; done`, out: "2\nend\n"},
		{script: `for ((i=0; i<3; i++)); do echo $i; false; done; for ((;;)); do exit 0; done`, out: "0\n1\n2\n"},
		{script: `command -v sleep cd; false || command echo none`, out: "/usr/bin/sleep\ncd\nnone\n"},
		{script: `echo 'echo $1' | sh -s a`, out: "a\n"},
		{script: `end=$((SECONDS + 5)); while (( SECONDS < end )); do sleep 1; done; echo ${EPOCHSECONDS:+a}${BASH_VERSION:+b}`, out: "ab\n", after: 5 * s},
		{script: `set -o errexit -o errtrace; shopt -s inherit_errexit; x=$(false; echo no); echo no`, exit: 1},
		{script: `sleep 9 | { read -t 2 x; echo $?; }`, out: "142\n", after: 9 * s},
	})
}

func TestSignals(t *testing.T) {
	const at = 2500 * time.Millisecond
	check(t, []example{
		{args: []string{"sleep", "10"}, terminate: at, after: 10 * s},
		{args: []string{"sleep", "10"}, notInit: true, terminate: at, exit: 143, after: at},
		{script: "sleep 10", terminate: at, after: 10 * s},
		{script: "tail -f /dev/null", terminate: at, exit: 137, after: patience},
		{script: "while true; do sleep 1; done", terminate: at, exit: 137, after: patience},
		{script: "while true; do sleep 1 | cat; done", notInit: true, terminate: at, exit: 143, after: at},
		{script: "_term(){ sleep 5; exit 143; }; trap _term SIGTERM; while true; do sleep 1; done", terminate: at, exit: 143, after: 8 * s},
		{script: "trap exit TERM; while true; do sleep 1; done", terminate: at, after: 3 * s},
		{script: "trap 'echo bye; exit 0' INT 15; sleep infinity & wait", terminate: at, out: "bye\n", after: at},
		{script: "trap false TERM; sleep 9 & wait $!; echo $?; wait", terminate: at, out: "143\n", after: 9 * s},
		{script: "trap false TERM; sleep 4", terminate: at, after: 4 * s},
		{script: "trap '' TERM; sleep 4", notInit: true, terminate: at, after: 4 * s},
		{script: "trap '' TERM; trap - TERM; sleep 4", notInit: true, terminate: at, exit: 143, after: at},
		{script: "trap 'echo $?' EXIT; trap 'exit 3' TERM; sleep 4", terminate: at, out: "3\n", exit: 3, after: 4 * s},
		{script: "trap 'exit 5' EXIT; (true); sh -c true", exit: 5},
		{script: "trap 'echo no' TERM EXIT; exec sleep 4", terminate: at, after: 4 * s},
		{script: "true && /config/trap.sh", terminate: at, exit: 7, after: at},
		{script: "exec env A=1 sh /config/trap.sh; true", terminate: at, exit: 7, after: at},
		{script: "/config/trap.sh; true", terminate: at, exit: 137, after: patience},
		{script: `/config/trap.sh & trap 'kill $!; wait $!; exit $?' TERM; wait`, terminate: at, exit: 7, after: at},
		{script: `(trap 'exit 6' TERM; sleep 2) & sleep 1; kill $!; wait $!`, exit: 6, after: 2 * s},
		{script: `sleep 9 & sleep 9 & kill -9 $(jobs -p); wait -n`, exit: 137},
		{script: `kill $$; kill -KILL 1; trap 'exit 4' USR1; kill -s USR1 $$; sleep 9`, exit: 4},
		{script: `kill $$; echo no`, notInit: true, exit: 143},
		{script: "(sleep 2; echo no) & sleep 1", after: s},
		{script: "trap 'exit 0' TERM; server; true", terminate: at, exit: 137, after: patience},
		{script: "timeout 5 server; echo $?; timeout 5 sleep 1; timeout -k 1 1 sh -c 'trap \"\" TERM; sleep 9'", out: "124\n", exit: 137, after: 8 * s},
	})
}

package command_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/kube/node/command"
)

func TestCommand(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "command")
}

func sh(script string) []string { return []string{"/bin/sh", "-c", script} }

// read runs line in a container where PAUSE is 7 and INDEX, by the downward API, is 3.
func read(line []string, env ...corev1.EnvVar) (command.Outcome, bool) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"index": "3"}}}
	index := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['index']"}}
	env = append(env, corev1.EnvVar{Name: "PAUSE", Value: "7"}, corev1.EnvVar{Name: "INDEX", ValueFrom: index})
	return command.Read(pod, &corev1.Container{Command: line, Env: env})
}

var _ = DescribeTable("a plain command",
	func(line []string, after time.Duration, exit int) {
		outcome, plain := read(line)
		Expect(plain).To(BeTrue())
		Expect(outcome).To(Equal(command.Outcome{After: after, Exit: int32(exit)}))
	},
	func(line []string, _ time.Duration, _ int) string { return strings.Join(line, " ") },
	Entry(nil, []string{"true"}, 0*time.Second, 0),
	Entry(nil, []string{"/bin/false"}, 0*time.Second, 1),
	Entry(nil, []string{"sleep", "1m", "0.5"}, 60500*time.Millisecond, 0),
	Entry(nil, []string{"sleep", "$(PAUSE)"}, 7*time.Second, 0),
	Entry(nil, []string{"sleep", "infinity"}, command.Forever, 0),
	Entry(nil, sh("sleep 999999999999d; sleep 1"), command.Forever, 0),
	Entry(nil, sh("sleep 2 && exit 42; sleep 9"), 2*time.Second, 42),
	Entry(nil, sh("false && sleep 1 || sleep 2"), 2*time.Second, 0),
	Entry(nil, sh("echo 'a; exit 1' \"$HOME\" >&2 # exit 2\nexit 257"), 0*time.Second, 1),
	Entry(nil, sh(`sleep "${PAUSE}"; exit $INDEX`), 7*time.Second, 3),
	Entry(nil, sh("false; exit"), 0*time.Second, 1),
	Entry(nil, sh("set -e; false; sleep 1"), 0*time.Second, 1),
	Entry(nil, sh("exec sleep 3; exit 1"), 3*time.Second, 0),
	Entry(nil, []string{"bash", "-euo", "pipefail", "-c", "false || true; sh -c 'exit 5'; sleep 1"}, 0*time.Second, 5),
)

var _ = DescribeTable("a command that is not plain",
	func(line []string) {
		_, plain := read(line)
		Expect(plain).To(BeFalse())
	},
	func(line []string) string { return fmt.Sprintf("%q", line) },
	Entry(nil, []string{}),
	Entry(nil, []string{"nginx"}),
	Entry(nil, []string{"sh"}),
	Entry(nil, []string{"./sleep", "1"}),
	Entry(nil, []string{"sleep", "-1"}),
	Entry(nil, sh("sleep $UNKNOWN")),
	Entry(nil, sh("sleep 1 &")),
	Entry(nil, sh("echo a | cat")),
	Entry(nil, sh("while true; do sleep 1; done")),
	Entry(nil, sh("echo `sleep 1`")),
	Entry(nil, sh("echo 'open")),
	Entry(nil, sh("true &&")),
)

var _ = It("gives up on variables that multiply each other", func() {
	env := []corev1.EnvVar{{Name: "A", Value: "aaaaaaaa"}}
	for range 64 {
		env = append(env, corev1.EnvVar{Name: "A", Value: "$(A)$(A)$(A)"})
	}
	_, plain := read([]string{"echo", "$(A)"}, env...)
	Expect(plain).To(BeFalse())
})

func FuzzRead(f *testing.F) {
	f.Add("sleep 1.5m && exit $V", "3")
	f.Add("set -eo pipefail; echo \"$(V)\" 'x' \\\n >/dev/null || exec false # c", "$$")
	f.Add(`sh -c "$V"`, `sh -c "$V"`)
	f.Add("sleep inf 9999999d", "")
	f.Fuzz(func(t *testing.T, script, value string) {
		for _, line := range [][]string{sh(script), strings.Split(script, " ")} {
			outcome, plain := read(line, corev1.EnvVar{Name: "V", Value: value})
			if outcome.After < 0 || outcome.Exit < 0 || outcome.Exit > 255 || !plain && outcome != (command.Outcome{}) {
				t.Errorf("%q gives %+v, plain: %t", line, outcome, plain)
			}
		}
	})
}

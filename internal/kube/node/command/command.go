// Package command predicts what a plain container command would do, without running anything.
package command

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// maxText bounds all the text that one reading may produce, since variables can multiply it.
	maxText = 1 << 20
	// maxDepth bounds shells inside shells.
	maxDepth = 8
	// maxRun keeps sums of sleeps from overflowing; nothing is simulated for that long.
	maxRun = 100 * 365 * 24 * time.Hour
)

// Forever is how long a command such as "sleep infinity" takes.
const Forever = time.Duration(math.MaxInt64)

// Outcome is how a command ends by itself.
type Outcome struct {
	After time.Duration
	Exit  int32
}

// Read predicts the end of one of pod's containers. It reports false for a command that is not plain.
func Read(pod *corev1.Pod, container *corev1.Container) (Outcome, bool) {
	// Args alone go to the image's entrypoint, which in base images runs them as a command.
	line := slices.Concat(container.Command, container.Args)
	if len(line) == 0 {
		return Outcome{}, false
	}
	r := &reader{variables: map[string]string{}, budget: maxText}
	r.readEnv(pod, container)
	argv := make([]word, len(line))
	for i, text := range line {
		argv[i] = word{text: r.expandReferences(text)}
	}
	code, ok := r.program(argv, 0)
	if !ok || r.budget < 0 {
		return Outcome{}, false
	}
	return Outcome{After: r.elapsed, Exit: code}, true
}

type reader struct {
	variables map[string]string
	elapsed   time.Duration
	budget    int
}

// word is one argument. An opaque one depends on something that only a real container would know.
type word struct {
	text   string
	opaque bool
}

// spend reports whether text still fits the budget.
func (r *reader) spend(text string) bool {
	r.budget -= len(text)
	return r.budget >= 0
}

func (r *reader) program(argv []word, depth int) (code int32, ok bool) {
	args := argv[1:]
	switch programName(argv[0]) {
	case "true", ":", "echo", "printf", "date":
		return 0, true
	case "false":
		return 1, true
	case "sleep":
		return 0, r.sleep(args)
	case "exit":
		return exitCode(args, 0)
	case "sh", "bash", "ash", "dash":
		return r.shell(args, depth+1)
	}
	return 0, false
}

func programName(w word) string {
	if w.opaque {
		return ""
	}
	switch dir, name := path.Split(w.text); dir {
	case "", "/bin/", "/usr/bin/", "/usr/local/bin/":
		return name
	}
	return ""
}

var (
	interval = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([smhd]?)$`)
	units    = map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

func (r *reader) sleep(args []word) bool {
	for _, arg := range args {
		if !arg.opaque && (arg.text == "infinity" || arg.text == "inf") {
			r.elapsed = Forever
			continue
		}
		parts := interval.FindStringSubmatch(arg.text)
		if arg.opaque || parts == nil {
			return false
		}
		count, _ := strconv.ParseFloat(parts[1], 64) // too many digits give +Inf
		length := math.Round(count * float64(units[parts[2]]))
		if length > float64(maxRun-r.elapsed) {
			r.elapsed = Forever
		} else {
			r.elapsed += time.Duration(length)
		}
	}
	return len(args) > 0
}

func exitCode(args []word, previous int32) (int32, bool) {
	if len(args) == 0 {
		return previous, true
	}
	code, err := strconv.ParseUint(args[0].text, 10, 31)
	return int32(code % 256), err == nil && len(args) == 1 && !args[0].opaque
}

// shellOptions are the options that change how a plain script ends.
type shellOptions struct {
	script      bool // -c
	stopOnError bool // -e
}

// read takes the options off the front of args.
func (o *shellOptions) read(args []word) (rest []word, ok bool) {
	for len(args) > 0 && (strings.HasPrefix(args[0].text, "-") || strings.HasPrefix(args[0].text, "+")) {
		option := args[0]
		args = args[1:]
		if option.opaque {
			return nil, false
		}
		if option.text == "--" {
			break
		}
		on := option.text[0] == '-'
		for _, letter := range option.text[1:] {
			switch letter {
			case 'c':
				o.script = true
			case 'e':
				o.stopOnError = on
			case 'l', 'u', 'v', 'x':
			case 'o':
				if len(args) == 0 || !slices.Contains([]string{"errexit", "nounset", "pipefail", "xtrace"}, args[0].text) {
					return nil, false
				}
				if args[0].text == "errexit" {
					o.stopOnError = on
				}
				args = args[1:]
			default:
				return nil, false
			}
		}
	}
	return args, true
}

func (r *reader) shell(args []word, depth int) (code int32, ok bool) {
	var options shellOptions
	args, ok = options.read(args)
	if !ok || !options.script || len(args) == 0 || args[0].opaque || depth > maxDepth {
		return 0, false
	}
	script, ok := r.parse(args[0].text)
	if !ok {
		return 0, false
	}
	for _, s := range script {
		if s.after == and && code != 0 || s.after == or && code == 0 {
			continue
		}
		switch programName(s.argv[0]) {
		case "exit":
			return exitCode(s.argv[1:], code)
		case "exec":
			if len(s.argv) == 1 {
				return 0, false
			}
			return r.program(s.argv[1:], depth)
		case "set":
			code = 0
			_, ok = options.read(s.argv[1:])
		default:
			code, ok = r.program(s.argv, depth)
		}
		// -e spares a command whose failure && or || goes on to test.
		if !ok || code != 0 && options.stopOnError && s.before == sequence {
			break
		}
	}
	return code, ok
}

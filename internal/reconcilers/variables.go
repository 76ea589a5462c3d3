package reconcilers

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/lockstep/lockstep/internal/spelling"
)

// The variables that args, env, config and ready may hold, spelled ${NAME}.
// Besides these, any name that ends in _PORT stands for a port of its own.
const (
	VarHost        = "HOST"         // the address to listen on
	VarCertDir     = "CERT_DIR"     // a folder with tls.crt, tls.key and ca.crt
	VarConfig      = "CONFIG"       // the file that holds Config
	VarKubeconfig  = "KUBECONFIG"   // the process's own kubeconfig
	VarNamespace   = "NAMESPACE"    // the Controller's Namespace
	VarEtcdURL     = "ETCD_URL"     // where etcd listens
	VarWebhookPort = "WEBHOOK_PORT" // the port that webhook calls are sent to
)

var (
	processVariables = []string{VarHost, VarCertDir, VarConfig, VarKubeconfig, VarNamespace, VarEtcdURL, VarWebhookPort}
	linkerVariables  = []string{"VERSION", "VERSION_MAJOR", "VERSION_MINOR"}

	// reference matches the escape $${, a variable, or one left unclosed.
	reference = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	portName  = regexp.MustCompile(`^[A-Z][A-Z0-9_]*_PORT$`)
)

// IsPort reports whether a variable's name stands for a port.
func IsPort(name string) bool { return portName.MatchString(name) }

// Expand returns a copy of c with the variables in Args, Env, Config and Ready
// replaced by what lookup gives. A config string that is exactly one port
// variable becomes a number. Lookup is called in an order that depends on c alone.
func (c Controller) Expand(lookup func(name string) (value string, ok bool)) (Controller, error) {
	var failure error
	expanded := c.rewrite(func(at *field.Path, text string) any {
		result, err := substitute(text, func(name string) (string, error) {
			if value, ok := lookup(name); ok {
				return value, nil
			}
			return "", fmt.Errorf("${%s} has no value here", name)
		})
		if err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", c.Name, problem{at, err})
		}
		if port, err := strconv.ParseInt(result, 10, 64); err == nil && at.Root().String() == "config" && isOnePort(text) {
			return port
		}
		return result
	})
	if failure != nil {
		return Controller{}, failure
	}
	return expanded, nil
}

// Ports returns the names of the port variables that c uses, sorted.
func (c Controller) Ports() []string {
	used := map[string]bool{}
	_, _ = c.Expand(func(name string) (string, bool) { // cannot fail for a valid Controller
		if IsPort(name) {
			used[name] = true
		}
		return "", true
	})
	return slices.Sorted(maps.Keys(used))
}

// LinkerFlags returns LDFlags as one string, with the version filled in.
func (s Source) LinkerFlags() (string, error) {
	major, rest, _ := strings.Cut(strings.TrimPrefix(s.Version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	values := []string{s.Version, major, minor}
	return substitute(strings.Join(s.LDFlags, " "), func(name string) (string, error) {
		i := slices.Index(linkerVariables, name)
		if i < 0 {
			return "", unknownVariable(name, linkerVariables, "")
		}
		if s.Version == "" {
			return "", fmt.Errorf("${%s} needs source.version", name)
		}
		return values[i], nil
	})
}

func isOnePort(text string) bool {
	name, opened := strings.CutPrefix(text, "${")
	name, closed := strings.CutSuffix(name, "}")
	return opened && closed && IsPort(name)
}

// variableProblems finds each string that holds a variable which does not exist.
func (c Controller) variableProblems() []problem {
	var problems []problem
	c.rewrite(func(at *field.Path, text string) any {
		_, err := substitute(text, func(name string) (string, error) {
			if IsPort(name) || slices.Contains(processVariables, name) {
				return "", nil
			}
			return "", unknownVariable(name, processVariables, " and any NAME_PORT")
		})
		if err != nil {
			problems = append(problems, problem{at, err})
		}
		return text
	})
	return problems
}

func unknownVariable(name string, known []string, more string) error {
	choices := fmt.Sprintf("; there are %s%s (write $${ for a plain ${)", strings.Join(known, ", "), more)
	return fmt.Errorf("unknown variable %q%s", name, cmp.Or(spelling.Hint(name, known), choices))
}

// substitute replaces each variable in text once: values are not scanned again.
func substitute(text string, valueOf func(name string) (string, error)) (string, error) {
	var failure error
	result := reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" || failure != nil {
			return "${"
		}
		name, closed := strings.CutSuffix(match[len("${"):], "}")
		if !closed {
			failure = fmt.Errorf("%q lacks its closing brace", match)
			return ""
		}
		var value string
		value, failure = valueOf(name)
		return value
	})
	return result, failure
}

// rewrite returns a copy of c in which change has replaced every string that
// may hold variables. Outside config, change must return a string.
func (c Controller) rewrite(change func(at *field.Path, text string) any) Controller {
	c = c.clone()
	for i, arg := range c.Args {
		c.Args[i] = change(field.NewPath("args").Index(i), arg).(string)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		c.Env[name] = change(field.NewPath("env", name), c.Env[name]).(string)
	}
	rewriteJSON(field.NewPath("config"), c.Config, change)
	c.Ready = change(field.NewPath("ready"), c.Ready).(string)
	return c
}

func rewriteJSON(at *field.Path, value any, change func(at *field.Path, text string) any) any {
	switch value := value.(type) {
	case string:
		return change(at, value)
	case []any:
		for i, item := range value {
			value[i] = rewriteJSON(at.Index(i), item, change)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = rewriteJSON(at.Child(key), value[key], change)
		}
	}
	return value
}

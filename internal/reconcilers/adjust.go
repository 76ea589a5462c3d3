package reconcilers

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/mod/module"
)

// WorkingTree is the version of a folder as it is, for a step that upgrades from a git ref.
const WorkingTree = "working-tree"

// Adjust returns a copy of c with a scenario's changes. A version, unless
// empty, replaces that of the source; config is merged as by [MergeConfig];
// args are appended.
func (c Controller) Adjust(version string, config map[string]any, args []string) (Controller, error) {
	c = c.clone()
	var err error
	switch {
	case version == "":
	case c.Source.Module != "":
		err = checkVersion(c.Source.Module, version)
	case c.Source.Dir != "":
		err = checkRef(version)
	default:
		return Controller{}, fmt.Errorf("%s cannot take version %q: its source is an executable", c.Name, version)
	}
	if err != nil {
		return Controller{}, fmt.Errorf("%s: %w", c.Name, err)
	}
	c.Source.Version = cmp.Or(version, c.Source.Version)
	c.Config = MergeConfig(c.Config, config)
	c.Args = append(c.Args, args...)
	if problems := append(c.variableProblems(), c.settingProblems()...); len(problems) > 0 {
		return Controller{}, fmt.Errorf("%s: %w", c.Name, problems[0])
	}
	return c, nil
}

func checkRef(ref string) error {
	if strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, " \t\n") {
		return fmt.Errorf("version %q is neither a git ref nor %s", ref, WorkingTree)
	}
	return nil
}

// checkVersion accepts exact versions only: a branch or "latest" would make
// one scenario run different programs on different days.
func checkVersion(modulePath, version string) error {
	if module.CanonicalVersion(version) != version {
		for _, spelling := range []string{version, "v" + version} {
			if exact := module.CanonicalVersion(spelling); exact != "" {
				return fmt.Errorf("version %q is not exact; did you mean %q?", version, exact)
			}
		}
		return fmt.Errorf("version %q is not an exact module version, such as v1.2.3 or a pseudo-version", version)
	}
	return module.Check(modulePath, version)
}

// MergeConfig returns over merged into base, sharing memory with neither.
// Maps merge key by key; a list, a scalar or null replaces what was there.
func MergeConfig(base, over map[string]any) map[string]any {
	if base == nil && over == nil {
		return nil
	}
	merged := make(map[string]any, len(base)+len(over))
	for key, value := range base {
		merged[key] = copyJSON(value)
	}
	for key, value := range over {
		below, belowIsMap := merged[key].(map[string]any)
		if above, isMap := value.(map[string]any); isMap && belowIsMap {
			merged[key] = MergeConfig(below, above)
		} else {
			merged[key] = copyJSON(value)
		}
	}
	return merged
}

func copyJSON(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return MergeConfig(value, nil)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = copyJSON(item)
		}
		return items
	default:
		return value
	}
}

package project

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// makefile is the plain part of one. Running make would run the project's tools, and change its files.
type makefile struct {
	variables map[string]string
	rules     map[string]*rule
	// targets are in the order of the file.
	targets []string
}

type rule struct{ needs, recipe []string }

var (
	assignment = regexp.MustCompile(`^(?:(?:export|override)\s+)*([\w.-]+)\s*([:?+!]*)=\s*([^#]*)`)
	ruleHead   = regexp.MustCompile(`^([^\s:#=][^:#=]*):([^#=]*)(#|$)`)
	// reference is an innermost one.
	reference = regexp.MustCompile(`\$\(([^(){}]*)\)|\$\{([^(){}]*)\}`)
)

func parseMakefile(text string) makefile {
	m := makefile{variables: map[string]string{"MAKE": "make", "CURDIR": ".", "PWD": "."}, rules: map[string]*rule{}}
	current := &rule{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimRight(line, "\n")
		if recipe, isRecipe := strings.CutPrefix(line, "\t"); isRecipe {
			current.recipe = append(current.recipe, strings.TrimLeft(recipe, "@-+ \t"))
		} else if found := assignment.FindStringSubmatch(strings.TrimSpace(line)); found != nil {
			m.assign(found[1], found[2], strings.TrimSpace(found[3]))
		} else if found := ruleHead.FindStringSubmatch(line); found != nil && !strings.HasPrefix(line, ".") {
			current = &rule{needs: strings.Fields(found[2])}
			for _, target := range strings.Fields(m.expand(found[1], nil)) {
				m.rules[target], m.targets = current, append(m.targets, target)
			}
		}
	}
	return m
}

func (m makefile) assign(name, operator, value string) {
	switch _, isSet := m.variables[name]; {
	case operator == "+":
		m.variables[name] += " " + value
	case operator == "!":
		m.variables[name] = unknown
	case operator != "?" || !isSet:
		m.variables[name] = value
	}
}

// expand takes the result of a function for unknown, unless that is the current folder.
func (m makefile) expand(text string, given map[string]string) string {
	const deepest, longest, dollar = 20, 1 << 16, "\x02"
	for i := 0; i < deepest && len(text) < longest; i++ {
		text = reference.ReplaceAllStringFunc(strings.ReplaceAll(text, "$$", dollar), func(match string) string {
			name := match[2 : len(match)-1]
			switch value, isGiven := given[name]; {
			case isGiven:
				return value
			case name == "shell pwd":
				return "."
			case strings.ContainsAny(name, " :"):
				return unknown
			}
			return m.variables[name]
		})
	}
	return strings.ReplaceAll(text, dollar, "$")
}

// made returns what make builds when it is given these arguments.
func (r *reader) made(args []string, visited map[string]bool) (built []binary) {
	given := map[string]string{}
	var targets []string
	for _, arg := range args {
		if name, value, isVariable := strings.Cut(arg, "="); isVariable {
			given[name] = value
		} else if !strings.HasPrefix(arg, "-") {
			targets = append(targets, arg)
		}
	}
	if len(targets) == 0 {
		targets = r.makefile.targets[:min(len(r.makefile.targets), 1)]
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		settings = append(settings, name+"="+given[name])
	}
	for _, target := range targets {
		rule := r.makefile.rules[target]
		if rule == nil || visited[target] {
			continue
		}
		visited[target] = true
		if needs := strings.Fields(r.makefile.expand(strings.Join(rule.needs, " "), given)); len(needs) > 0 {
			built = append(built, r.made(slices.Concat(needs, settings), visited)...)
		}
		for _, line := range rule.recipe {
			for _, words := range commandsIn(r.makefile.expand(strings.ReplaceAll(line, "$@", target), given), nil) {
				built = append(built, r.builtBy(words, visited)...)
			}
		}
	}
	return built
}

func (r *reader) builtBy(words []string, visited map[string]bool) []binary {
	if words[0] == "make" && !slices.Contains(words, "-C") {
		return r.made(words[1:], visited)
	}
	if built, ok := r.goBuild(words); ok {
		return []binary{built}
	}
	return nil
}

package scenarios

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/expr"
)

// Runs validates the scenario and returns one [Run] for each variant. It reads the files that the
// scenario names. The runs share no memory with the scenario or with each other. The error is an [Errors].
func (s Scenario) Runs() ([]Run, error) {
	var errs Errors
	runs := s.plan(place{file: s.File, errs: &errs}, true)
	if err := errs.Err(); err != nil {
		return nil, err
	}
	data, err := json.Marshal(runs)
	if err != nil {
		return nil, Errors{{File: s.File, Message: err.Error()}}
	}
	var copies []Run
	if err := utiljson.Unmarshal(data, &copies); err != nil {
		return nil, Errors{{File: s.File, Message: err.Error()}}
	}
	return copies, nil
}

// planner validates a scenario while it makes its runs. It looks at each part of the file once. What depends on
// the variant is left for later, and costs each variant little more than a look-up.
type planner struct {
	Scenario
	// root adds to found, which planVariants empties for each variant.
	root      place
	found     Errors
	variants  map[string]int
	manifests manifestReader
	// pending gathers what is left for later of the part that is being checked.
	pending []func(*scope)
	// remembered has every name that a step gives with "as", and the compilers know them all.
	remembered            []string
	compile, compileValue func(string) (*expr.Expression, error)
	// nodeNames are those of the node groups.
	nodeNames map[string]bool
	// hints remembers suggestions by their place, since each is a search.
	hints map[string]string
	date  time.Time
}

// plannedStep is a step, and what each variant that has it must still check.
type plannedStep struct {
	Step
	// only is indexed by variant, and nil for a step of all.
	only    []bool
	pending []func(*scope)
}

func (p *planner) later(check func(*scope)) { p.pending = append(p.pending, check) }

func (p *planner) takePending() (pending []func(*scope)) {
	pending, p.pending = p.pending, nil
	return pending
}

// plan adds the scenario's mistakes at root. The runs are of use only if there are none, and have steps only if
// withSteps is set.
func (s Scenario) plan(root place, withSteps bool) []Run {
	p := &planner{Scenario: s, root: root, variants: map[string]int{}, hints: map[string]string{}}
	p.root.errs = &p.found
	p.manifests = manifestReader{locate: p.locate, files: map[string]manifestFile{}}
	p.checkHeading()
	if !p.withinLimits() {
		root.add(p.found...)
		return nil
	}
	p.checkVariants()
	p.nodeNames = checkNodes(p.root.key("nodes"), nodesWithDefaults(s.Nodes))
	for i, name := range s.Checkers {
		oneOf(p.root.key("checkers").item(i), "checker", name, CheckerNames()...)
	}
	for i, rule := range s.Pods {
		checkPodRule(p.root.key("pods").item(i), rule)
	}
	p.gatherRemembered()
	steps := make([]plannedStep, len(s.Steps))
	for i, step := range s.Steps {
		steps[i] = p.planStep(p.root.key("steps").item(i), step)
	}
	for i, never := range s.Never {
		p.checkNever(p.root.key("never").item(i), never)
	}
	return p.planVariants(root, steps, withSteps)
}

func (p *planner) planStep(at place, step Step) plannedStep {
	var only []bool
	misspelt := false
	for i, name := range step.Only {
		if only == nil {
			only = make([]bool, len(p.Variants))
		}
		if index, known := p.variants[name]; known {
			only[index] = true
		} else if misspelt = true; !at.full() {
			oneOf(at.key("only").item(i), "variant", name, sortedKeys(p.variants)...)
		}
	}
	if step.Only = nil; misspelt {
		// It stays in, so that nothing misses it.
		only = nil
	}
	if manifests := step.Manifests(); manifests != nil {
		found := p.manifests.read(at.key(step.Action()), *manifests)
		if step.Apply != nil {
			step.Apply = &found.objects
		} else {
			step.Create = &found.objects
		}
		p.checkMentions(found.mentions)
	}
	p.checkStep(at, step)
	return plannedStep{step, only, p.takePending()}
}

// locate returns a path of the scenario as seen from the working directory.
func (p *planner) locate(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(p.File), path)
}

// Names end up in paths and on command lines.
var (
	scenarioName = regexp.MustCompile(`^[a-z0-9]+([-.][a-z0-9]+)*$`)
	variantName  = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]*$`)
	notInName    = regexp.MustCompile(`[^a-z0-9]+`)
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

const maxNameLength = 100

func checkName(at place, name string, form *regexp.Regexp) {
	switch {
	case !at.required(name):
	case len(name) > maxNameLength:
		at.failf("is longer than the limit of %d characters", maxNameLength)
	case !form.MatchString(name):
		kebab := notInName.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2")), "-")
		if kebab = strings.Trim(kebab, "-"); kebab != "" {
			at.failf("%q is not in kebab-case; did you mean %q?", name, kebab)
		} else {
			at.failf("%q is not in kebab-case: use a to z, digits and dashes", name)
		}
	}
}

// checkDate keeps to the years that the clock's nanoseconds can count, with room for long runs.
func checkDate(at place, text string) time.Time {
	const firstYear, lastYear = 2000, 2200
	date, err := time.Parse(time.RFC3339, text)
	switch {
	case text == "":
	case err != nil:
		at.failf("%q is not a date with a time and a zone, such as 2027-03-28T00:59:00Z", text)
	case date.Year() < firstYear || date.Year() > lastYear:
		at.failf("the year is from %d to %d, not %d", firstYear, lastYear, date.Year())
	}
	return date.UTC()
}

func (p *planner) checkHeading() {
	oneOf(p.root.key("apiVersion"), "apiVersion", cmp.Or(p.APIVersion, APIVersion), APIVersion)
	oneOf(p.root.key("kind"), "kind", cmp.Or(p.Kind, Kind), Kind)
	checkName(p.root.key("name"), p.Name, scenarioName)
	p.date = checkDate(p.root.key("date"), p.Date)
	if len(p.Steps) == 0 {
		p.root.key("steps").failf("a scenario needs at least one step")
	}
}

func (p *planner) withinLimits() bool {
	within := true
	limit := func(at place, what string, count, most int) {
		if count > most {
			at.failf("%d %s are more than the limit of %d", count, what, most)
			within = false
		}
	}
	limit(p.root.key("steps"), "steps", len(p.Steps), MaxSteps)
	limit(p.root.key("variants"), "variants", len(p.Variants), MaxVariants)
	limit(p.root.key("never"), "checks under never", len(p.Never), maxEntries)
	limit(p.root.key("pods"), "rules", len(p.Pods), maxEntries)
	limit(p.root.key("nodes"), "groups", len(p.Nodes), maxEntries)
	limit(p.root.key("tags"), "tags", len(p.Tags), maxEntries)
	limit(p.root.key("checkers"), "checkers", len(p.Checkers), maxEntries)
	limit(p.root.key("controllers"), "controllers", len(p.Controllers), maxControllers)
	for i, variant := range p.Variants {
		limit(p.root.key("variants").item(i).key("controllers"), "controllers", len(variant.Controllers), maxControllers)
	}
	return within
}

func (p *planner) checkVariants() {
	for i, variant := range p.Variants {
		at := p.root.key("variants").item(i).key("name")
		checkName(at, variant.Name, variantName)
		if _, taken := p.variants[variant.Name]; taken {
			at.failf("there is already a variant %q", variant.Name)
		}
		p.variants[variant.Name] = i
	}
}

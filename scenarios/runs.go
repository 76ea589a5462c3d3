package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Runs validates the scenario and returns one [Run] for each variant. It reads the files that the
// scenario names. The runs share no memory with the scenario or with each other. The error is an [Errors].
func (s Scenario) Runs() ([]Run, error) {
	var errs Errors
	runs := s.plan(place{file: s.File, errs: &errs})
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

// planner validates a scenario while it makes its runs. It holds what the variants share.
type planner struct {
	Scenario
	root      place
	variants  []string
	manifests manifestReader
	// applied holds the objects of each apply step, by the step's index.
	applied map[int]Apply
	// compiled holds the verdict on each expression and its variables.
	compiled map[string]error
}

// plan adds the scenario's mistakes at root. The runs are of use only if there are none.
func (s Scenario) plan(root place) []Run {
	p := &planner{Scenario: s, root: root, applied: map[int]Apply{}, compiled: map[string]error{}}
	p.manifests = manifestReader{locate: p.locate, files: map[string]Apply{}}
	p.checkHeading()
	if !p.withinLimits() {
		return nil
	}
	p.checkVariants()
	checkNodes(root.key("nodes"), s.Nodes)
	for i, name := range s.Checkers {
		oneOf(root.key("checkers").item(i), "checker", name, CheckerNames()...)
	}
	for i, rule := range s.Pods {
		p.checkPodRule(root.key("pods").item(i), rule)
	}
	for i, step := range s.Steps {
		at := root.key("steps").item(i)
		for j, name := range step.Only {
			oneOf(at.key("only").item(j), "variant", name, p.variants...)
		}
		if step.Apply != nil {
			p.applied[i] = p.manifests.read(at.key("apply"), *step.Apply)
		}
	}
	return p.planVariants()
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

func (p *planner) checkHeading() {
	oneOf(p.root.key("apiVersion"), "apiVersion", cmp.Or(p.APIVersion, APIVersion), APIVersion)
	oneOf(p.root.key("kind"), "kind", cmp.Or(p.Kind, Kind), Kind)
	checkName(p.root.key("name"), p.Name, scenarioName)
	if len(p.Steps) == 0 {
		p.root.key("steps").failf("a scenario needs at least one step")
	}
}

func (p *planner) withinLimits() bool {
	if len(p.Steps) > MaxSteps {
		p.root.key("steps").failf("%d steps are more than the limit of %d", len(p.Steps), MaxSteps)
	}
	if len(p.Variants) > MaxVariants {
		p.root.key("variants").failf("%d variants are more than the limit of %d", len(p.Variants), MaxVariants)
	}
	return len(p.Steps) <= MaxSteps && len(p.Variants) <= MaxVariants
}

func (p *planner) checkVariants() {
	for i, variant := range p.Variants {
		at := p.root.key("variants").item(i).key("name")
		checkName(at, variant.Name, variantName)
		if slices.Contains(p.variants, variant.Name) {
			at.failf("there is already a variant %q", variant.Name)
		}
		p.variants = append(p.variants, variant.Name)
	}
}

// planVariants checks each variant by itself, since `only` changes what a step may refer to. A mistake is
// reported once, with the names of its variants unless all have it.
func (p *planner) planVariants() []Run {
	variants := p.Variants
	if len(variants) == 0 {
		variants = []Variant{{}}
	}
	var runs []Run
	var inOrder Errors
	affected := map[Error][]string{}
	for i, variant := range variants {
		var found Errors
		root := p.root
		root.errs = &found
		runs = append(runs, p.planVariant(root, root.key("variants").item(i), variant))
		for _, problem := range found {
			if affected[problem] == nil {
				inOrder = append(inOrder, problem)
			}
			affected[problem] = slices.Compact(append(affected[problem], variant.Name))
		}
	}
	for _, problem := range inOrder {
		names := affected[problem]
		if len(names) < len(variants) && problem.File == p.File && !strings.HasPrefix(problem.Message, "variants[") {
			problem.Message += fmt.Sprintf(" (in variant %s)", strings.Join(names, ", "))
		}
		p.root.add(problem)
	}
	expectsFailure := func(run Run) bool { return run.Reproduces != "" }
	if p.Instead != nil && p.Reproduces == "" && !slices.ContainsFunc(runs, expectsFailure) {
		p.root.key("instead").failf("goes only with reproduces")
	}
	return runs
}

func (p *planner) planVariant(root, variantAt place, variant Variant) Run {
	run := Run{
		Scenario: p.Name, Variant: variant.Name, Source: p.Source, Tags: p.Tags, File: p.File,
		Description: strings.TrimSpace(strings.TrimSpace(p.Description) + " " + variant.Description),
		Kubernetes:  cmp.Or(variant.Kubernetes, p.Kubernetes),
		Nodes:       nodesWithDefaults(p.Nodes), Pods: p.Pods, Never: p.Never, Checkers: p.Checkers, Seed: p.Seed,
	}
	checkKubernetes(root.key("kubernetes"), p.Kubernetes)
	checkKubernetes(variantAt.key("kubernetes"), variant.Kubernetes)
	programs := controlPlane()
	run.Controllers = mergeControllers(
		p.resolveControllers(root.key("controllers"), p.Controllers, programs),
		p.resolveControllers(variantAt.key("controllers"), variant.Controllers, programs),
	)
	programs.countReplicas(run.Controllers)

	scope := newScope(p, programs)
	for i, step := range p.Steps {
		if !p.includes(variant, step) {
			continue
		}
		if step.Apply != nil {
			step.Apply = new(p.applied[i])
		}
		step.Only = nil
		scope.checkStep(root.key("steps").item(i), step)
		run.Steps = append(run.Steps, step)
	}
	if len(run.Steps) == 0 && len(p.Steps) > 0 {
		variantAt.failf("`only` leaves this variant no steps")
	}
	for i, never := range p.Never {
		scope.checkNever(root.key("never").item(i), never)
	}
	run.Reproduces, run.Instead = scope.knownBug(root, variantAt, variant)
	return run
}

func (p *planner) includes(variant Variant, step Step) bool {
	// A step with a misspelt variant stays in, so that its other mistakes are found and nothing misses it.
	misspelt := func(name string) bool { return !slices.Contains(p.variants, name) }
	return len(step.Only) == 0 || slices.Contains(step.Only, variant.Name) || slices.ContainsFunc(step.Only, misspelt)
}

// knownBug returns where the variant is expected to fail, and the state that must hold then.
func (s *scope) knownBug(root, variantAt place, variant Variant) (reproduces string, instead *Check) {
	reproduces, reproducesAt := s.planner.Reproduces, root.key("reproduces")
	if variant.Reproduces != nil {
		reproduces, reproducesAt = *variant.Reproduces, variantAt.key("reproduces")
	}
	instead, insteadAt := s.planner.Instead, root.key("instead")
	if variant.Instead != nil {
		instead, insteadAt = variant.Instead, variantAt.key("instead")
	}
	if reproduces == "" {
		variantAt.forbid("goes only with reproduces", key{"instead", variant.Instead != nil})
		return "", nil
	}
	oneOf(reproducesAt, "step or never", reproduces, s.names...)
	if instead != nil {
		s.checkCheck(insteadAt, *instead)
	}
	return reproduces, instead
}

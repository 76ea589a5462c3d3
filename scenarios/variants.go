package scenarios

import "slices"

// WithVariants returns the scenario with only the named variants, and without the steps that are for others alone.
func (s Scenario) WithVariants(names ...string) Scenario {
	dropped := func(name string) bool { return !slices.Contains(names, name) }
	s.Variants = slices.DeleteFunc(slices.Clone(s.Variants), func(v Variant) bool { return dropped(v.Name) })
	var steps []Step
	for _, step := range s.Steps {
		forAll := len(step.Only) == 0
		if step.Only = slices.DeleteFunc(slices.Clone(step.Only), dropped); forAll || len(step.Only) > 0 {
			steps = append(steps, step)
		}
	}
	s.Steps = steps
	return s
}

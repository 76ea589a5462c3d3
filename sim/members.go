package sim

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
)

// member is one program of a cluster, as a run wants it.
type member struct {
	Controller reconcilers.Controller
	Replicas   int
	Patch      string
	// Upgrades are the other versions that steps start.
	Upgrades []string
	Covered  bool
}

// membersOf returns the control plane, and then the run's other controllers, each after those that it requires.
func membersOf(run scenarios.Run, options Options) ([]member, error) {
	stalls := slices.ContainsFunc(run.Steps, func(step scenarios.Step) bool { return step.Stall != nil })
	if options.Clock == Real && (stalls || !run.Date.IsZero()) {
		return nil, errors.New("a date and a stall step need virtual time")
	}
	if options.Clock == Real && slices.Contains(run.Checkers, "no-busy-process") {
		return nil, errors.New("the checker no-busy-process needs virtual time")
	}
	uses := variants.Controllers(run)
	members := make([]member, len(uses))
	for i, use := range uses {
		controller, err := controllerOf(use, options.Sources)
		if err != nil {
			return nil, err
		}
		if controller.Source.Executable != "" && options.Clock == Virtual {
			return nil, fmt.Errorf("%s is a ready executable, and virtual time needs its Go source; use --clock real", controller.Name)
		}
		if len(controller.Images) > 0 && options.Clock == Real {
			return nil, fmt.Errorf("%s has images, and programs run in pods in virtual time only, which needs Linux. "+
				"For the real clock, use a Controller without images, as lockstep init --process writes", controller.Name)
		}
		members[i] = member{Controller: controller, Replicas: use.Replicas, Patch: use.Patch, Upgrades: upgradesOf(controller.Name, run.Steps)}
		if options.Clock == Real && members[i].partOfEnvtest() && use.Version == "" && use.Patch == "" && options.Sources[controller.Name] == "" {
			members[i] = members[i].fromAssets()
		}
	}
	// Coverage is about what the user works on, if there is any such thing.
	fromFolder := func(m member) bool { return m.Controller.Source.Dir != "" }
	for i, m := range members {
		besidesControlPlane := i >= len(reconcilers.ControlPlane())
		members[i].Covered = options.Cover && (fromFolder(m) || besidesControlPlane && !slices.ContainsFunc(members, fromFolder))
	}
	return inBootOrder(members), nil
}

// inBootOrder takes the members of a valid run, which has all that they require and no cycle.
func inBootOrder(members []member) (ordered []member) {
	var add func(name string)
	add = func(name string) {
		named := func(m member) bool { return m.Controller.Name == name }
		i := slices.IndexFunc(members, named)
		if i < 0 || slices.ContainsFunc(ordered, named) {
			return
		}
		for _, use := range members[i].Controller.Requires {
			required, _ := reconcilers.Resolve(use, "")
			add(required.Name)
		}
		ordered = append(ordered, members[i])
	}
	for _, m := range members {
		add(m.Controller.Name)
	}
	return ordered
}

func controllerOf(use scenarios.ControllerUse, sources map[string]string) (reconcilers.Controller, error) {
	controller, err := reconcilers.Resolve(use.Use, "")
	if err == nil {
		controller, err = controller.Adjust(use.Version, use.Config, use.Args)
	}
	checkout, replaced := sources[controller.Name]
	if err != nil || !replaced {
		return controller, err
	}
	// A checkout has no version, so it is stamped with the one that it stands in for.
	stamp, err := controller.Source.LinkerFlags()
	if err != nil {
		return controller, err
	}
	controller.Source = reconcilers.Source{Package: controller.Source.Package, Tags: controller.Source.Tags}
	if stamp != "" {
		controller.Source.LDFlags = []string{stamp}
	}
	controller.Source.Dir, err = filepath.Abs(checkout)
	return controller, err
}

func upgradesOf(program string, steps []scenarios.Step) []string {
	var versions []string
	for _, step := range steps {
		for _, change := range []*scenarios.ProcessChange{step.Kill, step.Start, step.Restart} {
			if change == nil || change.Version == "" {
				continue
			}
			if name, _, _ := strings.Cut(change.Process, "/"); name == program {
				versions = append(versions, change.Version)
			}
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

package sim

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

// member is one program of a cluster, as a run wants it.
type member struct {
	Controller reconcilers.Controller
	Replicas   int
	Patch      string
	// Upgrades are the other versions that steps start.
	Upgrades []string
}

// membersOf returns the control plane, and then the run's other controllers.
func membersOf(run scenarios.Run, options Options) ([]member, error) {
	stalls := slices.ContainsFunc(run.Steps, func(step scenarios.Step) bool { return step.Stall != nil })
	if options.Clock == Real && (stalls || !run.Date.IsZero()) {
		return nil, errors.New("a date and a stall step need virtual time")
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
		members[i] = member{controller, use.Replicas, use.Patch, upgradesOf(controller.Name, run.Steps)}
	}
	return members, nil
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

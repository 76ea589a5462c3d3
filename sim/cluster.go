package sim

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"debug/buildinfo"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/build/chart"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// cluster is a set of built programs. Runs with the same key can share a boot.
type cluster struct {
	key    string
	recipe host.Recipe
	builds []trace.Build
	debug  *debugSession
}

func keyOf(members []member, nodes []scenarios.NodeGroup, clock Clock) (string, error) {
	described, err := json.Marshal(struct {
		Members []member
		Nodes   []scenarios.NodeGroup
	}{members, nodes})
	sum := sha256.Sum256(append(described, clock...))
	return string(sum[:]), err
}

func (s *Session) buildCluster(ctx context.Context, key string, members []member, options Options) (*cluster, error) {
	c := &cluster{key: key, debug: options.debug, recipe: host.Recipe{
		Debugger:  options.debug.debugger(),
		RealClock: options.Clock == Real, Executables: map[host.Build]host.Executable{}, Limits: options.limits,
	}}
	for _, m := range members {
		if err := s.addMember(ctx, c, m); err != nil {
			return nil, err
		}
	}
	director, err := s.remember(host.Director, func() (build.Program, error) { return s.builder.Director(ctx) })
	c.recipe.Director = director.Path
	c.builds = append(c.builds, trace.Build{Name: host.Director, Fingerprint: director.Fingerprint})
	return c, err
}

func (m member) partOfEnvtest() bool {
	return m.Controller.Name == reconcilers.Etcd || m.Controller.Name == reconcilers.APIServer
}

// fromAssets takes one of envtest's programs from the user's own, if there are any. It is for a run that asks for
// no version, patch or checkout of that program.
func (m member) fromAssets() member {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		m.Controller.Source = reconcilers.Source{Executable: filepath.Join(assets, m.Controller.Name)}
	}
	return m
}

// ordersOf returns what can be built ahead of the clusters.
func ordersOf(members []member) (orders []build.Order) {
	for _, m := range members {
		if !m.Covered {
			orders = append(orders, build.Order{Controller: m.Controller, Patch: m.Patch})
		}
	}
	return orders
}

func (s *Session) addMember(ctx context.Context, c *cluster, m member) error {
	name := m.Controller.Name
	startedByEnvtest := c.recipe.RealClock && m.partOfEnvtest()
	program, files, err := s.addBuilds(ctx, c, m, "")
	if err != nil {
		return err
	}
	planned := link.Program{
		Controller: m.Controller, Replicas: m.Replicas, Manifests: program.Manifests, OwnRoot: program.Hooked,
		Upgrades: map[string][]json.RawMessage{}, Files: map[string]map[string][]byte{"": files},
	}
	for _, version := range m.Upgrades {
		if startedByEnvtest {
			return badinput.Errorf("%s can change its version in virtual time only", name)
		}
		upgrade, files, err := s.addBuilds(ctx, c, m, version)
		if err != nil {
			return err
		}
		planned.Upgrades[version], planned.Files[version] = upgrade.Manifests, files
	}
	if startedByEnvtest {
		planned.Executable, planned.ExecutableEnv = program.Path, []string{host.OwnRootEnv(name + "/0")}
	}
	c.recipe.Plan.Programs = append(c.recipe.Plan.Programs, planned)
	return nil
}

// installation is what the charts of the next member meet.
func (c *cluster) installation() (found reconcilers.Installation) {
	usual, _ := reconcilers.Lookup(reconcilers.APIServer) // it is in the catalogue
	for _, program := range c.recipe.Plan.Programs {
		if controller := program.Controller; controller.Name == usual.Name && controller.Source.Version != usual.Source.Version {
			found.Kubernetes = controller.Source.Version
		}
		for _, object := range program.Manifests {
			found.APIs = append(found.APIs, chart.APIsOf(object)...)
		}
	}
	return found
}

// addBuilds builds a member's programs, at another version unless that is empty. It returns the first, which has
// the manifests, and the files of its images.
func (s *Session) addBuilds(ctx context.Context, c *cluster, m member, version string) (first build.Program, files map[string][]byte, err error) {
	controller, err := m.Controller.Adjust(version, nil, nil)
	if err != nil {
		return first, nil, badinput.Mark(err)
	}
	if version != "" {
		m.Patch = ""
	}
	if controller.MayHaveCharts() {
		controller.Installation = c.installation()
		controller.Installation.IsUpgrade = version != ""
	}
	if files, err = s.builder.ImageFiles(ctx, controller); err != nil {
		return first, nil, err
	}
	set := controller.ImageSet()
	packages := set.Packages()
	if len(packages) == 0 {
		packages = []string{controller.Source.Package}
	}
	controller.Images, controller.Contents = nil, nil
	for i, pkg := range packages {
		if controller.Source.Package = pkg; i > 0 {
			controller = reconcilers.Controller{Name: controller.Name, Source: controller.Source}
		}
		name, purpose := set.Program(controller.Name, pkg), build.Plain
		switch {
		case m.Covered:
			purpose = build.Coverage
		case c.debug.isFor(name):
			purpose = build.Debugging
		}
		program, err := s.build(ctx, controller, m.Patch, purpose)
		if err != nil {
			return first, nil, err
		}
		if i == 0 {
			first = program
		}
		c.recipe.Executables[host.Build{Program: name, Version: version}] = host.Executable{
			Path: program.Path, Hooked: program.Hooked, Covered: m.Covered, Module: moduleOf(program), InPods: len(set.Mapping) > 0,
		}
		c.builds = append(c.builds, trace.Build{Name: name, Version: controller.Source.Version, Fingerprint: program.Fingerprint})
	}
	return first, files, nil
}

// moduleOf returns that of a hooked program's main package, or "".
func moduleOf(program build.Program) (module string) {
	info, err := buildinfo.ReadFile(program.Path)
	if err != nil || !program.Hooked {
		return ""
	}
	for _, candidate := range append(info.Deps, &info.Main) {
		if strings.HasPrefix(info.Path+"/", candidate.Path+"/") && len(candidate.Path) > len(module) {
			module = candidate.Path
		}
	}
	return module
}

func (s *Session) build(ctx context.Context, controller reconcilers.Controller, patch string, purpose build.Purpose) (build.Program, error) {
	described, err := json.Marshal(controller)
	if err != nil {
		return build.Program{}, err
	}
	return s.remember(fmt.Sprint(string(described), patch, purpose), func() (build.Program, error) {
		return s.builder.BuildFor(ctx, purpose, controller, patch)
	})
}

func (s *Session) remember(key string, compile func() (build.Program, error)) (build.Program, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if program, known := s.programs[key]; known {
		return program, nil
	}
	program, err := compile()
	if err == nil {
		s.programs[key] = program
	}
	return program, err
}

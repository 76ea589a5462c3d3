package sim

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

// cluster is a set of built programs. Runs with the same key can share a boot.
type cluster struct {
	key    string
	recipe host.Recipe
	builds []trace.Build
}

func keyOf(members []member, clock Clock) (string, error) {
	described, err := json.Marshal(members)
	sum := sha256.Sum256(append(described, clock...))
	return string(sum[:]), err
}

func (s *Session) buildCluster(ctx context.Context, key string, members []member, options Options) (*cluster, error) {
	c := &cluster{key: key, recipe: host.Recipe{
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

func (s *Session) addMember(ctx context.Context, c *cluster, m member) error {
	name := m.Controller.Name
	startedByEnvtest := c.recipe.RealClock && (name == reconcilers.Etcd || name == reconcilers.APIServer)
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); startedByEnvtest && assets != "" && m.Patch == "" {
		m.Controller.Source = reconcilers.Source{Executable: filepath.Join(assets, name)}
	}
	program, err := s.addBuild(ctx, c, m.Controller, "", m.Patch)
	if err != nil {
		return err
	}
	for _, version := range m.Upgrades {
		if startedByEnvtest {
			return badinput.Errorf("%s can change its version in virtual time only", name)
		}
		if _, err := s.addBuild(ctx, c, m.Controller, version, ""); err != nil {
			return err
		}
	}
	planned := link.Program{Controller: m.Controller, Replicas: m.Replicas, Manifests: program.Manifests, OwnRoot: program.Hooked}
	if startedByEnvtest {
		planned.Executable, planned.ExecutableEnv = program.Path, []string{host.OwnRootEnv(name + "/0")}
	}
	c.recipe.Plan.Programs = append(c.recipe.Plan.Programs, planned)
	return nil
}

// addBuild builds the controller at another version, unless that is empty.
func (s *Session) addBuild(ctx context.Context, c *cluster, controller reconcilers.Controller, version, patch string) (build.Program, error) {
	controller, err := controller.Adjust(version, nil, nil)
	if err != nil {
		return build.Program{}, badinput.Mark(err)
	}
	described, err := json.Marshal(controller)
	if err != nil {
		return build.Program{}, err
	}
	program, err := s.remember(string(described)+patch, func() (build.Program, error) { return s.builder.Build(ctx, controller, patch) })
	c.recipe.Executables[host.Build{Program: controller.Name, Version: version}] = host.Executable{Path: program.Path, Hooked: program.Hooked}
	c.builds = append(c.builds, trace.Build{Name: controller.Name, Version: controller.Source.Version, Fingerprint: program.Fingerprint})
	return program, err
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

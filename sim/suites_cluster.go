package sim

import (
	"context"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// chooseCluster reads the scenario that gives a test binary its cluster.
func (o *TestOptions) chooseCluster() error {
	if !o.Cluster && o.ClusterFile == "" {
		return nil
	}
	loaded := []scenarios.Scenario{variants.Plain("cluster")}
	if o.ClusterFile != "" {
		var err error
		if loaded, err = Load(o.ClusterFile); err != nil {
			return err
		}
		if len(loaded) != 1 {
			return badinput.Errorf("%s holds %d scenarios, and a cluster comes from one", o.ClusterFile, len(loaded))
		}
	}
	chosen, err := variants.Choose(loaded, "", nil, nil)
	if err != nil {
		return err
	}
	o.cluster = &chosen[0]
	o.cluster.Run.Steps, o.cluster.Run.Date = nil, time.Time{}
	return nil
}

// addCluster builds the cluster's programs, and kubectl.
func (s *Session) addCluster(ctx context.Context, b *builtSuite, one *suite.Suite, chosen variants.Chosen) error {
	tasks, err := s.plan(ctx, []variants.Chosen{chosen}, Options{Clock: Virtual, Seeds: 1})
	if err != nil {
		return err
	}
	one.Cluster = &suite.Cluster{Recipe: tasks[0].cluster.recipe, Run: chosen.Run}

	apiServer, _ := reconcilers.Lookup(reconcilers.APIServer) // it is in the catalogue
	kubectl := reconcilers.Controller{Name: "kubectl", Source: apiServer.Source}
	kubectl.Source.Package = "./cmd/kubectl"
	program, err := s.remember(kubectl.Name, func() (build.Program, error) { return s.builder.Build(ctx, kubectl, "") })
	one.Assets[kubectl.Name] = program.Path
	b.builds = append(slices.Concat(b.builds[:1], tasks[0].cluster.builds),
		trace.Build{Name: kubectl.Name, Version: kubectl.Source.Version, Fingerprint: program.Fingerprint})
	return err
}

package sim

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// tests is the part of a task that a test package adds.
type tests struct {
	suite  *suite.Suite
	header trace.Suite
	// unbuilt is why there is no suite.
	unbuilt error
	trial   suite.Trial
	// earlier are the starts of specs before the header's focus.
	earlier []time.Time
	variant string
	// keepsChanges has the files that the suite changes be changed on the machine too.
	keepsChanges bool
	// made has the stalls of the run once it is over.
	made []conductor.Stall
	// output is what the flags of go test want of the run once it is over.
	output gotest.Output
}

func (t *tests) script() host.Tests {
	t.made = nil
	made := func(stall conductor.Stall) { t.made = append(t.made, stall) }
	script := t.suite.Tests(conductor.Stalls{Odds: t.trial.Odds, Exactly: t.trial.Exactly, Made: made})
	script.Focus = t.suite.FocusOf(t.header, t.earlier)
	return script
}

// sharedHeader is what the director is told at the start. Runs are the same up to their focus.
func (t *tests) sharedHeader() *trace.Suite {
	shared := t.header
	if shared.Focus != nil {
		shared.Focus, shared.Holds = nil, nil
	}
	return &shared
}

// complete adds what the test binary has said to what the director has recorded.
func (t *tests) complete(simulation *host.Simulation, events []trace.Event, failure error) []trace.Event {
	var notes []string
	if len(t.header.StallAt) > 0 && len(t.made) == 0 {
		notes = append(notes, "no goroutine was stalled: the lines in --stall-at may have moved")
	}
	if t.keepsChanges {
		if err := simulation.KeepChanges(); err != nil {
			notes = append(notes, "a file that the suite has written is lost: "+err.Error())
		}
	}
	t.output = t.suite.Output(simulation)
	events[0].Header.Suite, events[0].Header.Variant = &t.header, t.variant
	return t.suite.Complete(simulation, events, failure, notes)
}

// withTrial returns the task of one run of a package.
func (t task) withTrial(trial suite.Trial) task {
	own := *t.tests
	own.trial = trial
	t.seed, t.tests = trial.Seed, &own
	return t
}

// trial has the stalls that the options ask for.
func (o TestOptions) trial(of *suite.Suite, seed uint64) suite.Trial {
	trial := suite.Trial{Seed: seed}
	switch {
	case len(o.StallAt) > 0 && of != nil:
		trial.Odds = of.OddsAt(o.StallAt)
	case o.Stalls:
		trial.Odds = conductor.UsualOdds
	}
	return trial
}

// chooseCluster returns the scenario that has the test binary's version of Kubernetes and its date, and its cluster
// if it is given one.
func (o TestOptions) chooseCluster(packages []string) (variants.Chosen, error) {
	loaded := []scenarios.Scenario{variants.Plain("cluster")}
	if o.ClusterFile != "" {
		var err error
		if loaded, err = Load(o.ClusterFile); err != nil {
			return variants.Chosen{}, err
		}
		if len(loaded) != 1 {
			return variants.Chosen{}, badinput.Errorf("%s holds %d scenarios, and a cluster comes from one", o.ClusterFile, len(loaded))
		}
	}
	isRemote := func(pkg string) bool { return strings.Contains(pkg, "@") }
	if o.Cluster && o.ClusterFile == "" && !slices.ContainsFunc(packages, isRemote) {
		operator, err := o.findOperator()
		if err != nil {
			return variants.Chosen{}, badinput.Mark(err)
		}
		loaded[0].Controllers = operator
	}
	asked := variants.Plain("cluster")
	asked.Kubernetes = o.Kubernetes
	if !o.Date.IsZero() {
		asked.Date = o.Date.Format(time.RFC3339)
	}
	if _, err := asked.Runs(); err != nil {
		return variants.Chosen{}, badinput.Errorf("%v", err)
	}
	all, err := variants.Choose(loaded, "", nil, nil)
	if err != nil {
		return variants.Chosen{}, err
	}
	chosen := all[0]
	run := chosen.Run
	chosen.Run = scenarios.Run{
		Scenario: run.Scenario, Controllers: run.Controllers, Nodes: run.Nodes, Pods: run.Pods,
		Kubernetes: cmp.Or(o.Kubernetes, run.Kubernetes), Date: o.Date.UTC(),
	}
	return chosen, nil
}

// findOperator returns that of the repository, if there is one. The tests may be a module of their own inside it.
func (o TestOptions) findOperator() ([]scenarios.ControllerUse, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	cache, err := build.CacheDir()
	if err != nil {
		return nil, err
	}
	for _, root := range project.ModulesAround(dir) {
		file, err := project.FindOperator(root, filepath.Join(cache, "projects", fmt.Sprintf("%x", sha256.Sum256([]byte(root)))[:16]))
		if err != nil {
			return nil, err
		}
		if file != "" {
			if o.Progress != nil {
				fmt.Fprintf(o.Progress, "The cluster has the operator of %s. For another cluster, give --cluster=FILE\n", root)
			}
			return []scenarios.ControllerUse{{Use: file}}, nil
		}
	}
	return nil, nil
}

// planTests returns a task for each package, still without its trial. One that cannot be built spoils no other.
func (s *Session) planTests(ctx context.Context, found []build.TestPackage, options TestOptions) ([]task, error) {
	var tasks []task
	for _, pkg := range found {
		run := options.cluster.Run
		run.Scenario = pkg.ImportPath
		t := task{run: &run, cluster: &cluster{}, tests: &tests{header: options.header(pkg)}}
		if options.debug.isFor(host.TestProcess) {
			pkg = pkg.ForDebugger()
		}
		program, err := s.builder.BuildTest(ctx, pkg)
		// What go test rejects too is a verdict on the package.
		_, rejected := errors.AsType[build.TestFailure](err)
		if ctx.Err() != nil || err != nil && !rejected && len(found) == 1 {
			return nil, cmp.Or(err, ctx.Err())
		}
		if t.tests.unbuilt = err; err == nil {
			if t.cluster, err = s.clusterOfTests(ctx, program, options); err != nil {
				return nil, err
			}
			own := trace.Build{Name: path.Base(pkg.ImportPath) + ".test", Fingerprint: program.Fingerprint}
			t.cluster.builds = slices.Insert(t.cluster.builds, 0, own)
			t.tests.suite = &suite.Suite{Package: pkg, Program: program, Assets: t.cluster.recipe.Assets, Flags: options.goTest, Env: os.Environ()}
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func (o TestOptions) header(pkg build.TestPackage) trace.Suite {
	return trace.Suite{
		Package: pkg.Argument, Flags: o.goTest.Replay, Args: o.Args, Tags: o.goTest.Tags, StallAt: o.StallAt,
		Cluster: o.Cluster, ClusterFile: o.ClusterFile, Kubernetes: o.Kubernetes, Date: o.Date, Focus: o.focus, Holds: o.holds,
	}
}

// optionsOfRun undoes header.
func optionsOfRun(run Result) TestOptions {
	saved := run.Suite
	return TestOptions{
		Flags: saved.Flags, Args: saved.Args, Tags: saved.Tags, StallAt: saved.StallAt, Stalls: run.Stalls, Seed: run.Seed,
		Cluster: saved.Cluster, ClusterFile: saved.ClusterFile, Kubernetes: saved.Kubernetes, Date: saved.Date,
		focus: saved.Focus, holds: saved.Holds,
	}
}

// clusterOfTests has no programs but the director, unless the test binary is to be given a cluster.
func (s *Session) clusterOfTests(ctx context.Context, program build.TestProgram, options TestOptions) (*cluster, error) {
	common := Options{Clock: Virtual, Seeds: 1, debug: options.debug}
	assets, err := assetsOf(program, options)
	if err != nil {
		return nil, err
	}
	if err := s.builder.BuildAhead(ctx, ordersOf(assets)); err != nil {
		return nil, err
	}
	var c *cluster
	if options.Cluster {
		tasks, err := s.plan(ctx, []variants.Chosen{options.cluster}, common)
		if err != nil {
			return nil, err
		}
		c = tasks[0].cluster
	} else {
		if c, err = s.buildCluster(ctx, "", nil, common); err != nil {
			return nil, err
		}
		c.recipe.Costs, c.recipe.Start = suite.Costs, options.cluster.Run.Date
	}
	c.key += fmt.Sprint("for tests", c.recipe.Start)
	c.recipe.Plan.ForTests = true
	c.recipe.Assets = map[string]string{}
	for _, asset := range assets {
		built, err := s.build(ctx, asset.Controller, asset.Patch, build.Plain)
		if err != nil {
			return nil, err
		}
		c.key += built.Fingerprint
		c.recipe.Assets[asset.Controller.Name] = built.Path
		described := trace.Build{Name: asset.Controller.Name, Version: asset.Controller.Source.Version, Fingerprint: built.Fingerprint}
		if !slices.Contains(c.builds, described) {
			c.builds = append(c.builds, described)
		}
	}
	return c, nil
}

// assetsOf returns the programs that a test binary may start: envtest's, and kubectl for a cluster.
func assetsOf(program build.TestProgram, options TestOptions) (assets []member, err error) {
	members, err := membersOf(options.cluster.Run, Options{Clock: Virtual})
	if err != nil {
		return nil, badinput.Mark(err)
	}
	for _, m := range members {
		if m.partOfEnvtest() && suite.UsesEnvtest(program) {
			assets = append(assets, m)
		}
		if m.Controller.Name == reconcilers.APIServer && options.Cluster {
			kubectl := reconcilers.Controller{Name: "kubectl", Source: m.Controller.Source}
			kubectl.Source.Package = "./cmd/kubectl"
			assets = append(assets, member{Controller: kubectl})
		}
	}
	return assets, nil
}

package sim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

// wholeCorpus adds the slow specs, every controller and every version. A plain go test builds only the default
// control plane and Kueue.
var wholeCorpus = os.Getenv("LOCKSTEP_SUITE") == "corpus"

const outageFile = "../scenarios/kueue/podsready-webhook-outage.yaml"

func TestSim(t *testing.T) {
	// The specs need some minutes of their own. With everything built, this takes no time at all.
	ctx := t.Context()
	if deadline, limited := t.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/2, 5*time.Minute)))
		defer cancel()
	}
	config, reporting := GinkgoConfiguration()
	if config.LabelFilter == "" {
		if err := Build(ctx, library(t), Options{Progress: os.Stderr}); err != nil {
			t.Fatal(err)
		}
	}

	RegisterFailHandler(Fail)
	config.Timeout = 24 * time.Hour // go test has its own
	if !wholeCorpus {
		config.LabelFilter = "!slow && (" + cmp.Or(config.LabelFilter, "!slow") + ")"
	}
	RunSpecs(t, "Sim", config, reporting)
}

type fataler interface{ Fatal(args ...any) }

func load(t fataler, paths ...string) []scenarios.Scenario {
	all, err := scenarios.Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// library returns the scenarios and variants that belong to the suite.
func library(t fataler) []scenarios.Scenario {
	all := load(t, "../scenarios/job", "../scenarios/kubernetes", "../scenarios/kueue")
	if wholeCorpus {
		return append(all, load(t, "../scenarios/kruise", "../scenarios/jobset", "../scenarios/prometheus-operator")...)
	}
	return onDefaults(all)
}

// onDefaults keeps the variants that need no other version of a program. The scenarios are valid.
func onDefaults(all []scenarios.Scenario) []scenarios.Scenario {
	var chosen []scenarios.Scenario
	for _, scenario := range all {
		runs, _ := scenario.Runs()
		var variants []string
		for _, run := range runs {
			if needsOnlyDefaults(run) {
				variants = append(variants, run.Variant)
			}
		}
		if len(variants) > 0 {
			chosen = append(chosen, scenario.WithVariants(variants...))
		}
	}
	return chosen
}

func needsOnlyDefaults(run scenarios.Run) bool {
	isDefault := func(name, version string) bool {
		controller, _ := reconcilers.Lookup(name)
		return version == "" || version == controller.Source.Version
	}
	for _, use := range run.Controllers {
		if !isDefault(use.Use, use.Version) {
			return false
		}
	}
	return isDefault(reconcilers.APIServer, run.Kubernetes)
}

// upToPodsReady is the outage on the released Kueue, without the five minutes that follow.
func upToPodsReady(t fataler) []scenarios.Scenario {
	outage := load(t, outageFile)[0].WithVariants("released")
	last := slices.IndexFunc(outage.Steps, func(step scenarios.Step) bool { return step.Name == "pods-ready" })
	outage.Steps = outage.Steps[:last+1]
	return []scenarios.Scenario{outage}
}

func run(ctx context.Context, all []scenarios.Scenario, options Options) []Result {
	GinkgoHelper()
	results, err := Run(ctx, all, options)
	Expect(err).NotTo(HaveOccurred())
	Expect(results).NotTo(BeEmpty())
	return results
}

// unexpected describes each run that did not end as its scenario says.
func unexpected(results []Result) []string {
	var failures []string
	for _, result := range results {
		if !result.OK() {
			failures = append(failures, fmt.Sprint(result.Title(), " ", result.Verdict, " ", result.Details()))
		}
	}
	return failures
}

func hashes(results []Result) []string {
	var all []string
	for _, result := range results {
		all = append(all, result.Title()+" "+result.TraceHash)
	}
	return all
}

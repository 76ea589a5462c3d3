package chaos

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

func usual(changes ...func(*Options)) Options {
	options := Options{Seed: 1, Runs: 50, Shard: Shard{0, 1}, Workers: 1, Patience: DefaultPatience, Out: GinkgoT().TempDir()}
	for _, change := range changes {
		change(&options)
	}
	return options
}

func searchOn(cluster *fakeCluster, options Options) *Summary {
	GinkgoHelper()
	summary, err := Search(context.Background(), cluster.run, load(training), options)
	Expect(err).NotTo(HaveOccurred())
	return summary
}

func recordsIn(dir string) []Record {
	GinkgoHelper()
	_, records, err := readJournal(dir)
	Expect(err).NotTo(HaveOccurred())
	slices.SortFunc(records, byTitle)
	return records
}

var _ = Describe("a search", func() {
	It("tries each write, and leaves events and leases alone", func() {
		options := usual()
		Expect(searchOn(&fakeCluster{}, options).Verdicts).To(Equal(map[Verdict]int{Survived: 50}))
		records := recordsIn(options.Out)
		for _, effect := range []string{"gets a 500 error", "conflicts with another write", "loses its response", "is followed by a crash"} {
			Expect(records).To(ContainElement(HaveField("Plan", HavePrefix("job-controller's update of jobs/status at jobs.go "+effect+" once (after 2 "))))
		}
		Expect(records).To(ContainElement(HaveField("Plan", HavePrefix("kube-controller-manager restarts"))))
		Expect(records).To(ContainElement(HaveField("Plan", ContainSubstring("watch of jobs is frozen"))))
		Expect(records).NotTo(ContainElement(HaveField("Plan", MatchRegexp("of (events|leases)"))))
	})

	It("restarts a leader alone only where replicas compete", func() {
		events := append([]trace.Event{{Step: &trace.Step{State: trace.StepStarted}}}, controllerWrites()...)
		Expect(surveyOf(events, 0).processes).To(ConsistOf("kube-controller-manager"))
		for _, replica := range []string{"kube-controller-manager/0", "kube-controller-manager/1"} {
			events = append(events, trace.Event{Request: &trace.Request{From: replica, By: trace.ByController, Verb: "get", Resource: "leases", Name: "lock"}})
		}
		Expect(surveyOf(events, 0).processes).To(ConsistOf("kube-controller-manager", "kube-controller-manager/leader"))
	})

	It("groups failures, and writes a file with one fault that fails again", func(ctx context.Context) {
		// After a crash a controller starts afresh, which hides a lost retry.
		losesWrite := func(step scenarios.Step) bool {
			return clause("update of jobs/status")(step) && !clause("crash")(step) && !clause("delayed")(step)
		}
		cluster, options := failsWith("done", losesWrite), usual()
		summary := searchOn(cluster, options)
		Expect(summary.Groups).To(ConsistOf(HaveField("Plans", BeNumerically(">", 5))))
		written, err := scenarios.Load(summary.Groups[0].File(options.Out))
		Expect(err).NotTo(HaveOccurred())
		Expect(written[0].Description).To(HavePrefix("When job-controller's update of jobs/status at jobs.go gets a 500 error once"))
		Expect(written[0].Seed).To(HaveValue(BeEquivalentTo(1)))
		Expect(written[0].Steps).To(HaveLen(4))
		Expect(written[0].Steps[1].Apply).To(HaveValue(ConsistOf(HaveField("Object", MatchJSON((*load(training)[0].Steps[0].Apply)[0].Object)))))
		Expect(cluster.run(ctx, Request{Scenario: written[0]})).To(HaveField("FailedAt", "done"))
	})

	It("takes crashes and restarts that break one condition in two variants for one finding", func(ctx context.Context) {
		cluster := failsWith("done", func(step scenarios.Step) bool { return clause("crash")(step) || clause("manager restarts")(step) })
		summary, err := Search(ctx, cluster.run, load(training+"variants: [{name: a}, {name: b}]\n"), usual())
		Expect(err).NotTo(HaveOccurred())
		Expect(summary.Groups).To(ConsistOf(And(
			HaveField("Place", "job Complete"), HaveField("Targets", ConsistOf("kube-controller-manager")), HaveField("Plans", BeNumerically(">=", 6)))))
	})

	It("saves its counts and findings as a report", func() {
		options := usual()
		summary := searchOn(failsWith("done", clause("crash")), options)
		Expect(reports.Load(options.Out)).To(And(
			HaveField("Runs", ConsistOf(HaveField("FailedAt", "done"))),
			HaveField("Searches", ConsistOf(And(
				HaveField("Summary", ContainElement(reports.Detail{Label: "Findings", Text: "1"})),
				HaveField("Findings", ConsistOf(HaveField("File", summary.Groups[0].File(".")))))))))
		Expect(filepath.Join(options.Out, reports.HTMLFile)).To(BeARegularFile())
	})

	It("does not blame a fault for a time that is only late", func(ctx context.Context) {
		timed := load(strings.Replace(training, "condition: Complete", `cel: 'self.took < duration("5s")'`, 1))
		for mends, findings := range map[string]int{` + duration("`: 0, "nothing": 1} {
			cluster := &fakeCluster{failsAt: func(s scenarios.Scenario) string {
				if check := claimOf(s, "done"); slices.ContainsFunc(s.Steps, clause("crash")) && check != nil && !strings.Contains(check.CEL, mends) {
					return "done"
				}
				return ""
			}}
			summary, err := Search(ctx, cluster.run, timed, usual())
			Expect(err).NotTo(HaveOccurred())
			Expect(summary.Groups).To(HaveLen(findings))
		}
	})

	It("finds what takes two faults", func() {
		cluster := &fakeCluster{failsAt: func(s scenarios.Scenario) string {
			if slices.ContainsFunc(s.Steps, clause("create of pods")) && slices.ContainsFunc(s.Steps, clause("watch of jobs")) {
				return "done"
			}
			return ""
		}}
		summary := searchOn(cluster, usual(func(o *Options) { o.Runs, o.MaxFindings = 300, 1 }))
		Expect(summary.Groups).To(ConsistOf(HaveField("Targets", HaveLen(2))))
	})

	DescribeTable("raises no alarm",
		func(cluster *fakeCluster) {
			summary := searchOn(cluster, usual())
			Expect(summary.Plans).To(Equal(50))
			Expect(summary.Groups).To(BeEmpty())
		},
		Entry("when the scenario's own write fails", failsWith("step-1", clause("restarts"))),
		Entry("when a lost response leads to one pod more", failsWith("two-pods", clause("create of pods at pods.go loses"))),
		Entry("when a state that does not last is missed", failsWith("two-pods", func(step scenarios.Step) bool {
			return step.Inject != nil || step.Keep != nil
		})),
		Entry("when a longer wait mends the end state", &fakeCluster{failsAt: func(s scenarios.Scenario) string {
			if i := stepIndex(s, "settle"); i >= 0 && s.Steps[i].Sleep.Duration < DefaultPatience && slices.Contains(s.Checkers, "no-orphan") {
				return "no-orphan"
			}
			return ""
		}}),
	)

	It("counts a plan as survived only if it was judged", func() {
		cluster := &fakeCluster{amend: func(s scenarios.Scenario, outcome *trace.Outcome) {
			if slices.ContainsFunc(s.Steps, clause("restarts")) {
				outcome.Rulings = []trace.Ruling{{Of: trace.OfChecker, Name: "no-orphan", Standing: trace.NotJudged, Reason: "it is restless"}}
			}
		}}
		summary := searchOn(cluster, usual())
		Expect(summary.Verdicts).To(And(HaveKeyWithValue(Unjudged, BeNumerically(">", 0)), HaveKeyWithValue(Survived, 50-summary.Verdicts[Unjudged])))
		Expect(summary.Text("")).To(And(MatchRegexp(`[1-9]\d* not judged`), ContainSubstring("no-orphan was not judged: it is restless")))
	})

	DescribeTable("takes nothing that a fault leaves unjudged for a bug", func(of trace.Subject, name string, verdict Verdict) {
		cluster := &fakeCluster{amend: func(s scenarios.Scenario, outcome *trace.Outcome) {
			if slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return strings.HasPrefix(step.Name, "chaos-") }) {
				leaveUnjudged(outcome, of, name)
			}
		}}
		summary := searchOn(cluster, usual(func(o *Options) { o.Runs = 5 }))
		Expect(summary).To(And(HaveField("Verdicts", map[Verdict]int{verdict: 5}), HaveField("Groups", BeEmpty())))
		Expect(strings.Contains(summary.Text(""), "training: none of its plans was judged")).To(Equal(verdict == Unjudged))
	},
		Entry(nil, trace.OfNever, "third-pod", Unjudged), Entry(nil, trace.OfStep, "done", Unjudged),
		Entry(nil, trace.OfChecker, "no-orphan", Unjudged), Entry(nil, trace.OfPodRule, "pod rule 1", Survived),
	)

	It("skips a scenario whose never is not judged, and does not take the never out", func() {
		cluster := &fakeCluster{amend: func(s scenarios.Scenario, outcome *trace.Outcome) {
			if len(s.Never) > 0 {
				leaveUnjudged(outcome, trace.OfNever, "third-pod")
			}
		}}
		Expect(searchOn(cluster, usual())).To(And(HaveField("Plans", 0), HaveField("Failing", 1)))
	})

	It("has a finding for each checker that needs no fault to break, and searches on without them", func() {
		cluster := &fakeCluster{amend: func(s scenarios.Scenario, outcome *trace.Outcome) {
			for _, checker := range s.Checkers {
				if checker == "no-orphan" || checker == "no-hot-loop" {
					outcome.Verdict, outcome.FailedAt = trace.Failed, checker
					outcome.Rulings = append(outcome.Rulings, trace.Ruling{Of: trace.OfChecker, Name: checker, Standing: trace.Broken})
				}
			}
		}}
		options := usual(func(o *Options) { o.Runs, o.Resume = 3, true })
		for range 2 {
			summary := searchOn(cluster, options)
			Expect(summary.Verdicts).To(Equal(map[Verdict]int{Survived: 3}))
			Expect(summary.Groups).To(ConsistOf(
				And(HaveField("Sentence", HavePrefix("Without any fault, no-orphan fails")), HaveField("Plans", 1)),
				HaveField("Sentence", HavePrefix("Without any fault, no-hot-loop fails"))))
			Expect(scenarios.Load(summary.Groups[0].File(options.Out))).To(ConsistOf(HaveField("Checkers", HaveLen(1))))
		}
	})

	It("lets no plan survive whose end state it cannot compare", func() {
		summary := searchOn(&fakeCluster{failsAt: func(s scenarios.Scenario) string {
			// Only the runs that show what varies have no checkers.
			if len(s.Checkers) == 0 {
				return "done"
			}
			return ""
		}}, usual(func(o *Options) { o.Runs = 3 }))
		Expect(summary.Verdicts).To(Equal(map[Verdict]int{Unjudged: 3}))
	})

	It("has a finding if a step of the scenario fails even once every fault is taken out", func() {
		// The step fails in any run with the longer wait, but for a control, which ends in a keep.
		cluster := &fakeCluster{failsAt: func(s scenarios.Scenario) string {
			i := stepIndex(s, "done")
			if i >= 0 && s.Steps[i].Await != nil && s.Steps[i].Await.Timeout() >= DefaultPatience && s.Steps[len(s.Steps)-1].Keep == nil {
				return "done"
			}
			return ""
		}}
		Expect(searchOn(cluster, usual(func(o *Options) { o.Runs = 3 })).Groups).To(ConsistOf(HaveField("Sentence", HavePrefix("Without any fault, done fails"))))
	})

	It("takes no broken control run for an answer", func() {
		cluster := failsWith("two-pods", clause("update of jobs/status at jobs.go gets a 500 error"))
		cluster.amend = func(s scenarios.Scenario, outcome *trace.Outcome) {
			if s.Steps[len(s.Steps)-1].Keep != nil {
				*outcome = trace.Outcome{Verdict: trace.Error, Message: "the disk is full"}
			}
		}
		summary := searchOn(cluster, usual())
		Expect(summary.Verdicts).To(And(HaveKey(Broken), Not(HaveKey(Inconclusive)), Not(HaveKey(Failed))))
		Expect(summary.Warnings).To(ContainElement(HaveSuffix("in place of the faults, broke: the disk is full")))
	})

	It("eases timings, and expects nothing at once", func() {
		variants, err := Standalones(load(training), "")
		Expect(err).NotTo(HaveOccurred())
		pause := scenarios.Step{Pause: &scenarios.Pause{Process: "kube-scheduler", For: *duration(5 * time.Second)}}
		steps := (&subject{Standalone: variants[0]}).disturb(plan{{step: pause}}, time.Minute).Steps
		Expect(steps[2].Await).To(HaveValue(And(HaveField("Within.Duration", 80*time.Second), HaveField("NotBefore", BeNil()))))
		Expect(steps[3].Await.Condition).To(Equal("Complete"))
	})

	It("holds an object that has ended to its ending alone", func() {
		workload := func(uid, finished string) trace.Event {
			return trace.Event{Object: &trace.Object{APIVersion: "example.com/v1", Kind: "Workload", UID: uid, Content: []byte(`{"status": {"conditions":
				[{"type": "PodsReady", "status": "True"}, {"type": "Finished", "status": "` + finished + `"}]}}`)}}
		}
		counts := func(condition string, count int, where string) OmegaMatcher {
			return And(HaveField("Condition", condition), HaveField("Count", HaveValue(Equal(count))), HaveField("Where", where))
		}
		Expect(finalConditions([]trace.Event{workload("a", "True")}, nil, 0)).To(HaveExactElements(counts("Finished", 1, "")))
		checks := finalConditions([]trace.Event{workload("a", "True"), workload("b", "False")}, nil, 0)
		Expect(checks).To(HaveExactElements(counts("Finished", 1, ""), counts("PodsReady", 1, hasNotEnded)))
		Expect(scenarios.Scenario{Name: "valid", Steps: []scenarios.Step{{Expect: &checks[1]}}}.Runs()).Error().NotTo(HaveOccurred())
	})

	It("plans no outage that would only refuse the scenario's own write", func() {
		var events []trace.Event
		for i, action := range []string{"apply", "await"} {
			at := time.Duration(i) * time.Second
			events = append(events, trace.Event{At: at, Step: &trace.Step{State: trace.StepStarted, Action: action}},
				trace.Event{At: at, Webhook: &trace.Webhook{Controller: "kueue", Name: "vjob"}})
		}
		Expect(surveyOf(events, 2).webhooks).To(ConsistOf(stepUse[string]{"kueue/vjob", 1}))
	})

	It("skips a scenario that fails as it is", func() {
		summary := searchOn(&fakeCluster{failsAt: func(scenarios.Scenario) string { return "done" }}, usual())
		Expect(summary).To(And(HaveField("Plans", 0), HaveField("Failing", 1), HaveField("Warnings", ConsistOf(ContainSubstring("fails without any added fault")))))
	})

	It("shares the runs among the variants, and does not even run a known bug", func(ctx context.Context) {
		options := usual(func(o *Options) { o.Runs = 7 })
		variants := "variants: [{name: a}, {name: buggy, reproduces: done}, {name: b}]\n"
		Expect(Search(ctx, (&fakeCluster{}).run, load(training+variants), options)).To(HaveField("Plans", 7))
		perVariant := map[string]int{}
		for _, record := range recordsIn(options.Out) {
			perVariant[record.Subject]++
		}
		Expect(perVariant).To(Equal(map[string]int{"training/a": 1 + 4, "training/b": 1 + 3}))
	})

	It("has no limit on runs if it has only one on time", func() {
		Expect(Options{For: time.Hour}.shareOf(0, 3)).To(BeNumerically(">", 1<<30))
		Expect(Options{}.shareOf(0, 3)).To(Equal(DefaultRuns))
	})

	It("reports runs that do not repeat", func() {
		always := func(o *Options) { o.Runs, o.Repeat = 4, 1 }
		Expect(searchOn(&fakeCluster{}, usual(always)).Text("")).To(ContainSubstring("4 of 4 repeated"))
		Expect(searchOn(&fakeCluster{drifts: true}, usual(always)).Text("")).To(ContainSubstring("0 of 4 repeated"))
	})

	It("tries the same in shards as in one piece", func() {
		whole := usual()
		searchOn(&fakeCluster{}, whole)
		var dirs []string
		plans := 0
		for index := range 2 {
			shard := usual(func(o *Options) { o.Shard, o.Workers = Shard{index, 2}, 3 })
			plans += searchOn(&fakeCluster{}, shard).Plans
			dirs = append(dirs, shard.Out)
		}
		Expect(plans).To(Equal(50))
		merged := GinkgoT().TempDir()
		Expect(Merge(merged, dirs...)).To(HaveField("Warnings", BeEmpty()))
		Expect(recordsIn(merged)).To(Equal(recordsIn(whole.Out)))
		Expect(Merge(GinkgoT().TempDir(), dirs[0])).To(HaveField("MissingShards", ConsistOf(Shard{1, 2})))
		Expect(Merge(GinkgoT().TempDir(), dirs[0], whole.Out)).Error().To(MatchError(ContainSubstring("not one search")))
	})

	It("resumes from a journal that a kill has torn", func() {
		whole, torn := usual(), usual(func(o *Options) { o.Resume = true })
		searchOn(&fakeCluster{}, whole)
		content, err := os.ReadFile(filepath.Join(whole.Out, JournalFile))
		Expect(err).NotTo(HaveOccurred())
		// The settings, the clean run and 32 plans end in the middle of a walk.
		kept := strings.Join(strings.SplitAfter(string(content), "\n")[:34], "") + `{"subj`
		Expect(os.WriteFile(filepath.Join(torn.Out, JournalFile), []byte(kept), 0o600)).To(Succeed())
		cluster := &fakeCluster{}
		searchOn(cluster, torn)
		Expect(cluster.runs).To(Equal(3+18), "a clean run, two for its end state, and the plans")
		Expect(recordsIn(torn.Out)).To(Equal(recordsIn(whole.Out)))
	})

	DescribeTable("refuses to go on from a search",
		func(ctx context.Context, scenario string, change func(*Options), problem string) {
			options := usual(func(o *Options) { o.Runs, o.Resume = 1, true })
			searchOn(&fakeCluster{}, options)
			change(&options)
			_, err := Search(ctx, (&fakeCluster{}).run, load(scenario), options)
			Expect(err).To(And(MatchError(ErrBadInput), MatchError(ContainSubstring(problem))))
		},
		Entry("unless asked to", training, func(o *Options) { o.Resume = false }, "holds an earlier search"),
		Entry("with another seed", training, func(o *Options) { o.Seed++ }, "written with seed 1"),
		Entry("of another scenario", strings.Replace(training, "10s", "9s", 1), func(*Options) {}, "no longer runs as it did"),
	)
})

var _ = DescribeTable("a shard is not",
	func(text string) { Expect(ParseShard(text)).Error().To(MatchError(ErrBadInput)) },
	Entry(nil, ""), Entry(nil, "2/2"), Entry(nil, "-1/2"), Entry(nil, "0/0"), Entry(nil, "1"), Entry(nil, "0/2/3"),
)

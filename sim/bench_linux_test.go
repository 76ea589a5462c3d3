package sim

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/lockstep/lockstep/scenarios"
)

// stopwatch times batches of runs in one session, so that a cluster booted for one batch serves the next.
type stopwatch struct {
	b       *testing.B
	session *Session
}

func newStopwatch(b *testing.B, all []scenarios.Scenario) stopwatch {
	if err := Build(b.Context(), all, Options{}); err != nil {
		b.Fatal(err)
	}
	session, err := Open(b.Context(), Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(session.Close)
	return stopwatch{b, session}
}

func (w stopwatch) seconds(all []scenarios.Scenario, options Options) float64 {
	began := time.Now()
	results, err := w.session.Run(w.b.Context(), all, options)
	if failures := unexpected(results); err != nil || len(failures) > 0 {
		w.b.Fatal(err, failures)
	}
	return time.Since(began).Seconds()
}

func BenchmarkOutage(b *testing.B) {
	const seeds = 20
	outage := upToPodsReady(b)
	w := newStopwatch(b, outage)
	w.seconds(outage, Options{})
	cold := w.seconds(outage, Options{Cold: true, Seeds: 3, Jobs: 1}) / 3
	forked := w.seconds(outage, Options{Seeds: seeds, Jobs: 1}) / seeds
	onTwo := w.seconds(outage, Options{Seeds: 2 * seeds, Jobs: 2}) / (2 * seeds)
	realClock := w.seconds(outage, Options{Clock: Real})
	b.ReportMetric(cold, "s/cold")
	b.ReportMetric(forked, "s/forked")
	b.ReportMetric(realClock, "s/real")
	b.ReportMetric(cold/forked, "cold/forked")
	b.ReportMetric(realClock/forked, "real/forked")
	b.ReportMetric(forked/onTwo, "x-on-two-cores")
}

func BenchmarkIdle(b *testing.B) {
	const idle = 30 * time.Minute
	for _, elects := range []bool{true, false} {
		kueue := []scenarios.ControllerUse{{Use: "kueue", Config: map[string]any{"leaderElection": map[string]any{"leaderElect": elects}}}}
		short, long := sleeping(time.Second), sleeping(idle)
		short[0].Controllers, long[0].Controllers = kueue, kueue
		w := newStopwatch(b, long)
		w.seconds(short, Options{})
		b.ReportMetric(idle.Seconds()/w.seconds(long, Options{}), fmt.Sprint("simulated/wall/election=", elects))
	}
}

func BenchmarkJobScenarios(b *testing.B) {
	all := load(b, "../scenarios/job")
	w := newStopwatch(b, all)
	virtual, realClock := w.seconds(all, Options{Jobs: 2}), w.seconds(all, Options{Jobs: 2, Clock: Real})
	b.ReportMetric(virtual, "s/virtual")
	b.ReportMetric(realClock, "s/real")
	b.ReportMetric(realClock/virtual, "real/virtual")
}

// BenchmarkMemory measures one cold simulation of the outage.
func BenchmarkMemory(b *testing.B) {
	outage := upToPodsReady(b)
	used := newStopwatch(b, outage).cold(outage)
	b.ReportMetric(float64(used.megabytes), "MB")
	b.ReportMetric(float64(used.anonymousMegabytes), "MB-without-executables")
}

func BenchmarkManyJobs(b *testing.B) {
	measureGrowth(b, "jobs", []int{100, 1000}, func(steps []scenarios.Step, count int) {
		steps[0].Copies, steps[1].Await.Count = count, &count
	})
}

func BenchmarkManyPods(b *testing.B) {
	measureGrowth(b, "pods", []int{10, 100, 1000}, func(steps []scenarios.Step, count int) {
		steps[1].Copies, steps[2].Await.Count = count, &count
		steps[3].Await.CEL = fmt.Sprint("size(self.subsets[0].addresses) == ", count)
	})
}

// measureGrowth takes off what a cluster needs to boot and do nothing.
func measureGrowth(b *testing.B, things string, counts []int, resize func(steps []scenarios.Step, count int)) {
	w := newStopwatch(b, sleeping(time.Second))
	idle := w.cold(sleeping(time.Second))
	for _, count := range counts {
		all := load(b, "testdata/many-"+things+".yaml")
		resize(all[0].Steps, count)
		used := w.cold(all)
		b.ReportMetric(float64(used.megabytes-idle.megabytes), fmt.Sprint("MB/", count, "-", things))
		b.ReportMetric(used.seconds-idle.seconds, fmt.Sprint("s/", count, "-", things))
	}
}

// usage is the time and the peak memory of a run.
type usage struct {
	seconds                       float64
	megabytes, anonymousMegabytes int
}

func (w stopwatch) cold(all []scenarios.Scenario) (used usage) {
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(200 * time.Millisecond):
				processes := processesIn(w.session.workspace.folder.Name())
				used.megabytes = max(used.megabytes, megabytesOf(processes, proportional))
				used.anonymousMegabytes = max(used.anonymousMegabytes, megabytesOf(processes, anonymous))
			}
		}
	})
	// The result is complete only once the sampler has ended.
	defer sampler.Wait()
	defer close(done)
	used.seconds = w.seconds(all, Options{Cold: true})
	return
}

package sim

import (
	"fmt"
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
	withKueue := func(duration time.Duration) []scenarios.Scenario {
		all := sleeping(duration)
		all[0].Controllers = []scenarios.ControllerUse{{Use: "kueue"}}
		return all
	}
	w := newStopwatch(b, withKueue(idle))
	w.seconds(withKueue(time.Second), Options{})
	b.ReportMetric(idle.Seconds()/w.seconds(withKueue(idle), Options{}), "simulated/wall")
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
	b.ReportMetric(float64(newStopwatch(b, outage).peakMegabytes(outage)), "MB")
}

func BenchmarkManyJobs(b *testing.B) {
	idle := newStopwatch(b, sleeping(time.Minute)).peakMegabytes(sleeping(time.Minute))
	for _, count := range []int{100, 1000} {
		all := load(b, "testdata/many-jobs.yaml")
		all[0].Steps[0].Copies, all[0].Steps[1].Await.Count = count, &count
		w := newStopwatch(b, all)
		began := time.Now()
		b.ReportMetric(float64(w.peakMegabytes(all)-idle), fmt.Sprint("MB-above-idle/", count))
		b.ReportMetric(time.Since(began).Seconds(), fmt.Sprint("s/", count))
	}
}

func (w stopwatch) peakMegabytes(all []scenarios.Scenario) int {
	done, peak := make(chan struct{}), make(chan int, 1)
	go func() {
		most := 0
		for {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(200 * time.Millisecond):
				most = max(most, proportionalMegabytes(processesIn(w.session.workspace.folder.Name())))
			}
		}
	}()
	func() {
		defer close(done)
		w.seconds(all, Options{Cold: true})
	}()
	return <-peak
}

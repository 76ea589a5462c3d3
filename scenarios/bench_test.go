package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/scenarios"
)

// BenchmarkLoad reports the CPU time that lint takes on files at the limits.
func BenchmarkLoad(b *testing.B) {
	var variants []string
	for i := range scenarios.MaxVariants {
		variants = append(variants, fmt.Sprintf("{name: v%d}", i))
	}
	hundred := "variants: [" + strings.Join(variants, ", ") + "]\n"
	for _, c := range []struct {
		name, head string
		step       func(i int) string
		valid      bool
	}{
		{"100-variants", hundred, func(i int) string {
			return fmt.Sprintf("{name: step-number-%d, await: {object: pods, labels: {n: n%d}, match: {status: {phase: Running}}, since: step-number-0}}", i, i)
		}, true},
		{"100-different-variants", hundred, func(i int) string {
			return fmt.Sprintf("{name: step-number-%d, only: [v%d, v%d], expect: {object: pods, cel: self.status.n == %d}}", i, i%100, i/100, i)
		}, true},
		{"every-step-wrong", "", func(i int) string {
			return fmt.Sprintf("{name: step-number-%d, await: {object: pods, since: nothing-of-%d}}", i, i)
		}, false},
		{"last-steps-wrong", hundred, func(i int) string {
			return fmt.Sprintf("{name: step-number-%d, await: {object: pods, since: step-number-%d}}", i, i/9810*(i+10_000))
		}, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			var file strings.Builder
			file.WriteString(heading + c.head + "steps:\n- {name: step-number-0, sleep: 1s}\n")
			for i := 1; i < scenarios.MaxSteps; i++ {
				file.WriteString("- " + c.step(i) + "\n")
			}
			path := filepath.Join(b.TempDir(), "s.yaml")
			if err := os.WriteFile(path, []byte(file.String()), 0o600); err != nil {
				b.Fatal(err)
			}
			before := cpuTime()
			for b.Loop() {
				if _, err := scenarios.Load(path); (err == nil) != c.valid {
					b.Fatal(err)
				}
			}
			b.ReportMetric((cpuTime()-before).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it fails only for another "who"
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

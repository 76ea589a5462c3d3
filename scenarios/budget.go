package scenarios

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Budget bounds how long an await takes over the seeds of one command or test.
type Budget struct {
	// P50 bounds the median.
	P50 *metav1.Duration `json:"p50,omitempty"`
	// P95 bounds the 95th percentile.
	P95 *metav1.Duration `json:"p95,omitempty"`
	// P99 bounds the 99th percentile.
	P99 *metav1.Duration `json:"p99,omitempty"`
	// Max bounds the slowest seed. Unlike within, it lets the run go on.
	Max *metav1.Duration `json:"max,omitempty"`
}

// Bound is one limit of a [Budget]. The slowest seed is percentile 100.
type Bound struct {
	Percentile int
	Limit      time.Duration

	key string
}

// Bounds lists the limits that are set. A nil Budget has none.
func (b *Budget) Bounds() []Bound {
	if b == nil {
		return nil
	}
	bound := func(key string, percentile int, limit *metav1.Duration) []Bound {
		if limit == nil {
			return nil
		}
		return []Bound{{percentile, limit.Duration, key}}
	}
	return slices.Concat(bound("p50", 50, b.P50), bound("p95", 95, b.P95), bound("p99", 99, b.P99), bound("max", 100, b.Max))
}

func checkBudget(at place, await Await) {
	bounds := await.Budget.Bounds()
	if await.Budget != nil && len(bounds) == 0 {
		at.failf("needs one of p50, p95, p99 and max")
	}
	for _, bound := range bounds {
		at.key(bound.key).duration(bound.Limit)
		if bound.Limit > await.Timeout() {
			at.key(bound.key).failf("could never be exceeded, because within is %s", await.Timeout())
		}
	}
}

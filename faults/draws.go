package faults

import (
	"fmt"
	"hash/fnv"
	"io"
	"time"
)

// The bounds of modelled network latency.
const (
	MinLatency = 200 * time.Microsecond
	MaxLatency = 2 * time.Millisecond
)

// draws are random numbers without a shared stream. A draw depends on the seed, on who draws, on the call, and on how often
// that drawer has seen that call before, so taking a fault out of a scenario shifts no other's draws.
type draws struct {
	seed uint64
	seen map[uint64]uint64
}

func newDraws(seed uint64) draws { return draws{seed: seed, seen: map[uint64]uint64{}} }

// next returns a number in [0, 1).
func (d draws) next(drawer, call string) float64 {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, drawer+"\x00"+call)
	key := hash.Sum64()
	d.seen[key]++
	return float64(mix(mix(mix(d.seed)^key)+d.seen[key])>>11) / (1 << 53)
}

// mix is a step of SplitMix64: each bit of x affects every bit of the result.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Latency draws the network latency of a [Request], a [WebhookCall], or a [Watcher]'s next event.
func (s *Set) Latency(call fmt.Stringer) time.Duration {
	text := call.String()
	s.mu.Lock()
	defer s.mu.Unlock()
	// No fault has the empty name.
	spread := time.Duration(s.draws.next("", text) * float64(MaxLatency-MinLatency))
	return MinLatency + spread.Truncate(time.Microsecond)
}

package rand

import (
	"internal/guest"
	_ "unsafe" // for go:linkname
)

// A source that is seeded with time.Now().UnixNano() is meant to differ from run to run, as the one behind
// generateName is. The clock of a boot is the same for all seeds, so such a source is salted.

//go:linkname simNow runtime.nanotime
func simNow() int64

// simClockSeed is a part of each source. It is zero unless the source was seeded from the clock.
type simClockSeed struct{ clock, salt int64 }

// simSalted returns the seed to use.
func (s *simClockSeed) simSalted(seed int64) int64 {
	const recently = 1e9
	if now := simNow(); seed > now || seed < now-recently {
		*s = simClockSeed{}
	} else {
		*s = simClockSeed{seed, int64(guest.Random.Salt())}
	}
	return seed ^ s.salt
}

// simFollowSeed starts over if the process has been given another seed.
func (rng *rngSource) simFollowSeed() {
	if clock, salt := rng.clock, int64(guest.Random.Salt()); salt != rng.salt {
		rng.Seed(clock ^ salt)
		rng.simClockSeed = simClockSeed{clock, salt}
	}
}

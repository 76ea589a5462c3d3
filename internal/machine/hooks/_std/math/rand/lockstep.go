package rand

import "internal/guest"

// simClockSeed is a part of each source. It is zero unless the source was seeded from the clock, as the one behind
// generateName is.
type simClockSeed struct{ clock, salt int64 }

// simSalted returns the seed to use.
func (s *simClockSeed) simSalted(seed int64) int64 {
	*s = simClockSeed{salt: int64(guest.Random.Salt(seed))}
	if s.salt != 0 {
		s.clock = seed
	}
	return seed ^ s.salt
}

// simFollowSeed starts over if the process has been given another seed.
func (rng *rngSource) simFollowSeed() {
	if int64(guest.Random.Salt(rng.clock)) != rng.salt {
		rng.Seed(rng.clock)
	}
}

package guest

// Stream is a SplitMix64 sequence.
type Stream uint64

// Next returns the next number.
//
//go:nosplit
func (s *Stream) Next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Below returns the next number in [0, n). Where there is no choice it draws nothing.
func (s *Stream) Below(n int) int {
	if n <= 1 {
		return 0
	}
	return int(s.Next() % uint64(n))
}

// Fill overwrites b with the next bytes.
func (s *Stream) Fill(b []byte) {
	var word uint64
	for i := range b {
		if i%8 == 0 {
			word = s.Next()
		}
		b[i] = byte(word)
		word >>= 8
	}
}

// Streams keeps the uses of randomness apart, so that one more draw for one of them shifts no other.
type Streams struct {
	// Schedule picks among runnable goroutines, and among the ready cases of a select.
	Schedule Stream
	// Math feeds math/rand and the names of temporary files.
	Math Stream
	// Crypto feeds crypto/rand.
	Crypto Stream

	ambient uint64
	// Booted is when the process began, in nanoseconds since 1970.
	Booted int64
}

// Seed restarts every stream.
func (s *Streams) Seed(seed uint64) {
	root := Stream(seed)
	s.Schedule, s.Math, s.Crypto, s.ambient = Stream(root.Next()), Stream(root.Next()), Stream(root.Next()), root.Next()
}

// Salt returns 0, unless a seed looks like a reading of the clock. Such a seed is meant to differ from run to run, but
// the clock is the same in all of them. Its salt differs between processes and between the seeds of runs.
//
// The answer does not depend on when it is asked for, so that two sources with one seed give one sequence.
func (s *Streams) Salt(seed int64) uint64 {
	const second, day = 1e9, 24 * 60 * 60 * 1e9
	first := s.Booted - second
	for unit := int64(1); unit <= second; unit *= 1000 {
		if first/unit <= seed && seed <= (first+day)/unit {
			return s.Ambient(0)
		}
	}
	return 0
}

// Ambient is the runtime's own randomness, which seeds maps and starts their iterations. It depends on
// the seed and the time alone: a log line that makes one more map must not change the run.
//
//go:nosplit
func (s *Streams) Ambient(now int64) uint64 {
	at := Stream(s.ambient ^ uint64(now))
	return at.Next()
}

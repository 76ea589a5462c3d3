package guest

// Stamps remembers the order in which keys were last stored in any map. Addresses differ from run to run,
// and with them the layout of a map that hashes them, but this order does not.
type Stamps struct {
	// slots is an open-addressed table whose length is a power of two.
	slots []stampSlot
	used  int
	last  uint64
}

type stampSlot struct{ hash, stamp uint64 }

// Touch makes the key with this hash the newest.
func (s *Stamps) Touch(hash uint64) {
	if 2*s.used >= len(s.slots) {
		s.grow()
	}
	slot := s.find(hash)
	if slot.stamp == 0 {
		s.used++
	}
	s.last++
	*slot = stampSlot{hash, s.last}
}

// Order returns the indexes of hashes, oldest key first.
func (s *Stamps) Order(hashes []uint64) []int {
	if len(s.slots) == 0 {
		s.grow()
	}
	order, stamps := make([]int, len(hashes)), make([]uint64, len(hashes))
	for i, hash := range hashes {
		order[i], stamps[i] = i, s.find(hash).stamp
	}
	// A Shell sort, since package sort depends on the runtime.
	for gap := len(order); gap > 1; {
		gap = gap/3 | 1
		for i := gap; i < len(order); i++ {
			for j := i; j >= gap && stamps[order[j]] < stamps[order[j-gap]]; j -= gap {
				order[j], order[j-gap] = order[j-gap], order[j]
			}
		}
	}
	return order
}

func (s *Stamps) find(hash uint64) *stampSlot {
	mask := uint64(len(s.slots) - 1)
	for i := hash; ; i++ {
		if slot := &s.slots[i&mask]; slot.stamp == 0 || slot.hash == hash {
			return slot
		}
	}
}

func (s *Stamps) grow() {
	old := s.slots
	s.slots = make([]stampSlot, max(2*len(old), 1024))
	for _, slot := range old {
		if slot.stamp != 0 {
			*s.find(slot.hash) = slot
		}
	}
}

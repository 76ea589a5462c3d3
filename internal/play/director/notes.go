package director

import (
	"slices"
	"sync"
)

// mostNotes keeps a report readable.
const mostNotes = 50

// notes collects what a run leans on that is not modelled. It is safe for concurrent use.
type notes struct {
	mu   sync.Mutex
	list []string
	// tell, unless nil, hears of each.
	tell func(string)
}

func (n *notes) add(note string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.list) > mostNotes {
		return
	}
	if len(n.list) == mostNotes {
		note = "there is more that is not modelled"
	}
	if n.list = append(n.list, note); n.tell != nil {
		n.tell(note)
	}
}

func (n *notes) follow(tell func(string)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tell = tell
	for _, note := range n.list {
		tell(note)
	}
}

func (n *notes) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.list)
}

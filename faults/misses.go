package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Unfired says why a fault has not fired.
type Unfired struct {
	Name string
	// Reason is one line, such as "no request matched it".
	Reason string
	// Nearest lists the calls that came closest, nearest first, each with how it differs.
	Nearest []string
	// Spared says that something matched, and the fault's probability let it through.
	Spared bool
}

// String gives the reason, and then one miss a line.
func (u Unfired) String() string {
	text := fmt.Sprintf("fault %q never fired: %s", u.Name, u.Reason)
	if len(u.Nearest) > 0 {
		text += "; nearest misses:\n  " + strings.Join(u.Nearest, "\n  ")
	}
	return text
}

// NeverFired lists the faults that should have fired and have not, oldest first. A fault with a
// probability need not fire.
func (s *Set) NeverFired() []Unfired {
	s.mu.Lock()
	defer s.mu.Unlock()
	var unfired []Unfired
	for _, in := range s.injected {
		if in.fired == 0 && in.Probability == nil {
			unfired = append(unfired, in.explain())
		}
	}
	return unfired
}

// Explain says why a fault has not fired. It returns false if the fault has fired, or is unknown.
func (s *Set) Explain(name string) (Unfired, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in, err := s.find(name)
	if err != nil || in.fired > 0 {
		return Unfired{}, false
	}
	return in.explain(), true
}

// Unfired is [Set.Explain] as lines: the reason, and then the nearest misses.
func (s *Set) Unfired(name string) (lines []string, unfired bool) {
	why, unfired := s.Explain(name)
	if !unfired {
		return nil, false
	}
	return append([]string{why.Reason}, why.Nearest...), true
}

func (in *injection) explain() Unfired {
	noun := string(in.targets()[0])
	if in.Webhook != "" || in.Conversion != "" {
		noun += " call"
	}
	unfired := Unfired{Name: in.Name, Spared: in.spared}
	switch {
	case in.taken > 0:
		unfired.Reason = "it took a " + noun + " that the server has not answered yet"
	case len(in.misses) > 0 && in.misses[0].distance == 0:
		unfired.Reason = "it could not take the " + noun + " that matched"
	case in.skipped > 0:
		unfired.Reason = fmt.Sprintf("only %d matched, and skip is %d", in.skipped, in.Skip)
	case in.Do == Stale && len(in.misses) == 0:
		unfired.Reason = "no matching informer started while it was injected; restart the controller after the inject"
	case len(in.misses) == 0:
		unfired.Reason = "there was no " + noun + " at all while it was injected"
	default:
		unfired.Reason = "no " + noun + " matched it"
	}
	for _, m := range in.misses {
		unfired.Nearest = append(unfired.Nearest, m.call+": "+m.why)
	}
	return unfired
}

const maxMisses = 3

// misses holds the nearest calls that a fault did not take, nearest first, one for each reason.
type misses []miss

type miss struct {
	distance  int
	call, why string
}

func (in *injection) noteDifferences(call fmt.Stringer, differences []difference) {
	if in.fired > 0 {
		return
	}
	distance := 0
	for _, d := range differences {
		distance += d.distance()
	}
	if !in.misses.hasRoomFor(distance) {
		return
	}
	reasons := make([]string, len(differences))
	for i, d := range differences {
		reasons[i] = d.String()
	}
	in.misses.add(miss{distance, call.String(), strings.Join(reasons, ", and ")})
}

// noteMatch notes a call that matched, and still did not make the fault fire.
func (in *injection) noteMatch(call fmt.Stringer, why string) {
	if in.fired == 0 && in.misses.hasRoomFor(0) {
		in.misses.add(miss{0, call.String(), words(why)})
	}
}

func (in *injection) noteOlder(call fmt.Stringer, older *injection) {
	in.noteMatch(call, fmt.Sprintf("taken by the older fault %q", older.Name))
}

func (m *misses) hasRoomFor(distance int) bool {
	return len(*m) < maxMisses || distance < (*m)[maxMisses-1].distance
}

func (m *misses) add(found miss) {
	if slices.ContainsFunc(*m, func(kept miss) bool { return kept.why == found.why }) {
		return
	}
	all := append(*m, found)
	slices.SortStableFunc(all, func(a, b miss) int { return cmp.Compare(a.distance, b.distance) })
	*m = all[:min(len(all), maxMisses)]
}

// distance is above 0. A call about the right resource is nearer than one that is right in all else.
func (d difference) distance() int {
	switch unlikeness := 110 - likeness(d.want, d.got); d.key {
	case "where":
		return 1
	case "resource":
		return 3 * unlikeness
	default:
		return unlikeness
	}
}

func (d difference) String() string {
	if d.key == "where" {
		return "where is " + d.got
	}
	return fmt.Sprintf("%s is %q, not %q", d.key, d.got, d.want)
}

// likeness is the percentage of the longer text that the two share at their starts and ends. It is cheap
// enough to run on every call that a fault misses, and ranks one slip of the keyboard high.
func likeness(a, b string) int {
	shorter, longer := min(len(a), len(b)), max(len(a), len(b), 1)
	head, tail := 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return 100 * (head + tail) / longer
}

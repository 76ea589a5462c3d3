package chaos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/scenarios"
)

// endState is how a scenario ends without faults, learnt from several runs. It goes by how many objects have each
// fact, because names may be generated, and a fault may rightly change which of two rivals wins.
type endState struct {
	usual state
	// varying are the fields whose values differ among those runs, and open those whose keys or elements do.
	varying, open map[field]bool
	// known has the fields of the usual state, with all that lie above them.
	known map[field]bool
}

func endStateOf(states ...state) endState {
	e := endState{usual: states[0], varying: map[field]bool{}, open: map[field]bool{}, known: fieldsOf(states[0])}
	for _, other := range states[1:] {
		fields := fieldsOf(other)
		for _, f := range differingFacts(e.usual, other) {
			e.varying[f.field] = true
			shared := f.field
			for shared.path != "" && (!e.known[shared] || !fields[shared]) {
				shared = shared.parent()
				e.open[shared] = e.open[shared] || shared.path == "" || e.known[shared] && fields[shared]
			}
		}
	}
	return e
}

func fieldsOf(s state) map[field]bool {
	fields := map[field]bool{}
	for f := range s {
		for at := f.field; !fields[at]; at = at.parent() {
			fields[at] = true
		}
	}
	return fields
}

// differingFacts has those that b lacks first, and objects before their fields.
func differingFacts(a, b state) (facts []fact) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	for f := range both {
		if len(a[f]) != len(b[f]) {
			facts = append(facts, f)
		}
	}
	rank := func(f fact) string {
		// The kinds of Kubernetes itself mostly follow from those of a controller.
		return fmt.Sprint(f.path != "" && f.path != namePath, !strings.Contains(f.kind.Group, "."), len(b[f]) > len(a[f]), f.path != namePath, f)
	}
	slices.SortFunc(facts, func(f, g fact) int {
		return cmp.Or(cmp.Compare(rank(f), rank(g)), cmp.Compare(f.namespace+f.match, g.namespace+g.match))
	})
	return facts
}

const namePath = separator + "metadata" + separator + "name"

// difference is a fact of the usual end that a run's end lacks, or the other way round.
type difference struct {
	fact  fact
	place string
	// check holds at the usual end.
	check scenarios.Check
	// sentence says how the run has ended instead.
	sentence string
	// isHistory says that it only records how a run got to its end. Neither way need be the right one.
	isHistory bool
}

// keepsHistory finds the kinds that have an object for each version of a workload.
func keepsHistory(f field) bool {
	return f.kind.Kind == controllerRevision || f.kind.Kind == "ReplicaSet"
}

// aboutRevisions finds the fields that name or count those objects.
var aboutRevisions = regexp.MustCompile(`(?i)revision|collisionCount`)

func (e endState) differences(ended state) (found []difference) {
	differing := differingFacts(e.usual, ended)
	otherHistory := slices.ContainsFunc(differing, func(f fact) bool { return keepsHistory(f.field) && f.path == "" })
	for _, f := range differing {
		nearest := f.field
		for nearest.path != "" && !e.known[nearest] {
			nearest = nearest.parent()
		}
		if !e.varying[f.field] && (nearest == f.field || !e.open[nearest]) {
			d := e.differenceOf(f, ended)
			d.isHistory = otherHistory && (keepsHistory(f.field) || aboutRevisions.MatchString(f.path))
			found = append(found, d)
		}
	}
	return found
}

// differenceOf names the object, unless names vary in its kind.
func (e endState) differenceOf(f fact, ended state) difference {
	selector := scenarios.Selector{Object: strings.ToLower(f.kind.Kind), Namespace: f.namespace}
	if f.kind.Group != "" {
		// The trace has the stored version.
		selector.Object += "." + f.kind.Version + "." + f.kind.Group
	}
	check := scenarios.Check{Selector: selector, Count: new(len(e.usual[f]))}
	place := f.field
	if f.path == namePath {
		place.path = ""
	}
	if f.match == anyTime {
		annotations := "self" + strings.ReplaceAll(f.parent().path, separator, ".")
		check.Where = fmt.Sprintf("has(%s) && %q in %[1]s", annotations, f.path[len(f.parent().path)+1:])
	} else if f.match != "" {
		check.Match = json.RawMessage(f.match)
	}
	if name, had := e.namedIn(f, ended); name != "" && f.match != anyTime {
		if check.Object, check.Count = selector.Object+"/"+name, new(0); had {
			check.Count = nil
		}
		if place.path == "" {
			check.Match = nil
		}
	}
	return difference{fact: f, place: place.String(), check: check, sentence: e.word(f, ended)}
}

const longestQuote = 200

// oddOneOut returns a name that only the longer of two lists has, or else its first.
func oddOneOut(one, other []string) string {
	if len(one) < len(other) {
		one, other = other, one
	}
	return one[max(slices.IndexFunc(one, func(name string) bool { return !slices.Contains(other, name) }), 0)]
}

// word tells of one object that has a fact on one side only.
func (e endState) word(f fact, ended state) string {
	usual, now := e.usual[f], ended[f]
	isMissing := len(now) < len(usual)
	kind, path, _ := strings.Cut(f.String(), " ")
	object, value := kind+"/"+oddOneOut(now, usual), text.Clip(f.match, longestQuote)
	if f.match == anyTime {
		value = path
	}
	switch exists := f.path == "" || f.path == namePath; {
	case exists && isMissing:
		return fmt.Sprintf("%s is missing at the end: the count of such objects is %d, and %d without the fault", object, len(now), len(usual))
	case exists:
		return fmt.Sprintf("%s is left at the end: the count of such objects is %d, and %d without the fault", object, len(now), len(usual))
	case isMissing:
		return fmt.Sprintf("%s ends without %s, which it has without the fault", object, value)
	}
	return fmt.Sprintf("%s ends with %s, which it lacks without the fault", object, value)
}

// namedIn returns an object with a lasting name that has the fact on one side only, and whether that is the usual one.
func (e endState) namedIn(f fact, ended state) (name string, had bool) {
	names := field{f.kind, namePath}
	for _, name := range slices.Concat(e.usual[f], ended[f]) {
		match, _ := json.Marshal(map[string]map[string]string{"metadata": {"name": name}})
		named := fact{names, f.namespace, string(match)}
		had := slices.Contains(e.usual[f], name)
		if had != slices.Contains(ended[f], name) && !e.varying[names] && len(e.usual[named])+len(ended[named]) > 0 {
			return name, had
		}
	}
	return "", false
}

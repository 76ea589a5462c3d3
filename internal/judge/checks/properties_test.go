package checks

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	// The default seed is random. A -rapid.seed on the command line is parsed later, and wins.
	must(0, flag.Set("rapid.seed", "1"))
}

func TestAWatchAgreesWithAFreshOne(t *testing.T) {
	ids := rapid.SampledFrom([]string{"Pod/a", "Pod/b", "Pod/c", "Secret/s", "Service/top"})
	texts := []string{
		"object: pods, match: {status: {ready: 1}}",
		"object: pods, ownedBy: service/top, count: 1",
		"object: pods, ownedBy: pod/a, limit: 1, match: {status: {ready: 1}}",
		"object: pods, ownedBy: secrets, labels: {app: v1}",
		"object: pods, ownedBy: $victim, count: 0",
		"object: $victim",
	}
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory()
		var watches []*Watch
		for _, text := range texts {
			watches = append(watches, h.watch(text))
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				content := fmt.Sprintf("{metadata: {labels: {app: v%d}}, status: {ready: %d}}",
					rapid.IntRange(0, 1).Draw(t, "label"), rapid.IntRange(0, 1).Draw(t, "ready"))
				h.put(ids.Draw(t, "id"), content, rapid.SliceOfN(ids, 0, 2).Draw(t, "owners")...)
			},
			"remove": func(t *rapid.T) { h.remove(ids.Draw(t, "id")) },
			"remember": func(*rapid.T) {
				watch := h.watch("object: pods, as: victim")
				watch.Close()
				watch.Remember()
			},
			"": func(t *rapid.T) {
				for i, watch := range watches {
					fresh := must(h.Watch(t.Context(), watch.check))
					fresh.Close()
					if watch.Holds() != fresh.Holds() || watch.Violated() != fresh.Violated() || !slices.EqualFunc(watch.Targets(), fresh.Targets(), sameTarget) {
						t.Fatalf("%s\nkept:  %s\nfresh: %s", texts[i], watch.Found(), fresh.Found())
					}
				}
			},
		})
	})
}

func jsonValue(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{rapid.SampledFrom([]any{nil, true, false, "", "a", "1", int64(0), int64(1), 0.5})}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(jsonValue(depth-1), 0, 3).AsAny(),
			rapid.MapOfN(rapid.SampledFrom([]string{"x", "y", "z"}), jsonValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

// part draws a value with some fields and items left out.
func part(t *rapid.T, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for _, name := range []string{"x", "y", "z"} {
			if rapid.Bool().Draw(t, name) {
				fields[name] = part(t, value[name])
			}
		}
		return fields
	case []any:
		if len(value) > 0 {
			return []any{part(t, rapid.SampledFrom(value).Draw(t, "item"))}
		}
	}
	return value
}

func TestEveryPartOfAValueMatchesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := jsonValue(3).Draw(t, "whole")
		if want := part(t, whole); !isSubset(want, whole) {
			t.Fatalf("%v does not match %v", want, whole)
		}
	})
}

func TestEveryMismatchIsExplained(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, got := jsonValue(3).Draw(t, "want"), jsonValue(3).Draw(t, "got")
		if why := differences("", want, got, showValue); isSubset(want, got) != (len(why) == 0) {
			t.Fatalf("%v against %v is explained as %q", want, got, why)
		}
	})
}

func sameTarget(a, b Target) bool { return a.Object == b.Object && a.API == b.API }

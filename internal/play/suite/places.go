package suite

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// A place is the sites that a maintainer would not tell apart: those with the same go statement and the same
// waiting frame. It is written as "controller.go:313,cache.go:120".
var placeSpelling = regexp.MustCompile(`^[^,:]+:\d+,[^,:]+:\d+$`)

// CheckPlaces refuses what cannot be a place.
func CheckPlaces(places []string) error {
	for _, place := range places {
		if !placeSpelling.MatchString(place) {
			return badinput.Errorf("%q is not a place to stall at: write where the goroutine is created and where it waits, "+
				"as lockstep shrink does, such as controller.go:313,cache.go:120", place)
		}
	}
	return nil
}

// PlaceOf spells the place of a site.
func (s *Suite) PlaceOf(site *conductor.Site) string {
	created, waiting := site.Created, s.waiting(site)[0]
	return fmt.Sprintf("%s:%d,%s:%d", path.Base(created.File), created.Line, path.Base(waiting.File), waiting.Line)
}

// waiting returns the frames of the package's own module, the innermost first. A goroutine that has none is
// known by the innermost frame of a library, or at its very start by its go statement.
func (s *Suite) waiting(site *conductor.Site) []*conductor.Frame {
	for _, wanted := range []func(*conductor.Frame) bool{
		s.owns,
		func(f *conductor.Frame) bool { return !f.Standard() },
		func(f *conductor.Frame) bool { return !strings.HasPrefix(f.File, "runtime/") },
	} {
		if frames := slices.DeleteFunc(slices.Clone(site.Stack), func(f *conductor.Frame) bool { return !wanted(f) }); len(frames) > 0 {
			return frames
		}
	}
	return []*conductor.Frame{site.Created}
}

func (s *Suite) owns(f *conductor.Frame) bool {
	return strings.HasPrefix(f.File, s.Package.Module+"/") || strings.HasPrefix(f.File, s.Package.Module+"@")
}

// OddsAt stalls only at some places, and the more often the fewer they are.
func (s *Suite) OddsAt(places []string) func(*conductor.Site) int {
	const highest = 3
	odds := max(highest, len(places)/8)
	return func(site *conductor.Site) int {
		if !slices.Contains(places, s.PlaceOf(site)) {
			return 0
		}
		return min(odds, conductor.UsualOdds(site))
	}
}

// Sentences tell stalls to a maintainer, one for each place.
func (s *Suite) Sentences(stalls []conductor.Stall) (sentences []string) {
	for rest := slices.Clone(stalls); len(rest) > 0; {
		longest, times, place := rest[0], 0, s.PlaceOf(rest[0].Site)
		rest = slices.DeleteFunc(rest, func(stall conductor.Stall) bool {
			if s.PlaceOf(stall.Site) != place {
				return false
			}
			if times++; stall.For > longest.For {
				longest = stall
			}
			return true
		})
		sentences = append(sentences, s.sentence(longest, times))
	}
	return sentences
}

func (s *Suite) sentence(stall conductor.Stall, times int) string {
	const mostCallers = 3
	site, frames := stall.Site, s.waiting(stall.Site)
	who, doing := "The main goroutine", "waiting at"
	if site.Created.File != "" {
		who = "The goroutine created at " + s.describe(site.Created)
	}
	if site.AtLock {
		doing = "about to take a lock at"
	}
	where := doing + " " + s.describe(frames[0])
	if frames[0] == site.Created {
		where = "about to start"
	}
	held := "held for"
	if times > 1 {
		held = fmt.Sprintf("held %d times, for up to", times)
	}
	sentence := fmt.Sprintf("%s, %s, was %s %d ms.", who, where, held, stall.For.Milliseconds())
	for _, caller := range frames[1:min(len(frames), 1+mostCallers)] {
		sentence += "\n  called from " + s.describe(caller)
	}
	return sentence
}

// describe gives the files of the package's own module from its root.
func (s *Suite) describe(f *conductor.Frame) string {
	file := f.File
	if s.owns(f) {
		_, file, _ = strings.Cut(strings.TrimPrefix(file, s.Package.Module), "/")
	}
	return fmt.Sprintf("%s:%d (%s)", file, f.Line, f.Function[strings.LastIndexByte(f.Function, '/')+1:])
}

package spelling_test

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/spelling"
)

func TestAWordIsRefusedOnlyOnceItHasPickedSomethingUp(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	quotes := rapid.SampledFrom([][2]string{{"“", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}, {"「", "」"}, {"“", `"`}, {"”", "”"}})
	strays := rapid.SampledFrom([]string{"\u00a0", "\u200b", "\u00ad", "\ufeff", "\t", "\n", "–", "‑", "−", "“", "’", "…", "а", "Ο", "Ｆ"})
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`[A-Za-z]([A-Za-z0-9./:_ -]{0,12}[a-z])?`).Draw(t, "word")
		if problem := spelling.Stray(word); problem != "" || spelling.InCurlyQuotes(word) {
			t.Fatalf("%q is refused: %s", word, problem)
		}
		pair := quotes.Draw(t, "quotes")
		quoted := pair[0] + word + pair[1]
		if !spelling.InCurlyQuotes(quoted) {
			t.Fatalf("%s is not found to be in curly quotes", quoted)
		}
		at := rapid.IntRange(0, len(word)).Draw(t, "at")
		for _, spoilt := range []string{quoted, "`" + word + "`", word + `"`, word + " ", word[:at] + strays.Draw(t, "stray") + word[at:]} {
			if spelling.Stray(spoilt) == "" {
				t.Fatalf("%q is accepted", spoilt)
			}
		}
	})
}

func TestWhatProgramsReallyWriteIsAccepted(t *testing.T) {
	for _, word := range []string{"", "Cluster in healthy state", "Can't connect", `waiting for "db"`, `v:"example.com/x"`, "Prêt", "Готов", "运行中"} {
		if problem := spelling.Stray(word); problem != "" {
			t.Errorf("%q is refused: %s", word, problem)
		}
	}
}

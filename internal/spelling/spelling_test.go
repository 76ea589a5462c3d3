package spelling_test

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/spelling"
)

// A -rapid.seed on the command line is parsed later, and wins.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestNearestMendsOneSlip(t *testing.T) {
	words := []string{"await", "controllers", "inject", "reproduces", "variants"}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom(words).Draw(t, "word")
		i := rapid.IntRange(0, len(word)-2).Draw(t, "position")
		letter := string(rapid.RuneFrom([]rune("aeqxZé")).Draw(t, "letter"))
		slips := []string{
			word[:i] + word[i+1:],
			word[:i] + letter + word[i:],
			word[:i] + letter + word[i+1:],
			word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:],
		}
		if j := slices.IndexFunc(slips, func(slip string) bool { return spelling.Nearest(slip, words) != word }); j >= 0 {
			t.Fatalf("%q was not mended to %q", slips[j], word)
		}
	})
	if nearest := spelling.Nearest("banana", words); nearest != "" {
		t.Errorf("offered %q for an unrelated word", nearest)
	}
}

func TestSlipSparesSiblings(t *testing.T) {
	existing := []string{"train", "web-0", "web-1", "shard-a", "job"}
	for word, meant := range map[string]string{
		"trian": "train", "Train": "train", "wbe-1": "web-1", "train": "", "web-2": "", "web-10": "", "shard-b": "", "train2": "", "jab": "", "other": "",
	} {
		if found := spelling.Slip(word, existing); found != meant {
			t.Errorf("%s is taken for %q, not %q", word, found, meant)
		}
	}
}

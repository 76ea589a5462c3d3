package text

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestLineHasOnlyGraphicCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := Line(rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Fatalf("got %q", line)
		}
	})
}

func TestAShellSplitsACommandAgain(t *testing.T) {
	words := []string{"", "a b", "it's", `"$HOME"`, "*", "~", "a;b", `back\slash`, "#", "plain=1"}
	out, err := exec.Command("sh", "-c", `printf '%s\n' `+Command(words...)).Output()
	if want := strings.Join(words, "\n") + "\n"; err != nil || string(out) != want {
		t.Errorf("got %q and error %v, want %q", out, err, want)
	}
}

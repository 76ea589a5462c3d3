package text

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{
		0.0004: "0s", 0.012: "12ms", 0.9996: "1.00s", 4.516: "4.52s", 59.996: "1m00.0s", 307.25: "5m07.3s", 3599.97: "1h00m00s", -2: "-2.00s",
	} {
		if got := Seconds(seconds); got != want {
			t.Errorf("Seconds(%v) = %q, want %q", seconds, got, want)
		}
	}
}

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

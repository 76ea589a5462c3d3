package wording

import "testing"

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{
		0.0004: "0s", 0.012: "12ms", 0.9996: "1.00s", 4.516: "4.52s", 59.996: "1m00.0s", 307.25: "5m07.3s", 3599.97: "1h00m00s", -2: "-2.00s",
	} {
		if got := Seconds(seconds); got != want {
			t.Errorf("Seconds(%v) = %q, want %q", seconds, got, want)
		}
	}
}

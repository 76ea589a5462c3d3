package pool

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestTheFirstErrorEndsTheOthersAndBeginsNoMore(t *testing.T) {
	broken := errors.New("broken")
	waiting := make(chan struct{})
	err := Each(t.Context(), 2, []string{"waits", "fails", "late"}, func(ctx context.Context, _ int, item string) error {
		switch item {
		case "waits":
			close(waiting)
			<-ctx.Done()
		case "fails":
			<-waiting
			return broken
		default:
			t.Errorf("began %s", item)
		}
		return ctx.Err()
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestOverlappingRunsSpreadOverTheCores(t *testing.T) {
	var taken []int
	for range workerCores() {
		core, release := Occupy(0)
		defer release()
		taken = append(taken, core)
	}
	if !slices.Equal(taken, workerCores()) {
		t.Errorf("took the cores %v of %v", taken, workerCores())
	}
}

package sim

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/scenarios"
)

func TestResultsComeInTheOrderOfTheirTasks(t *testing.T) {
	clusters := []*cluster{{key: "a"}, {key: "b"}, {key: "c"}}
	rapid.Check(t, func(t *rapid.T) {
		var tasks []task
		var expected, reported, returned []uint64
		for i, c := range rapid.SliceOfN(rapid.SampledFrom(clusters), 1, 30).Draw(t, "clusters") {
			tasks, expected = append(tasks, task{cluster: c, seed: uint64(i)}), append(expected, uint64(i))
		}
		options := Options{Jobs: rapid.IntRange(1, 8).Draw(t, "jobs"), OnResult: func(r Result) { reported = append(reported, r.Seed) }}
		results, err := runAll(context.Background(), tasks, options, func(t task, _ int) Result { return Result{Seed: t.seed} })
		for _, result := range results {
			returned = append(returned, result.Seed)
		}
		if err != nil || !slices.Equal(reported, expected) || !slices.Equal(returned, expected) {
			t.Fatalf("reported %v, returned %v, %v", reported, returned, err)
		}
	})
}

func TestAvailableMemoryIsTheLeastLimit(t *testing.T) {
	free := &fstest.MapFile{Data: []byte("MemTotal: 9 kB\nMemAvailable:   4 kB\n")}
	for expected, root := range map[int64]fstest.MapFS{
		math.MaxInt64: {},
		4096:          {"proc/meminfo": free, "sys/fs/cgroup/memory.max": {Data: []byte("max\n")}},
		1000:          {"proc/meminfo": free, "sys/fs/cgroup/memory.max": {Data: []byte("1000\n")}},
	} {
		if found := availableMemory(root); found != expected {
			t.Errorf("found %d, expected %d", found, expected)
		}
	}
}

func TestOnlyAbandonedWorkspacesAreRemoved(t *testing.T) {
	cache := t.TempDir()
	living, err := newWorkspace(cache)
	if err != nil {
		t.Fatal(err)
	}
	defer living.remove()
	abandoned, err := newWorkspace(cache)
	if err != nil {
		t.Fatal(err)
	}
	foreignFolder := filepath.Join(cache, "runs", "notes")
	foreignFile := filepath.Join(cache, "runs", "notes.txt")
	old := time.Now().Add(-time.Hour)
	err = errors.Join(abandoned.folder.Close(), os.Mkdir(foreignFolder, 0o700), os.WriteFile(foreignFile, nil, 0o600),
		os.Chtimes(foreignFolder, old, old), os.Chtimes(foreignFile, old, old))
	if err != nil {
		t.Fatal(err)
	}
	removeAbandoned(filepath.Dir(foreignFolder))
	if left, _ := filepath.Glob(cache + "/runs/*"); !slices.Equal(left, []string{living.folder.Name(), foreignFolder, foreignFile}) {
		t.Errorf("left %v", left)
	}
}

func TestBadOptionsAreRefusedBeforeAnyBuild(t *testing.T) {
	t.Setenv("LOCKSTEP_CACHE", t.TempDir())
	outage := load(t, outageFile)
	for message, options := range map[string]Options{
		`the clock is "virtual" or "real", not "sundial"`:               {Clock: "sundial"},
		`unknown variant "fixd"; the choices are fix-removed, released`: {Variant: "fixd"},
		`a source is given for kruise, which no scenario runs`:          {Sources: map[string]string{"kruise": "."}},
		`2 seeds from 18446744073709551615 go past the largest seed`:    {Seed: math.MaxUint64, Seeds: 2},
	} {
		if _, err := Run(t.Context(), outage, options); !errors.Is(err, ErrBadInput) || err.Error() != message {
			t.Errorf("got %v, expected %s", err, message)
		}
	}
	if _, err := Run(t.Context(), []scenarios.Scenario{outage[0], outage[0]}, Options{}); !errors.Is(err, ErrBadInput) {
		t.Errorf("one name twice: %v", err)
	}
}

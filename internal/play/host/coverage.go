package host

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// Covered processes share one folder for their counters, which they see at coverPath.
const coverFolder, coverPath = "_cover", "/.lockstep-cover"

func (s *Simulation) cover(spec *conductor.Spec) error {
	spec.Env = append([]string{"GOCOVERDIR=" + coverPath}, spec.Env...)
	spec.Mounts = append(spec.Mounts, conductor.Mount{At: coverPath, From: filepath.Join("..", coverFolder)})
	return os.MkdirAll(filepath.Join(s.dir, coverFolder), 0o700)
}

// kill lets a covered process write its counters, and nothing else.
func (s *Simulation) kill(name string) {
	if s.lives[name].covered {
		s.virtual.Exit(name)
	} else {
		s.processes.Kill(name)
	}
}

// counterFiles keeps the files of one run from replacing those of another.
var counterFiles atomic.Int64

// MoveCoverage ends the covered processes of a run that is over, and moves all that was counted into a folder.
func (s *Simulation) MoveCoverage(ctx context.Context, to string) error {
	for _, name := range slices.Sorted(maps.Keys(s.lives)) {
		if !s.lives[name].covered {
			continue
		}
		for s.virtual.Exit(name); s.virtual.Runs(name); {
			if _, err := s.virtual.Next(ctx); err != nil {
				return err
			}
		}
	}
	files, _ := os.ReadDir(filepath.Join(s.dir, coverFolder)) // it is missing if no covered process ran
	for _, file := range files {
		// The name of a counter file ends in the process's number and the time.
		parts := strings.Split(file.Name(), ".")
		if len(parts) == 4 {
			parts[2] = fmt.Sprint(counterFiles.Add(1))
		}
		if err := os.Rename(filepath.Join(s.dir, coverFolder, file.Name()), filepath.Join(to, strings.Join(parts, "."))); err != nil {
			return err
		}
	}
	return nil
}

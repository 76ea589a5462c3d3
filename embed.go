// Package lockstep holds the files that an installed Lockstep needs from its own source tree. To run
// scenarios from Go, see package sim.
package lockstep

import (
	"embed"
	"io/fs"
)

//go:embed go.mod go.sum all:internal faults reports scenarios sim
var files embed.FS

// Sources returns the module's files. The director needs the runtime hooks, so it is compiled from these on
// the user's machine.
func Sources() fs.FS { return files }

//go:embed scenarios/*/*.yaml scenarios/*/manifests scenarios/*/patches
var library embed.FS

// Library returns the scenarios that ship with Lockstep, and the files that they name, in a folder for each project.
func Library() fs.FS {
	folder, _ := fs.Sub(library, "scenarios") // the name is valid
	return folder
}

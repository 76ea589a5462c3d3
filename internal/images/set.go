package images

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Content is what a Dockerfile puts into an image.
type Content struct {
	// Entrypoint and Cmd stand in for a container's command and args.
	Entrypoint []string          `json:"entrypoint,omitempty"`
	Cmd        []string          `json:"cmd,omitempty"`
	WorkDir    string            `json:"workDir,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	// Programs has a main package, and Files a file or a folder of the source, for each path in the image.
	Programs map[string]string `json:"programs,omitempty"`
	Files    map[string]string `json:"files,omitempty"`
}

// Set is the images of one Controller.
type Set struct {
	Mapping
	// Contents are by the patterns of the Mapping.
	Contents map[string]Content
}

// Packages returns the main packages that the images hold, each once, sorted.
func (s Set) Packages() []string {
	all := s.Mapping.Packages()
	for _, content := range s.Contents {
		all = slices.AppendSeq(all, maps.Values(content.Programs))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Program returns what the processes of a main package are called: as their Controller or, if that has
// several, also after the package's folder, as in cert-manager/webhook.
func (s Set) Program(controller, pkg string) string {
	if len(s.Packages()) < 2 {
		return controller
	}
	folder := strings.Trim(notInName.ReplaceAllString(strings.ToLower(path.Base(pkg)), "-"), "-")
	// What follows a Controller's name must not look like a replica.
	if folder == "" || folder == "leader" || strings.Trim(folder, "0123456789") == "" {
		folder = strings.TrimSuffix("main-"+folder, "-")
	}
	return controller + "/" + folder
}

// Programs returns the names of all of a Controller's programs.
func (s Set) Programs(controller string) (names []string) {
	for _, pkg := range s.Packages() {
		names = append(names, s.Program(controller, pkg))
	}
	return names
}

// SourceFiles returns the files and folders of the source that the images hold, each once, sorted.
func (s Set) SourceFiles() (paths []string) {
	for _, content := range s.Contents {
		paths = slices.AppendSeq(paths, maps.Values(content.Files))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// FilesFrom returns an image's files by their paths in it, given those of the source by theirs.
func (c Content) FilesFrom(source map[string][]byte) map[string][]byte {
	files := map[string][]byte{}
	for _, at := range slices.Sorted(maps.Keys(c.Files)) {
		for name, data := range source {
			if rest, isBelow := strings.CutPrefix(name+"/", path.Clean(c.Files[at])+"/"); isBelow {
				files[path.Join(at, rest)] = data
			}
		}
	}
	return files
}

package project

import (
	"fmt"
	gobuild "go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
)

// tree is what a project's folders hold. Paths are relative, with slashes, and the shallowest come first.
type tree struct {
	// mains are spelled as for go build.
	mains                  []string
	kustomizations, charts []string
	// manifests are the YAML files that may install it. documents are all YAML and Markdown files, where samples may be.
	manifests, documents []string
	dockerfiles          []string
	// code has the Go files that are no tests.
	code []string
}

var (
	foreignFolders = []string{"vendor", "node_modules", "third_party", "bin", "lockstep-out"}
	// asideFolders hold nothing that is shipped.
	asideFolders  = []string{"testdata", "test", "tests", "e2e", "hack", "tools", "docs", "site"}
	sampleFolders = []string{"samples", "sample", "examples", "example"}
)

func isBelow(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(part string) bool { return slices.Contains(folders, part) })
}

func walk(dir string) (found tree, err error) {
	const deepest = 8
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		hidden := name != "." && strings.ContainsAny(entry.Name()[:1], "._")
		switch {
		case entry.IsDir() && (hidden || strings.Count(name, "/") >= deepest || slices.Contains(foreignFolders, entry.Name())):
			return fs.SkipDir
		case entry.IsDir() && exists(filepath.Join(dir, name, "Chart.yaml")):
			if !isBelow(name+"/", slices.Concat(asideFolders, sampleFolders)...) {
				found.charts = append(found.charts, name)
			}
			if name != "." {
				return fs.SkipDir
			}
		case !entry.IsDir() && !hidden:
			found.add(dir, name)
		}
		return nil
	})
	for _, list := range [][]string{found.mains, found.kustomizations, found.charts, found.manifests, found.documents, found.dockerfiles} {
		slices.SortStableFunc(list, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	}
	return found, err
}

func (t *tree) add(dir, name string) {
	folder, base, extension := path.Dir(name), path.Base(name), strings.ToLower(path.Ext(name))
	isYAML := extension == ".yaml" || extension == ".yml"
	if isYAML || extension == ".md" {
		t.documents = append(t.documents, name)
	}
	switch {
	case isBelow(name, slices.Concat(asideFolders, sampleFolders)...):
	case slices.Contains(konfig.RecognizedKustomizationFileNames(), base):
		t.kustomizations = append(t.kustomizations, folder)
	case isYAML:
		t.manifests = append(t.manifests, name)
	case base == "Dockerfile" || base == "Containerfile" || strings.HasPrefix(base, "Dockerfile.") || extension == ".dockerfile":
		t.dockerfiles = append(t.dockerfiles, name)
	case extension == ".go" && !strings.HasSuffix(name, "_test.go"):
		t.code = append(t.code, name)
		if pkg := packageAt(folder); !slices.Contains(t.mains, pkg) && isMainFile(filepath.Join(dir, name)) {
			t.mains = append(t.mains, pkg)
		}
	}
}

// packageAt spells a folder as go build takes it.
func packageAt(folder string) string { return strings.TrimSuffix("./"+path.Clean(folder), "/.") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isMainFile passes over generators and lists of tools, which a build tag leaves out.
func isMainFile(path string) bool {
	linux := gobuild.Default
	linux.GOOS = "linux"
	if built, _ := linux.MatchFile(filepath.Split(path)); !built {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly)
	return err == nil && file.Name.Name == "main"
}

// ModulesAround returns the roots of those that hold a folder, the nearest first, within its repository.
func ModulesAround(dir string) (roots []string) {
	for {
		if exists(filepath.Join(dir, "go.mod")) {
			roots = append(roots, dir)
		}
		if exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			return roots
		}
		dir = filepath.Dir(dir)
	}
}

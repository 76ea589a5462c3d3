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
	// manifests are the other YAML files, and samples those among the examples.
	manifests, samples []string
}

var (
	ignoredFolders = []string{"vendor", "node_modules", "testdata", "test", "tests", "e2e", "hack", "tools", "third_party", "bin", "docs", "site"}
	sampleFolders  = []string{"samples", "sample", "examples", "example"}
)

func walk(dir string) (found tree, err error) {
	const deepest = 5
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		folder, parts := path.Dir(name), strings.Split(name, "/")
		hidden := name != "." && strings.ContainsAny(entry.Name()[:1], "._")
		isYAML := !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
		switch {
		case entry.IsDir() && (hidden || len(parts) > deepest || slices.Contains(ignoredFolders, entry.Name())):
			return fs.SkipDir
		case entry.IsDir() && exists(filepath.Join(dir, name, "Chart.yaml")):
			if found.charts = append(found.charts, name); name != "." {
				return fs.SkipDir
			}
		case entry.IsDir(), hidden:
		case slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(sampleFolders, part) }):
			if isYAML {
				found.samples = append(found.samples, name)
			}
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()):
			found.kustomizations = append(found.kustomizations, folder)
		case isYAML:
			found.manifests = append(found.manifests, name)
		case isMainFile(filepath.Join(dir, name)):
			if pkg := strings.TrimSuffix("./"+folder, "/."); !slices.Contains(found.mains, pkg) {
				found.mains = append(found.mains, pkg)
			}
		}
		return nil
	})
	for _, list := range [][]string{found.mains, found.kustomizations, found.charts, found.manifests, found.samples} {
		slices.SortStableFunc(list, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	}
	return found, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isMainFile passes over generators and lists of tools, which a build tag leaves out.
func isMainFile(path string) bool {
	if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
		return false
	}
	linux := gobuild.Default
	linux.GOOS = "linux"
	if built, _ := linux.MatchFile(filepath.Split(path)); !built {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly)
	return err == nil && file.Name.Name == "main"
}

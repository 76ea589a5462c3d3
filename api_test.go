package lockstep

import (
	"bytes"
	"compress/gzip"
	"flag"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const modulePath = "github.com/lockstep/lockstep"

var release = flag.String("release", "", "store the Go API in testdata/api as that of the release with this `name`")

func TestTheGoAPIKeepsEveryRelease(t *testing.T) {
	g := NewWithT(t)
	current, all := loadAPI(g)
	if *release != "" {
		storeAPI(g, filepath.Join("testdata", "api", *release+".gz"), current)
	}
	files, err := filepath.Glob("testdata/api/*.gz")
	g.Expect(files, err).NotTo(BeEmpty())
	for _, file := range files {
		g.Expect(incompatibilities(storedAPI(g, file), current, all)).To(BeEmpty(), file)
	}
}

// moved has the packages whose names are now aliases, and where to.
var moved = map[string]string{
	"reconcilers/build":             "internal/build",
	"reconcilers/build/hooks":       "internal/machine/hooks",
	"reconcilers/build/hooks/guest": "internal/machine/hooks/guest",
	"scenarios/expr":                "internal/expr",
	"scenarios/yamlfile":            "internal/yamlfile",
	"sim/chaos/checkers":            "internal/judge/checkers",
}

var (
	changedType = regexp.MustCompile(`: changed from (.*) to (.*)$`)
	subject     = regexp.MustCompile(`\w+`)
)

// incompatibilities follows aliases into other packages, which apidiff does not: it takes each for a new type.
func incompatibilities(old, current *apidiff.Module, all map[string]*types.Package) (found []string) {
	var qualifiers []string
	for from, to := range moved {
		qualifiers = append(qualifiers, modulePath+"/"+from+".", "", modulePath+"/"+to+".", "")
	}
	unqualified := strings.NewReplacer(qualifiers...).Replace
	for _, change := range apidiff.ModuleChanges(old, current).Changes {
		sides := changedType.FindStringSubmatch(unqualified(change.Message))
		if onlyMoved := sides != nil && sides[1] == sides[2]; !change.Compatible && !onlyMoved {
			found = append(found, change.Message)
		}
	}
	for _, before := range old.Packages {
		target := all[modulePath+"/"+moved[strings.TrimPrefix(before.Path(), modulePath+"/")]]
		if target == nil {
			continue
		}
		// The types and constants are the target's own, so its fields, methods and values count.
		for _, change := range apidiff.Changes(before, target).Changes {
			if _, isFunc := before.Scope().Lookup(subject.FindString(change.Message)).(*types.Func); !change.Compatible && !isFunc {
				found = append(found, target.Path()+": "+change.Message)
			}
		}
	}
	return found
}

func loadAPI(g Gomega) (public *apidiff.Module, all map[string]*types.Package) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./...")
	g.Expect(err).NotTo(HaveOccurred())
	public, all = &apidiff.Module{Path: modulePath}, map[string]*types.Package{}
	for _, p := range loaded {
		g.Expect(p.Errors).To(BeEmpty())
		if all[p.PkgPath] = p.Types; p.Name != "main" && !strings.Contains(p.PkgPath, "/internal/") {
			public.Packages = append(public.Packages, p.Types)
		}
	}
	return public, all
}

func storeAPI(g Gomega, file string, module *apidiff.Module) {
	var content bytes.Buffer
	zipped := gzip.NewWriter(&content)
	// An empty file set keeps the machine's paths out.
	g.Expect(gcexportdata.WriteBundle(zipped, token.NewFileSet(), module.Packages)).To(Succeed())
	g.Expect(zipped.Close()).To(Succeed())
	g.Expect(os.WriteFile(file, content.Bytes(), 0o644)).To(Succeed())
}

func storedAPI(g Gomega, file string) *apidiff.Module {
	content, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	g.Expect(err).NotTo(HaveOccurred())
	stored, err := gcexportdata.ReadBundle(unzipped, token.NewFileSet(), map[string]*types.Package{})
	g.Expect(stored, err).NotTo(BeEmpty())
	return &apidiff.Module{Path: modulePath, Packages: stored}
}

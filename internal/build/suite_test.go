package build

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

func TestBuild(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "build")
}

// tree is the content of files, by path.
type tree map[string]string

func (t tree) writeTo(dir string) string {
	GinkgoHelper()
	for name, content := range t {
		file := filepath.Join(dir, name)
		Expect(os.MkdirAll(filepath.Dir(file), 0o755)).To(Succeed())
		Expect(os.WriteFile(file, []byte(content), 0o644)).To(Succeed())
	}
	return dir
}

func (t tree) write() string { return t.writeTo(GinkgoT().TempDir()) }

func readTree(dir string) tree {
	GinkgoHelper()
	found := tree{}
	Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(content)
		return err
	})).To(Succeed())
	return found
}

func patchFile(text string) string {
	return filepath.Join(tree{"change.patch": text}.write(), "change.patch")
}

// fixture is a Builder with an empty cache, whose only source of modules is a folder.
type fixture struct {
	*Builder
	log   *gbytes.Buffer
	proxy string
}

func newFixture(ctx context.Context) fixture {
	GinkgoHelper()
	f := fixture{log: gbytes.NewBuffer(), proxy: GinkgoT().TempDir()}
	var err error
	f.Builder, err = New(ctx, Options{CacheDir: GinkgoT().TempDir(), Progress: f.log})
	Expect(err).NotTo(HaveOccurred())
	for name, value := range map[string]string{
		"GOPROXY": "file://" + f.proxy, "GOSUMDB": "off", "GONOPROXY": "none", "GOWORK": "",
		"GOMODCACHE": GinkgoT().TempDir(), "GOFLAGS": "-modcacherw",
	} {
		GinkgoT().Setenv(name, value)
	}
	return f
}

func (f fixture) publish(path, version string, files tree) {
	GinkgoHelper()
	var archive bytes.Buffer
	Expect(zip.CreateFromDir(&archive, module.Version{Path: path, Version: version}, files.write())).To(Succeed())
	tree{
		version + ".zip":  archive.String(),
		version + ".mod":  files["go.mod"],
		version + ".info": `{"Version":"` + version + `"}`,
	}.writeTo(filepath.Join(f.proxy, path, "@v"))
}

func (f fixture) mustBuild(ctx context.Context, controller reconcilers.Controller, patchFile string) Program {
	GinkgoHelper()
	program, err := f.Build(ctx, controller, patchFile)
	Expect(err).NotTo(HaveOccurred())
	return program
}

func widget(source reconcilers.Source) reconcilers.Controller {
	return reconcilers.Controller{APIVersion: reconcilers.APIVersion, Kind: reconcilers.Kind, Name: "widget", Source: source}
}

func outputOf(program Program) string {
	GinkgoHelper()
	output, err := exec.Command(program.Path).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return strings.TrimSpace(string(output))
}

func goMod(path string, directives ...string) string {
	return "module " + path + "\ngo 1.26\n" + strings.Join(directives, "\n") + "\n"
}

// wordPackage and mainPackage make programs that import no standard package, and so build quickly.
func wordPackage(word string) string { return "package word\n\nvar Word = \"" + word + "\"\n" }

func mainPackage(wordImport string) string {
	return "package main\n\nimport word \"" + wordImport + "\"\n\nfunc main() { println(word.Word) }\n"
}

func wordPatch(file, from, to string) string {
	return "--- a/" + file + "\n+++ b/" + file + "\n@@ -2,2 +2,2 @@\n \n-var Word = \"" + from + "\"\n+var Word = \"" + to + "\"\n"
}

func widgetModule(word string) tree {
	return tree{
		"go.mod":       goMod("example.test/widget"),
		"cmd/main.go":  mainPackage("example.test/widget/word"),
		"word/word.go": wordPackage(word),
		"config/a.yml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n",
	}
}

package reconcilers_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

func TestReconcilers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "reconcilers")
}

const (
	header = "apiVersion: lockstep/v1\nkind: Controller\nname: widget\n"
	valid  = header + "source: {dir: .}\n"
)

func load(text string) (controller reconcilers.Controller, dir string, err error) {
	dir = GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, "widget.yaml"), []byte(text), 0o644)).To(Succeed())
	controller, err = reconcilers.Resolve("widget.yaml", dir)
	return controller, dir, err
}

func mustLoad(text string) reconcilers.Controller {
	GinkgoHelper()
	controller, _, err := load(text)
	Expect(err).NotTo(HaveOccurred())
	return controller
}

var _ = Describe("a Controller file", func() {
	It("has its folder relative to itself, and its manifests relative to that", func() {
		controller, dir, err := load(header + "source: {dir: src}\ncrds: [config/crd]\n")
		Expect(err).NotTo(HaveOccurred())
		Expect(controller.Source.Dir).To(Equal(filepath.Join(dir, "src")))
		Expect(controller.CRDs).To(Equal([]string{"config/crd"}))
	})

	It("has an executable's manifests relative to itself", func() {
		controller, dir, err := load(header + "source: {executable: bin/widget}\ncrds: [crd]\n")
		Expect(err).NotTo(HaveOccurred())
		Expect(controller.Source.Executable).To(Equal(filepath.Join(dir, "bin/widget")))
		Expect(controller.CRDs).To(Equal([]string{filepath.Join(dir, "crd")}))
	})

	It("may be saved on Windows, and leave scalars unquoted", func() {
		text := "\uFEFF" + strings.ReplaceAll(valid+"env: {DEBUG: no, LEVEL: 1.30}\n", "\n", "\r\n")
		Expect(mustLoad(text).Env).To(Equal(map[string]string{"DEBUG": "no", "LEVEL": "1.30"}))
	})

	DescribeTable("has its mistakes named by line", func(text, message string) {
		_, _, err := load(text)
		Expect(err).To(MatchError(MatchRegexp(`widget\.yaml:` + message)))
	},
		Entry("nothing", "# to do\n", " the file is empty"),
		Entry("another kind", "apiVersion: v1\nkind: Pod\nspec: {}\n", `2: kind is "Pod"`),
		Entry("two documents", valid+"---\n"+valid, "6: .*one document"),
		Entry("a slip in a key", valid+"kustomise: config\n", `5: .*did you mean "kustomize"`),
		Entry("no source", header, `\d: source: needs exactly one`),
		Entry("two sources", header+"source: {dir: ., executable: x}\n", "4: source: needs exactly one"),
		Entry("a moving version", header+"source: {module: example.com/a, version: latest}\n", "4: .*not an exact module version"),
		Entry("a version without v", header+"source: {module: example.com/a, version: 1.2.3}\n", `4: .*did you mean "v1.2.3"`),
		Entry("a flag as the package", header+"source: {dir: ., package: -n}\n", "4: .*not one package"),
		Entry("a slip in a variable", valid+"args:\n- --a\n- --b=${CERTDIR}\n", `7: args\[1\]: .*did you mean "CERT_DIR"`),
		Entry("an open variable", valid+"config:\n  a: ${HOST\n", "6: config.a: .*closing brace"),
		Entry("a folder that climbs", valid+"certDirs: [/etc/../x]\n", "5: certDirs"),
		Entry("an optional group with a version", valid+"optionalGroups: [monitoring.coreos.com/v1]\n", "5: .*without a version"),
		Entry("an account without its namespace", valid+"serviceAccount: manager\n", "5: .*namespace/name"),
		Entry("an argument in curly quotes", valid+"args: [“--fast”]\n", "5: .*curly quotes"),
		Entry("a lease without its namespace", valid+"lease: widget\n", "5: .*namespace/name"),
	)
})

var _ = Describe("the catalogue", func() {
	It("holds valid Controllers under their own names", func() {
		Expect(reconcilers.Names()).To(ContainElements(reconcilers.Etcd, reconcilers.APIServer, reconcilers.ControllerManager, reconcilers.Scheduler))
		for _, name := range reconcilers.Names() {
			Expect(reconcilers.Lookup(name)).To(HaveField("Name", name))
		}
	})

	It("suggests the name that was meant", func() {
		Expect(reconcilers.Lookup("kueu")).Error().To(MatchError(ContainSubstring(`did you mean "kueue"`)))
	})
})

var _ = Describe("adjusting", func() {
	const text = header + "source: {module: example.com/a, version: v1.2.3, ldflags: ['-X a.V=${VERSION_MAJOR}.${VERSION_MINOR}']}\n" +
		"args: [--a]\nconfig: {map: {kept: a, changed: a}, list: [a, b]}\n"

	It("merges maps, replaces lists, appends args and changes only the copy", func() {
		original := mustLoad(text)
		adjusted, err := original.Adjust("v1.4.0", map[string]any{"map": map[string]any{"changed": "b"}, "list": []any{"c"}}, []string{"--b"})
		Expect(err).NotTo(HaveOccurred())
		Expect(adjusted.Config).To(Equal(map[string]any{"map": map[string]any{"kept": "a", "changed": "b"}, "list": []any{"c"}}))
		Expect(adjusted.Args).To(Equal([]string{"--a", "--b"}))
		Expect(adjusted.Source.LinkerFlags()).To(Equal("-X a.V=1.4"))
		Expect(original).To(Equal(mustLoad(text)))
	})

	It("takes a git ref for a folder, and refuses an unknown variable", func() {
		Expect(mustLoad(valid).Adjust("main", nil, nil)).To(HaveField("Source.Version", "main"))
		Expect(mustLoad(valid).Adjust("", nil, []string{"${HOME}"})).Error().To(MatchError(ContainSubstring(`"HOME"`)))
	})
})

var _ = Describe("expanding", func() {
	It("makes a number of a port that stands alone in config", func() {
		controller := mustLoad(valid + "args: ['${A_PORT}']\nconfig: {port: '${B_PORT}', address: ':${B_PORT}'}\n")
		Expect(controller.Ports()).To(Equal([]string{"A_PORT", "B_PORT"}))
		expanded, err := controller.Expand(func(string) (string, bool) { return "80", true })
		Expect(err).NotTo(HaveOccurred())
		Expect(expanded.Args).To(Equal([]string{"80"}))
		Expect(expanded.Config).To(Equal(map[string]any{"port": int64(80), "address": ":80"}))
	})

	It("names a variable that has no value", func() {
		_, err := mustLoad(valid + "args: ['${CONFIG}']\n").Expand(func(string) (string, bool) { return "", false })
		Expect(err).To(MatchError("widget: args[0]: ${CONFIG} has no value here"))
	})
})

// A fixed seed keeps the suite repeatable; -rapid.seed overrides it.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestEscapedTextAndValuesStayAsTheyAre(t *testing.T) {
	awkward := rapid.StringMatching(`(\$|\{|\}|\$\{|HOST|a){0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		text, value := awkward.Draw(t, "text"), awkward.Draw(t, "value")
		controller := reconcilers.Controller{Args: []string{"${HOST}" + strings.ReplaceAll(text, "${", "$${")}}
		expanded, err := controller.Expand(func(string) (string, bool) { return value, true })
		NewWithT(t).Expect(expanded.Args, err).To(Equal([]string{value + text}))
	})
}

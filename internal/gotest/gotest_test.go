package gotest

import (
	"flag"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	ginkgotypes "github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/badinput"
)

func own(name string) int { return map[string]int{"stalls": 1, "seeds": 2, "tags": 2}[name] }

func words(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Fields(s)
}

func TestSplit(t *testing.T) {
	for _, c := range []struct{ typed, own, packages, flags, args string }{
		{"-run X ./a", "", "./a", "-run=X", ""},
		{"./a --run=X -test.skip Y --test.short ./b", "", "./a ./b", "-run=X -skip=Y -short", ""},
		{"--seeds 3 -v ./a --stalls -count 2 --seeds=4", "--seeds 3 --stalls --seeds=4", "./a", "-v -count=2", ""},
		{"-run --stalls -v=false", "", "", "-run=--stalls -v=false", ""},
		{"--tags a -tags b", "--tags a", "", "-tags=b", ""},
		{"-ginkgo.v ./a -ginkgo.focus ./x --ginkgo.skip=y ./b", "", "./a ./b", "", "-ginkgo.v -ginkgo.focus ./x --ginkgo.skip=y"},
		{"-ginkgo.focus -x ./a", "", "./a", "", "-ginkgo.focus -x"},
		{"./a -kubeconfig ./k -update -short -seeds 3", "", "./a", "-short", "-kubeconfig ./k -update -seeds 3"},
		{"-level 3 ./a -test.tags=x", "", "./a", "", "-level 3 -test.tags=x"},
		{"./a -v -args -v --stalls x", "", "./a", "-v", "-v --stalls x"},
		{"./a -update -- -test.run=X -- y", "", "./a", "", "-update -test.run=X -- y"},
		{"-h", "--help", "", "", ""},
	} {
		NewWithT(t).Expect(Split(words(c.typed), own)).To(Equal(CommandLine{words(c.own), words(c.packages), words(c.flags), words(c.args)}), c.typed)
	}
	NewWithT(t).Expect(Split(words("-update=1 --seeds"), own)).Error().To(MatchError("--seeds needs a value"))
	NewWithT(t).Expect(Split(words("-update ./a ./b"), own)).Error().To(MatchError(ContainSubstring("./a may be a package or the value of -update")))
}

func TestResolve(t *testing.T) {
	g := NewWithT(t)
	g.Expect(resolve(Request{
		Dir:   "/m",
		Flags: words("-race=false -count=2 -ldflags=-s -C=sub -outputdir=out -vet=off"),
		Args:  words("-test.v -test.run=X -test.coverprofile c.out -v 4 --ginkgo.junit-report j.xml"),
	}, environment{`-tags=a,b  -race -count=1 -mod=mod -buildvcs=auto '-ldflags=-X a=b' -u -json`, "1"})).To(Equal(Flags{
		Dir: "/m/sub", Tags: words("a b"), Cgo: true, Load: words("-mod=mod"), Build: []string{"-ldflags=-X a=b", "-ldflags=-s", "-vet=off", "-cover"},
		Foreign: words("-u"), Binary: words("-test.count=2"), Args: words("-test.run=X -v 4"), Reports: map[string]string{"ginkgo.junit-report": "j.xml"},
		Verbose: true, JSON: true, Cover: true, CoverProfile: "/m/sub/out/c.out", outputDir: "out",
		Replay: append([]string{"-mod=mod", "-ldflags=-X a=b"}, words("-json -race=false -count=2 -ldflags=-s -C=sub -outputdir=out -vet=off")...),
	}))
	tagged := environment{GOFLAGS: "-tags=a"}
	g.Expect(resolve(Request{Tags: words("b")}, tagged)).To(HaveField("Tags", words("b")))
	g.Expect(resolve(Request{Flags: []string{"-tags=b c"}, Tags: words("d")}, tagged)).To(HaveField("Tags", words("b c d")))
	g.Expect(resolve(Request{Flags: words("-tags=")}, tagged)).To(HaveField("Tags", BeEmpty()))

	for _, c := range []struct{ goflags, flags, args, message string }{
		{"-race", "", "", "-race in GOFLAGS cannot work under Lockstep: the race detector"},
		{"", "", "-test.cpuprofile x", "-cpuprofile=x for the test binary cannot work"},
		{"", "", "-ginkgo.json-report", "-ginkgo.json-report for the test binary: it needs a value"},
		{"", "-cpu=1,4", "", "-cpu=1,4 cannot work"},
		{"", "-run", "", "-run: it needs a value"},
		{"", "-count=two", "", "-count=two: it takes a whole number"},
		{"-timeout=10", "", "", "-timeout=10 in GOFLAGS: it takes a duration"},
		{"", "-short=yes", "", "-short=yes: it takes true or false"},
		{"", "-update", "", "-update is not a flag of go test"},
		{"'-v", "", "", "GOFLAGS: a quote is not closed"},
	} {
		g.Expect(resolve(Request{Flags: words(c.flags), Args: words(c.args)}, environment{GOFLAGS: c.goflags})).Error().
			To(And(MatchError(HavePrefix(c.message)), MatchError(badinput.Err)))
	}
}

func TestEachFlagOfTheInstalledGoIsKnown(t *testing.T) {
	g := NewWithT(t)
	for _, topic := range []string{"test", "testflag", "build"} {
		help, err := exec.Command("go", "help", topic).Output()
		g.Expect(err).NotTo(HaveOccurred())
		documented := regexp.MustCompile(`(?m)^\t-(\w+)( .*)?$`).FindAllStringSubmatch(string(help), -1)
		g.Expect(documented).NotTo(BeEmpty())
		for _, match := range documented {
			if name := match[1]; name != "args" {
				g.Expect(definitions).To(HaveKey(name))
				takesValue := definitions[name].kind != toggle
				g.Expect(takesValue).To(Equal(match[2] != ""), name)
			}
		}
	}
}

func TestEachToggleOfGinkgoIsKnown(t *testing.T) {
	g := NewWithT(t)
	defer func(original *flag.FlagSet) { flag.CommandLine = original }(flag.CommandLine)
	flag.CommandLine = flag.NewFlagSet("suite", flag.ContinueOnError)
	g.Expect(ginkgotypes.BuildTestSuiteFlagSet(&ginkgotypes.SuiteConfig{}, &ginkgotypes.ReporterConfig{})).Error().NotTo(HaveOccurred())
	var toggles []string
	flag.VisitAll(func(f *flag.Flag) {
		if _, isToggle := f.Value.(interface{ IsBoolFlag() bool }); isToggle {
			toggles = append(toggles, strings.TrimPrefix(f.Name, "ginkgo."))
		}
	})
	g.Expect(ginkgoToggles).To(ConsistOf(toggles))
}

func TestAnySpellingAndOrderMeansTheSameAndReplays(t *testing.T) {
	asked := []word{
		{"run", "A|B c", true}, {"skip", "-v", true}, {"count", "3", true}, {"timeout", "1m", true}, {"coverprofile", "./c", true},
		{"short", "", false}, {"v", "", false}, {"json", "", false}, {"vet", "off", true}, {"mod", "mod", true},
	}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		groups := [][]string{{"./a"}, {"--stalls"}, {"--seeds", "2"}, {"-ginkgo.v"}}
		var plain []string
		for _, w := range rapid.SliceOfDistinct(rapid.SampledFrom(asked), word.String).Draw(t, "flags") {
			plain = append(plain, w.String())
			prefixes := []string{"-", "--"}
			if definitions[w.name].prefixed {
				prefixes = append(prefixes, "-test.", "--test.")
			}
			group := []string{rapid.SampledFrom(prefixes).Draw(t, "prefix") + w.String()[1:]}
			if rapid.Bool().Draw(t, "apart") {
				group = strings.SplitN(group[0], "=", 2)
			}
			groups = append(groups, group)
		}
		line, err := Split(slices.Concat(rapid.Permutation(groups).Draw(t, "order")...), own)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(line.Flags).To(ConsistOf(plain))
		g.Expect(line.Own).To(ConsistOf("--stalls", "--seeds", "2"))
		g.Expect(slices.Concat(line.Packages, line.Args)).To(Equal(words("./a -ginkgo.v")))

		inEnvironment := rapid.IntRange(0, len(line.Flags)).Draw(t, "in GOFLAGS")
		var env environment
		for _, flag := range line.Flags[:inEnvironment] {
			env.GOFLAGS += "'" + flag + "' "
		}
		first, err := resolve(Request{Flags: line.Flags[inEnvironment:]}, env)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(resolve(Request{Flags: first.Replay}, environment{})).To(Equal(first))
	})
}

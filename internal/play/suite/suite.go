// Package suite has a Go test binary drive a run: it says how the binary is started, adds its specs to the trace, and
// finds out which stalls make one of them fail.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/redact"
)

// Suite is a built test package, and how to run it.
type Suite struct {
	Package build.TestPackage
	Program build.TestProgram
	// Assets are the programs that it may start, by name.
	Assets map[string]string
	// Flags and Env are the user's.
	Flags gotest.Flags
	Env   []string

	// seedsEarly is set once Ginkgo's has turned out not to be the first test.
	seedsEarly atomic.Bool
}

// WithArg returns the suite with one more flag for the test binary.
func (s *Suite) WithArg(arg string) *Suite {
	flags := s.Flags
	flags.Args = append(slices.Clone(flags.Args), arg)
	return &Suite{Package: s.Package, Program: s.Program, Assets: s.Assets, Flags: flags, Env: s.Env}
}

// Costs are for a simulation without a cluster. They are near real ones: with less, a controller would always be ahead
// of its test, and one that writes in a loop would hardly let time pass.
var Costs = conductor.Costs{Pick: 25 * time.Microsecond, Step: time.Microsecond, Rest: 500 * time.Microsecond}

// ErrSetUpAgain ends a simulation whose test binary has run past the place where it should have got its seed.
// The next [Suite.Tests] stop earlier.
var ErrSetUpAgain = errors.New("the test binary must be set up again")

// Tests run without a seed for as long as they can: through BeforeSuite if Ginkgo's is the first test and gets that
// far, and otherwise up to the first test.
func (s *Suite) Tests(stalls conductor.Stalls) host.Tests {
	tests := host.Tests{Spec: s.spec, SetUpEnds: firstTest, Stalls: stalls}
	late := s.usesGinkgo() && !s.seedsEarly.Load()
	if late {
		tests.SetUpEnds, tests.CheckSetUp = ordersSpecs, s.checkSetUp
	}
	tests.Key = fmt.Sprintf("%q %q %q %t", s.Package.Dir, s.Program.Fingerprint, s.args(""), late)
	return tests
}

// ordersSpecs is where Ginkgo shuffles them. It seeds that from the clock, so the order follows the run's seed.
func ordersSpecs(site *conductor.Site) bool {
	return slices.ContainsFunc(site.Stack, func(f *conductor.Frame) bool { return f.Function == "github.com/onsi/ginkgo/v2/internal.OrderSpecs" })
}

// shufflesTests is where -test.shuffle seeds the order of tests, also from the clock.
func shufflesTests(site *conductor.Site) bool {
	i := slices.IndexFunc(site.Stack, func(f *conductor.Frame) bool { return f.Function == "testing.(*M).Run" })
	return i > 0 && site.Stack[i-1].Function == "math/rand.NewSource"
}

// firstTest is where a test, a fuzz target or an example begins, or is chosen.
func firstTest(site *conductor.Site) bool {
	return shufflesTests(site) || slices.Contains([]string{"testing.(*T).Run", "testing.runFuzzTests"}, site.Created.Function) ||
		slices.ContainsFunc(site.Stack, func(f *conductor.Frame) bool { return f.Function == "testing.runExamples" })
}

// checkSetUp allows one note, which is the start of the first test.
func (s *Suite) checkSetUp(soFar host.TestRun) error {
	if len(soFar.Notes) > 1 || len(soFar.Notes) == 1 && soFar.Status != "" {
		s.seedsEarly.Store(true)
		return ErrSetUpAgain
	}
	return nil
}

// UsesEnvtest says whether a test binary needs Assets.
func UsesEnvtest(program build.TestProgram) bool {
	return slices.Contains(program.Imports, "sigs.k8s.io/controller-runtime/pkg/envtest")
}

func (s *Suite) usesGinkgo() bool {
	return slices.Contains(s.Program.Imports, "github.com/onsi/ginkgo/v2")
}

const (
	// ownDir is where the suite sees the folder of its process, of which each run has a copy.
	ownDir       = "/lockstep"
	assetsDir    = ownDir + "/assets"
	ginkgoReport = gotest.GinkgoJSONReport
	coverProfile = "cover.out"
)

// spec prepares the folder of the test binary.
func (s *Suite) spec(own, log string, up link.Up) (conductor.Spec, error) {
	hosts := fmt.Sprintf("127.0.0.1 localhost\n%s %s\n", link.TestAddress, host.TestProcess)
	files := map[string][]byte{}
	spec := conductor.Spec{Name: host.TestProcess, Address: link.TestAddress, FullPath: s.fullPath, Copies: host.CopiesFolder}
	if UsesEnvtest(s.Program) {
		hosts += fmt.Sprintf("%s %s\n", link.DirectorAddress, link.EnvtestIndexHost)
		// envtest downloads all three of its programs if it misses one.
		files["assets/kubectl"] = nil
		spec.Alias = downloadedAssets
	}
	if up.Kubeconfig != nil {
		files["kubeconfig"] = up.Kubeconfig
		files["resolv.conf"] = network.ResolvConf("default")
	}
	files["hosts"] = []byte(hosts)
	self := path.Join(ownDir, path.Base(s.Package.ImportPath)+".test")
	spec.Mounts = s.mounts(self)
	spec.Spec = child.Spec{Path: s.Program.Path, Args: s.args(self), Env: s.env(up), Dir: own, Log: log}

	var err error
	spec.WorkDir, err = filepath.EvalSymlinks(s.Package.Dir)
	return spec, errors.Join(err, link.WriteFiles(own, files), os.Mkdir(filepath.Join(own, "tmp"), 0o700))
}

// mounts give the suite the machine's files, as under go test, but none that describe the machine.
func (s *Suite) mounts(self string) []conductor.Mount {
	mounts := []conductor.Mount{
		{At: "/", From: "/"}, {At: ownDir, From: "."}, {At: self, From: s.Program.Path},
		{At: "/etc/hosts", From: "hosts"}, {At: "/etc/resolv.conf", From: "resolv.conf"},
	}
	for _, hidden := range []string{"/proc", "/sys", "/dev", "/etc/nsswitch.conf", "/etc/localtime", "/var/run/secrets", "/run/secrets"} {
		mounts = append(mounts, conductor.Mount{At: hidden, From: "missing"})
	}
	for name, program := range s.Assets {
		mounts = append(mounts, conductor.Mount{At: path.Join(assetsDir, name), From: program})
	}
	return mounts
}

// downloadFolder is where envtest keeps the programs of one version, or one of those.
var downloadFolder = regexp.MustCompile(`/\d+\.\d+\.\d+[\w.-]*-linux-` + runtime.GOARCH + `(/etcd|/kube-apiserver|/kubectl)?$`)

// downloadedAssets has a suite with DownloadBinaryAssets find that it has downloaded them already.
func downloadedAssets(file string) string {
	if !strings.Contains(file, "-linux-") {
		return file
	}
	if found := downloadFolder.FindStringSubmatch(file); found != nil {
		return assetsDir + found[1]
	}
	return file
}

// args puts the user's last, where they win.
func (s *Suite) args(self string) []string {
	// The timeout is in simulated time, and leaves Ginkgo's own hour the first word.
	args := []string{self, "-test.v=test2json", "-test.paniconexit0", "-test.timeout=90m"}
	if s.usesGinkgo() {
		args = append(args, "-ginkgo.no-color", "-ginkgo.json-report="+path.Join(ownDir, ginkgoReport))
	}
	// Each run writes its own, named after their flags, and Output collects them.
	for _, flag := range slices.Sorted(maps.Keys(s.Flags.Reports)) {
		args = append(args, "-"+flag+"="+path.Join(ownDir, flag))
	}
	if s.Flags.Cover {
		args = append(args, "-test.coverprofile="+path.Join(ownDir, coverProfile))
	}
	return slices.Concat(args, s.Flags.Binary, s.Flags.Args)
}

// Output returns what the flags ask for of a test binary that has ended. One that crashed has not written it all.
func (s *Suite) Output(simulation *host.Simulation) gotest.Output {
	output := gotest.Output{Dir: s.Package.Dir, Reports: map[string][]byte{}}
	if s.Flags.Verbose || s.Flags.JSON {
		log, _ := os.ReadFile(filepath.Join(simulation.LogDir(), logs.File(host.TestProcess)))
		output.Log = redact.Text(string(log))
	}
	if s.Flags.Cover {
		output.Profile, _ = os.ReadFile(filepath.Join(simulation.TestDir(), coverProfile))
	}
	for flag := range s.Flags.Reports {
		if report, err := os.ReadFile(filepath.Join(simulation.TestDir(), flag)); err == nil {
			output.Reports[flag] = report
		}
	}
	return output
}

func (s *Suite) env(up link.Up) []string {
	own := append([]string{
		"PWD=" + s.Package.Dir, "TMPDIR=" + ownDir + "/tmp", "XDG_CACHE_HOME=" + ownDir + "/cache", "KUBEBUILDER_ASSETS=" + assetsDir,
		host.StackEnv(cmp.Or(s.Package.Module, s.Package.ImportPath)),
	}, up.Env...)
	if up.Kubeconfig != nil {
		own = append(own, "KUBECONFIG="+ownDir+"/kubeconfig", "KUBECACHEDIR="+ownDir+"/cache/kube", "KUBERC=off",
			"PATH="+assetsDir+":"+os.Getenv("PATH"))
	}
	replaced := []string{"GOTMPDIR", "TEST_ASSET_ETCD", "TEST_ASSET_KUBE_APISERVER"}
	for _, variable := range own {
		replaced = append(replaced, nameOf(variable))
	}
	env := slices.DeleteFunc(slices.Clone(s.Env), func(variable string) bool { return slices.Contains(replaced, nameOf(variable)) })
	// Collecting less often saves time and changes no run.
	if !slices.ContainsFunc(env, func(variable string) bool { return nameOf(variable) == "GOGC" }) {
		own = append(own, "GOGC=300")
	}
	return append(env, own...)
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

func (s *Suite) fullPath(trimmed string) string {
	if dir, known := s.Program.SourceDirs[path.Dir(trimmed)]; known {
		return filepath.Join(dir, path.Base(trimmed))
	}
	return trimmed
}

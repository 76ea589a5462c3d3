package results

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports"
)

type fixture struct {
	*WithT
	*Folder
}

func claimed(t *testing.T) fixture {
	g := NewWithT(t)
	folder, err := Claim(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(folder.Release)
	return fixture{g, folder}
}

func (f fixture) write(name, content string) string {
	path := filepath.Join(f.dir, name)
	f.Expect(atomicfile.Write(path, []byte(content))).To(Succeed())
	return path
}

// run saves one as a command would whose --out is below this folder.
func (f fixture) run(out, scenario, variant string) reports.Run {
	run := reports.Run{Scenario: scenario, Variant: variant, Clock: reports.VirtualClock, Seed: 1}
	header := fmt.Sprintf(`{"header":{"version":1,"scenario":%q,"variant":%q,"clock":"virtual","seed":1}}`, scenario, variant)
	f.write(filepath.Join(out, run.Folder(), reports.TraceFile), header+"\n"+`{"outcome":{"verdict":"passed"}}`)
	f.write(filepath.Join(out, run.Folder(), "logs/etcd-0.log"), "ready")
	return run
}

func (f fixture) files() (names []string) {
	f.Expect(fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})).To(Succeed())
	return names
}

func TestClearRemovesWhatCommandsWroteHereAndNothingElse(t *testing.T) {
	f := claimed(t)
	f.run("replay", "outage", "")
	f.run("outage", "outage", "old")
	f.write("outage/virtual-seed-1/notes.txt", "mine")
	f.write("outage/virtual-seed-1/logs/notes.txt", "mine")
	f.write("other/virtual-seed-1/trace.jsonl", "mine")
	f.write(CoverFile, "mode: set\n")
	foreign := f.files()

	suite := reports.Run{Scenario: "example.com/m/p", Clock: reports.VirtualClock, Suite: &reports.Suite{}}
	suite.Dir = filepath.Join(f.dir, suite.Folder())
	f.write(filepath.Join(suite.Folder(), "logs/test.log"), "PASS")
	f.run("", "not-in-the-report", "new")
	f.run(reports.BaselineFolder, "outage", "")
	f.Expect(f.Save(reports.Report{Runs: []reports.Run{f.run("", "outage", ""), suite}})).To(Succeed())

	f.Expect(f.Clear()).To(Succeed())
	f.Expect(f.files()).To(Equal(foreign))
	f.Expect(filepath.Join(f.dir, "example.com")).NotTo(BeADirectory())
}

func TestRunsWithoutAReportAreNotMixedWithThoseOfAFolderBelow(t *testing.T) {
	f := claimed(t)
	f.run("replay", "earlier", "")
	f.run("", "outage", "")
	f.run(reports.BaselineFolder, "outage", "")
	f.Expect(reports.Load(f.dir)).To(And(HaveField("Runs", ConsistOf(HaveField("Scenario", "outage"))), HaveField("Baselines", HaveLen(1))))
}

func TestSomeoneElsesReportIsRefusedAndNothingIsLost(t *testing.T) {
	for name, content := range map[string]string{
		reports.JSONFile:     `{"version": 1, "runs": [{"tool": "other"}]}`,
		reports.JUnitFile:    `<?xml version="1.0" encoding="UTF-8"?><testsuites name="go test">`,
		reports.MarkdownFile: "# Lockstep, in short",
		reports.HTMLFile:     "<!doctype html><title>Mine</title>",
	} {
		f := claimed(t)
		f.run("", "outage", "")
		path := f.write(name, content)
		before := f.files()
		refused := And(MatchError(badinput.Err), MatchError(ContainSubstring(path)))
		f.Expect(f.Clear()).To(refused)
		f.Expect(f.Save(reports.Report{})).To(refused)
		f.Expect(f.files()).To(Equal(before))
		f.Expect(os.ReadFile(path)).To(BeEquivalentTo(content))
	}
}

func TestAReportIsKnownWhereverItIsCut(t *testing.T) {
	for _, runs := range [][]reports.Run{nil, {{Clock: "real"}}, {{Clock: reports.VirtualClock}}} {
		f := claimed(t)
		f.Expect(f.Save(reports.Report{Runs: runs})).To(Succeed())
		for _, name := range ReportFiles {
			for size := int64(300); size >= 0; size -= 20 {
				content, _ := os.ReadFile(filepath.Join(f.dir, name))
				f.Expect(os.Truncate(filepath.Join(f.dir, name), min(size, int64(len(content))))).To(Succeed())
				f.Expect(f.MayWrite(name)).To(Succeed())
			}
		}
	}
}

func TestOnlyLockstepsCoverageIsReplaced(t *testing.T) {
	f := claimed(t)
	profile := f.write("profile", "mode: set\n")
	f.Expect(SaveCoverage(profile, f.dir)).To(Succeed())
	f.Expect(SaveCoverage(profile, f.dir)).To(Succeed())
	f.Expect(f.Clear()).To(Succeed())
	f.Expect(f.files()).To(ConsistOf("profile"))

	f.Expect(SaveCoverage(profile, f.dir)).To(Succeed())
	theirs := f.write(CoverFile, "mode: atomic\n")
	f.Expect(SaveCoverage(profile, f.dir)).To(MatchError(badinput.Err))
	f.Expect(f.Clear()).To(Succeed())
	f.Expect(os.ReadFile(theirs)).To(BeEquivalentTo("mode: atomic\n"))
}

func TestAFolderHasOneWriterAtATime(t *testing.T) {
	f := claimed(t)
	f.Expect(Claim(f.dir + "/.")).Error().To(MatchError(ContainSubstring("another lockstep command is writing")))
	f.Release()
	next, err := Claim(f.dir)
	f.Expect(err).NotTo(HaveOccurred())
	next.Release()
}

func TestSavedLogsAreRedactedAndPrivate(t *testing.T) {
	f := claimed(t)
	from := filepath.Dir(f.write("from/app-0.log", "Authorization: Bearer made-up-token-0123456789\n"))
	to := filepath.Dir(f.write("to/earlier-0.log", "old"))
	f.Expect(logs.Save(from, to)).To(Succeed())
	f.Expect(f.files()).To(ConsistOf("from/app-0.log", "to/app-0.log"))
	f.Expect(os.ReadFile(to + "/app-0.log")).To(BeEquivalentTo("Authorization: Bearer [redacted]\n"))
	f.Expect(os.Stat(to)).To(HaveField("Mode()", fs.ModeDir|0o700))
	f.Expect(os.Stat(to + "/app-0.log")).To(HaveField("Mode()", fs.FileMode(0o600)))
}

package results

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/reports"
)

const (
	// CoverFile is a profile for go tool cover.
	CoverFile = "cover.out"
	// coverDigestFile tells Lockstep's profile from that of go test, since the format has no room for a mark.
	coverDigestFile = ".lockstep-cover"
	// SearchSummaryFile is what a chaos search printed.
	SearchSummaryFile = "summary.txt"
)

// beginnings are how each release has begun its files, without white space. A file is known by its content and not
// from a list, which would not outlive an upload as a CI artifact.
var beginnings = map[string][]string{
	reports.JSONFile:     {`{"version":1,"note":"Simulated`, `{"version":1,"runs":[{"scenario"`, `{"version":1,"runs":[]`},
	reports.JUnitFile:    {`<?xmlversion="1.0"encoding="UTF-8"?><testsuitesname="lockstep"`},
	reports.MarkdownFile: {`<!--lockstepsummary,`},
	reports.HTMLFile: {`<!doctypehtml><htmllang="en"><head><metacharset="utf-8">` +
		`<metaname="viewport"content="width=device-width,initial-scale=1"><metaname="lockstep-report-version"`},
	SearchSummaryFile: {"Variants:", "Packages:", "Conditions:", "Kinds:"},
	coverDigestFile:   {""},
}

// isOwn says whether Lockstep wrote a file, which may have been cut short since.
func isOwn(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	name := filepath.Base(path)
	if name == CoverFile {
		digest, _ := os.ReadFile(filepath.Join(filepath.Dir(path), coverDigestFile)) // none matches nothing
		return string(digest) == digestOf(content)
	}
	const enough = 1000
	head := strings.TrimPrefix(string(content[:min(len(content), enough)]), "\ufeff")
	head = strings.Join(strings.Fields(head), "")
	for _, beginning := range beginnings[name] {
		if strings.HasPrefix(head, beginning) || strings.HasPrefix(beginning, head) {
			return true
		}
	}
	if name != reports.JSONFile {
		return false
	}
	// A tool such as jq may have put the keys in another order.
	report, err := reports.Load(path)
	return err == nil && (len(report.Searches) > 0 || report.Runs[0].Scenario != "")
}

func digestOf(content []byte) string { return fmt.Sprintf("%x\n", sha256.Sum256(content)) }

// MayWriteCoverage is [Folder.MayWrite] for the [CoverFile] in dir.
func MayWriteCoverage(dir string) error { return (&Folder{dir: dir}).MayWrite(CoverFile) }

// SaveCoverage copies a profile to the [CoverFile] in dir.
func SaveCoverage(profile, dir string) error {
	if err := MayWriteCoverage(dir); err != nil {
		return err
	}
	content, err := os.ReadFile(profile)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(dir, coverDigestFile), []byte(digestOf(content))); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, CoverFile), content)
}

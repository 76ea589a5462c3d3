// Package html writes a report as one page that needs no network: a summary, and timelines of single runs.
//
// The page is data and a script that draws it. The script sets text only through textContent, and a content
// security policy lets nothing else run or load.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"text/template"

	"github.com/lockstep/lockstep/reports"
)

//go:embed assets
var assets embed.FS

// scripts share one scope, and the last starts the page.
var scripts = []string{"dom.js", "address.js", "account.js", "summary.js", "lanes.js", "timeline.js", "inspector.js", "run.js", "main.js"}

// Write writes the page. It reads the traces and logs of the runs that get a timeline; a run whose files are
// gone says so in its place.
func Write(out io.Writer, report reports.Report) error {
	summary := summarize(report)
	timelines, err := packTimelines(report.Runs, &summary, timelineBytes)
	if err != nil {
		return err
	}
	// Marshal escapes < and >, so no text can close the script element that holds this.
	summaryJSON, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, name := range scripts {
		script.WriteString(asset(name))
	}
	style := asset("style.css")
	return template.Must(template.New("page").Parse(asset("page.html"))).Execute(out, struct {
		Version                                       int
		Style, StyleHash, Script, ScriptHash, Summary string
		Timelines                                     []string
	}{reports.Version, style, digest(style), script.String(), digest(script.String()), string(summaryJSON), timelines})
}

// asset drops carriage returns, as a browser does before it checks the digest.
func asset(name string) string {
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(content), "\r", "")
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

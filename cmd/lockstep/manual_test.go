package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// repository is found before any spec changes the working directory.
var repository, _ = filepath.Abs("../..")

// page is one Markdown file of the manual.
type page struct {
	path   string
	prose  string
	blocks []block
}

// block is fenced code. Words after the language on its first line are for the tests, and are not rendered:
// "file=PATH" appends it to that file, and "example" marks commands that need a reader's own project.
type block struct {
	language, file string
	example        bool
	text           string
}

func (b block) runsLockstep() bool {
	return b.language == "sh" && !b.example && len(commandsIn(b.text)) > 0
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)([^\n]*)\n(.*?)^```$")

func pagePaths() []string {
	paths, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md")) // the pattern is well formed
	return append(paths, filepath.Join(repository, "README.md"))
}

func readPage(path string) page {
	GinkgoHelper()
	content, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	p := page{path: path, prose: fenced.ReplaceAllString(string(content), "")}
	for _, found := range fenced.FindAllStringSubmatch(string(content), -1) {
		_, file, _ := strings.Cut(found[2], "file=")
		p.blocks = append(p.blocks, block{found[1], file, slices.Contains(strings.Fields(found[2]), "example"), found[3]})
	}
	return p
}

// commandLine is a call of lockstep. A comment that begins "exits 1" says that it is meant to.
type commandLine struct {
	args []string
	code int
}

func commandsIn(text string) []commandLine {
	var commands []commandLine
	for line := range strings.Lines(text) {
		words, comment, _ := strings.Cut(line, " # ")
		words, _, _ = strings.Cut(words, " > ")
		if args := strings.Fields(words); len(args) > 0 && args[0] == "lockstep" {
			command := commandLine{args: args[1:]}
			if strings.HasPrefix(comment, "exits 1") {
				command.code = exitFailed
			}
			commands = append(commands, command)
		}
	}
	return commands
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
)

// anchors are named as GitHub names them.
func (p page) anchors() []string {
	var anchors []string
	for _, found := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}

package sim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	yaml "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// site is a word in a check of the library: a key, or a name or a value, or a part of one.
type site struct {
	file string
	// node counts the scalars of the file's checks, and word the words of that scalar.
	node, word int
}

var aWord = regexp.MustCompile(`[A-Za-z]{3,}|[0-9]+`)

// scalar is a key or a value in a check.
type scalar struct {
	*yaml.Node
	// path has the keys from the check down, and ends in "" for a key.
	path []string
	// check is the name of the step or the never, and byAbsence says that it holds if it finds nothing.
	check     string
	byAbsence bool
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

func scalarsOfChecks(file string) (root *yaml.Node, found []scalar) {
	GinkgoHelper()
	content, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	root = &yaml.Node{}
	Expect(yaml.Unmarshal(content, root)).To(Succeed())
	addCheck := func(check *yaml.Node, name string, isNever bool) {
		template := scalar{byAbsence: isNever != (valueOf(check, "count").Value == "0"), check: name}
		var visit func(node *yaml.Node, path ...string)
		visit = func(node *yaml.Node, path ...string) {
			for i, child := range node.Content {
				switch {
				case node.Kind != yaml.MappingNode:
					visit(child, path...)
				case i%2 == 0:
					visit(child, append(slices.Clip(path), "")...)
				default:
					visit(child, append(slices.Clip(path), node.Content[i-1].Value)...)
				}
			}
			if node.Kind == yaml.ScalarNode {
				template.Node, template.path = node, path
				found = append(found, template)
			}
		}
		visit(check)
	}
	for _, step := range valueOf(root.Content[0], "steps").Content {
		for _, action := range []string{"expect", "await", "keep", "get"} {
			// A step of some variants alone may be for a version that this suite does not build.
			if valueOf(step, "only").Kind == 0 {
				if valueOf(step, "name").Kind == 0 && valueOf(step, action).Kind != 0 {
					step.Content = append(step.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "name"}, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint("line-", step.Line)})
				}
				addCheck(valueOf(step, action), valueOf(step, "name").Value, false)
			}
		}
	}
	for _, never := range valueOf(root.Content[0], "never").Content {
		addCheck(never, valueOf(never, "name").Value, true)
	}
	return root, found
}

// slip is a number that is one more, or a word with one of the usual slips of the finger.
func slip(word string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		if number, err := strconv.Atoi(word); err == nil {
			return strconv.Itoa(number + rapid.IntRange(1, 1).Draw(t, "step"))
		}
		i := rapid.IntRange(1, len(word)-2).Draw(t, "position")
		return rapid.SampledFrom([]string{
			word[:i] + word[i+1:], word[:i+1] + word[i:], word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:],
		}).Draw(t, "slip")
	}).Filter(func(slipped string) bool { return slipped != word })
}

// whyStillTrue says why a damaged check may rightly pass without a word, or returns "".
func whyStillTrue(s scalar, word string) string {
	_, notANumber := strconv.Atoi(word)
	switch key := s.path[0]; {
	case key == "name" || key == "as":
		return "only a label changed"
	case notANumber == nil && slices.Contains([]string{"within", "notBefore", "for", "budget", "limit"}, key):
		return "another bound, which the run keeps too"
	case notANumber == nil && (s.byAbsence || key == "cel" || key == "where"):
		return "another number, of which the claim is true too"
	}
	return ""
}

var _ = DescribeTable("a check of the library with one slip is refused, fails, or is said not to be judged", Label("damage"),
	func(ctx context.Context, folders string, count int) {
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, lockstep.Library())).To(Succeed())
		var sites []site
		for folder := range strings.FieldsSeq(folders) {
			files, _ := filepath.Glob(filepath.Join(dir, folder, "*.yaml"))
			for _, file := range files {
				// These two take a minute each.
				if name := filepath.Base(file); name == "cpu-requests.yaml" || name == "broadcastjob-deadline.yaml" || len(onDefaults(load(GinkgoT(), file))) == 0 {
					continue
				}
				_, scalars := scalarsOfChecks(file)
				for i, s := range scalars {
					for word := range aWord.FindAllString(s.Value, -1) {
						sites = append(sites, site{file, i, word})
					}
				}
			}
		}
		sites = rapid.Permutation(sites).Example(1)[:min(count, len(sites))]
		slices.SortStableFunc(sites, func(a, b site) int { return strings.Compare(a.file, b.file) })

		session, _ := open(ctx)
		counts := map[string]int{}
		var silent []string
		for i, site := range sites {
			root, scalars := scalarsOfChecks(site.file)
			s := scalars[site.node]
			before, at := s.Value, aWord.FindAllStringIndex(s.Value, -1)[site.word]
			word := before[at[0]:at[1]]
			if s.Value = before[:at[0]] + slip(word).Example(i) + before[at[1]:]; s.Tag != "!!int" {
				s.Tag = "!!str"
			}
			ending := cmp.Or(endingOf(ctx, session, root, site.file, s), whyStillTrue(s, word))
			if counts[cmp.Or(ending, "silent")]++; ending == "" {
				silent = append(silent, fmt.Sprintf("%s:%d: %s became %s", filepath.Base(site.file), s.Line, before, s.Value))
			}
		}
		GinkgoWriter.Printf("%d damaged files: %v\n", len(sites), counts)
		Expect(silent).To(BeEmpty())
	},
	Entry("in a few Job scenarios", "job", 24),
	Entry("all over the library", Label("slow"), "job kubernetes kueue kruise", 600),
)

// endingOf returns "" if the damaged scenario passes without a word.
func endingOf(ctx context.Context, session *Session, damaged *yaml.Node, original string, s scalar) string {
	GinkgoHelper()
	content, err := yaml.Marshal(damaged)
	Expect(err).NotTo(HaveOccurred())
	file := original + ".damaged"
	Expect(os.WriteFile(file, content, 0o600)).To(Succeed())
	defer os.RemoveAll(file + ".out")
	all, err := scenarios.Load(file)
	if err != nil {
		return "refused by lint"
	}
	ending := ""
	for _, chosen := range onDefaults(all) {
		results, err := session.Run(ctx, []scenarios.Scenario{chosen}, Options{Seed: 1, Out: file + ".out"})
		Expect(err).NotTo(HaveOccurred())
		for _, result := range results {
			switch {
			case result.BadInput:
				return "refused by the run"
			case !result.OK() || !(reports.Report{Runs: results}).OK():
				Expect(result.Verdict).NotTo(Equal(trace.Error), result.Message)
				return "failed"
			case len(result.Doubts()) > 0:
				return "not judged"
			}
		}
		// A known bug may end every run before the check.
		reached := func(r Result) bool {
			return !slices.ContainsFunc(r.Rulings, func(ruling trace.Ruling) bool { return ruling.Standing != trace.Held && ruling.Name == s.check })
		}
		if !slices.ContainsFunc(results, reached) {
			return "broken or not reached, as before"
		}
		if s.Tag == "!!int" && s.path[0] == "match" && !s.byAbsence {
			if !hadField(results[0], s.path[len(s.path)-1], s.Value) {
				return ""
			}
			ending = "another number, which the trace shows too"
		}
	}
	return ending
}

func hadField(result Result, key, number string) bool {
	GinkgoHelper()
	events, err := result.ReadTrace()
	Expect(err).NotTo(HaveOccurred())
	field := regexp.MustCompile(regexp.QuoteMeta(fmt.Sprintf("%q:%s", key, number)) + `[,}]`)
	return slices.ContainsFunc(events, func(event trace.Event) bool { return event.Object != nil && field.Match(event.Object.Content) })
}

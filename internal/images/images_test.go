package images

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestAPatternMatchesAsItsRegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab/.*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab/.]{0,8}`).Draw(t, "name")
		suffix := rapid.SampledFrom([]string{"", ":v1", "@sha256:ab", ":v1@sha256:ab"}).Draw(t, "suffix")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
		if _, got := (Mapping{pattern: "."}).Package(name + suffix); got != want {
			t.Fatalf("matched: %t", got)
		}
	})
}

func TestTheLongestPatternWins(t *testing.T) {
	g := NewWithT(t)
	mapping := Mapping{"*": "./cmd/Any_Thing", "*/webhook": "./cmd/webhook", "localhost:5000/0": "./0", "old": "./cmd/webhook", "root": "."}
	for image, program := range map[string]string{
		"example.com/webhook:v1": "op/webhook", "webhook": "op/any-thing", "localhost:5000/0": "op/main-0", "old:1": "op/webhook", "root": "op/main",
	} {
		pkg, _ := mapping.Package(image)
		g.Expect(Set{Mapping: mapping}.Program("op", pkg)).To(Equal(program), image)
	}
	g.Expect(Set{Mapping: Mapping{"a": "./cmd", "b": "./cmd"}}.Programs("op")).To(Equal([]string{"op"}))
}

package yamlfile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

func TestYAMLFile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "YAML file")
}

type sample struct {
	Name    string            `json:"name"`
	Count   int8              `json:"count"`
	Timeout metav1.Duration   `json:"timeout"`
	Labels  map[string]string `json:"labels"`
	Parts   []sample          `json:"parts"`
	Raw     json.RawMessage   `json:"raw"`
}

func decode(text string) (sample, error) {
	var value sample
	documents, errs := yamlfile.Parse("f.yaml", []byte(text))
	for _, document := range documents {
		errs = append(errs, document.Decode(&value)...)
	}
	return value, errs.Err()
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func aliasBomb() string {
	text := "x-0: &a0 [a, a, a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	return text
}

const clean = "name: café/😀\nlabels:\n  a: b\n"

var _ = DescribeTable("A file as people save it reads like a clean one",
	func(text string) {
		Expect(decode(text)).To(Equal(sample{Name: "café/😀", Labels: map[string]string{"a": "b"}}))
	},
	Entry("clean", clean),
	Entry("CRLF", strings.ReplaceAll(clean, "\n", "\r\n")),
	Entry("CR", strings.ReplaceAll(clean, "\n", "\r")),
	Entry("BOM", "\uFEFF"+clean),
	Entry("UTF-16LE", utf16(unicode.LittleEndian, unicode.UseBOM, clean)),
	Entry("UTF-16BE", utf16(unicode.BigEndian, unicode.UseBOM, clean)),
	Entry("UTF-16 without a mark", utf16(unicode.LittleEndian, unicode.IgnoreBOM, clean)),
	Entry("markers and comments", "# top\n---\n"+clean+"...\n---\n"),
	Entry("anchors and merges", "x-base: &base {name: café/😀, labels: {a: old}}\n<<: *base\nlabels: {a: b}"),
	Entry("JSON", "{\n\t\"name\": \"caf\\u00e9\\/\\ud83d\\ude00\",\n\t\"labels\": {\"a\": \"b\"}\n}"),
)

var _ = DescribeTable("A mistake has its line",
	func(text, problem string) {
		_, err := decode(text)
		Expect(err).To(MatchError(HavePrefix("f.yaml:" + problem)))
	},
	Entry("unknown key", "parts:\n- name: a\n  cuont: 1", `3: parts[0]: unknown key "cuont"; did you mean "count"?`),
	Entry("wrong type", "name: a\nparts: {}", "2: parts: must be a list"),
	Entry("overflow", "count: 300", "1: count: must be a whole number"),
	Entry("spoken duration", "timeout: 2 days", `1: timeout: "2 days" is not a duration; did you mean "48h"?`),
	Entry("duplicate key", "name: a\nname: b", `2: duplicate key "name"; the first is on line 1`),
	Entry("tab", "labels:\n\ta: b", "2: invalid YAML: indent with spaces"),
	Entry("no-break space", "name:\u00a0a\ncount: 1", "1: invalid YAML: this line has a no-break space"),
	Entry("Markdown", "```yaml\nname: a\n```", "1: invalid YAML: remove the Markdown fence"),
	Entry("unknown anchor", "name: a\nlabels: *nothing", "2: invalid YAML: unknown anchor"),
	Entry("CEL that starts with !", "name: !has(a)", "1: name: YAML reads !has(a) as a tag"),
	Entry("longer CEL that starts with !", "name: !has(a) && b", "1: invalid YAML: did not find expected alphabetic or numeric character; put a value"),
	Entry("Latin-1", "count: 1\nname: caf\xe9", "2: this line is not UTF-8"),
	Entry("template", "name: {{ .Name }}", "1: a key must be plain text"),
	Entry("alias bomb", aliasBomb(), "6: with its aliases expanded"),
	Entry("alias cycle", "raw: &a [*a]", "1: values are nested deeper"),
	Entry("size", strings.Repeat("#", yamlfile.MaxFileSize+1), " the file is larger than the limit"),
)

var _ = Describe("Scalars", func() {
	It("stay as written where text is wanted", func() {
		Expect(decode("labels: {a: 1.30, b: no, c: 010}")).To(HaveField("Labels", Equal(map[string]string{"a": "1.30", "b": "no", "c": "010"})))
	})

	It("are read as kubectl reads them where they are untyped", func() {
		const text = `{a: yes, b: "yes", c: 0644, d: 1e3, e: 2025-01-01, f: ~, g: 0x10, 1: 1_000, h: 9007199254740993, i: 0-3}`
		want, err := yaml.YAMLToJSON([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		Expect(decode("raw: " + text)).To(HaveField("Raw", BeEquivalentTo(want)))
	})
})

func FuzzParse(f *testing.F) {
	for _, seed := range []string{clean, "x-a: &a {count: 1}\nparts: [*a, {<<: [*a]}]", `{"raw": [1, null]}`, "\xff\xfea\x00", "---\n...\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, errs := yamlfile.Parse("f.yaml", data)
		for _, document := range documents {
			errs = append(errs, document.Decode(&sample{})...)
			if text, more := document.JSON(); len(more) == 0 && !json.Valid(text) {
				t.Errorf("not JSON: %q", text)
			}
		}
		for _, problem := range errs {
			if strings.ContainsAny(problem.Error(), "\n\r\x1b") {
				t.Errorf("not one plain line: %q", problem.Error())
			}
		}
	})
}

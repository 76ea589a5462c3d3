package project

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

// Kind is one of a project's own.
type Kind struct {
	Name, Plural string
	// Samples are those that fit their schemas, the likeliest to work first.
	Samples []Sample
}

// Sample is an object among a project's examples, docs or tests.
type Sample struct {
	*unstructured.Unstructured
	File   string
	Schema *Schema
	// Needs are the objects that it names, in the order in which to apply them. Lacks has the names that nothing gives.
	Needs []Sample
	Lacks []string

	size int
}

// Selector is how a scenario names it. The group tells it from a built-in kind of the same name.
func (s Sample) Selector() string {
	return strings.ToLower(s.GroupVersionKind().GroupKind().String()) + "/" + s.GetName()
}

// meantToFail finds the files and the objects of negative tests.
var meantToFail = regexp.MustCompile(`(?i)invalid|\bbad|fail|error|wrong|broken|missing`)

// IsDoubtful says that it may not be meant to work as it is.
func (s Sample) IsDoubtful() bool {
	return len(s.Lacks) > 0 || meantToFail.MatchString(s.File+" "+s.GetName()) || isBelow(s.File, testFolders...)
}

var testFolders = []string{"testdata", "test", "tests", "e2e", "hack"}

// rank is lower for a sample that is likelier to work as it is.
func (s Sample) rank() []int {
	place := 2
	switch {
	case meantToFail.MatchString(s.File + " " + s.GetName()):
		place = 4
	case isBelow(s.File, testFolders...):
		place = 3
	case strings.HasSuffix(s.File, ".md"):
	case isBelow(s.File, sampleFolders...):
		place = 0
	default:
		place = 1
	}
	// Kubebuilder's own, which projects often leave as it is, asks for nothing.
	if spec, has := s.Object["spec"].(map[string]any); has && len(spec) == 0 {
		place += 2
	}
	return []int{min(len(s.Lacks), 1), place, s.specialWords(), len(s.Needs), s.size}
}

var (
	word = regexp.MustCompile(`[a-z][a-z0-9]*`)
	// plainWord says nothing about what a sample is for.
	plainWord = regexp.MustCompile(`^(samples?|examples?|basic|simple|minimal|hello|world|quick|start|quickstart|default|standalone|config|docs?|src|ya?ml|md|v\d.*)$`)
)

// specialWords counts those in its path that may name a feature, which may need something of the cluster.
func (s Sample) specialWords() (count int) {
	own := strings.ToLower(s.GetKind() + " " + s.GetAPIVersion())
	for _, found := range word.FindAllString(strings.ToLower(s.File), -1) {
		if !plainWord.MatchString(found) && !strings.Contains(own, found) {
			count++
		}
	}
	return count
}

func (p *Project) readSamples(files []string) error {
	var all []Sample
	for _, file := range files {
		found, err := readObjects(p.dir, file)
		// Elsewhere, examples may be templates.
		if err != nil && strings.HasPrefix(file, "config/samples/") && !strings.HasSuffix(file, ".md") {
			return err
		}
		all = append(all, found...)
	}
	for _, crd := range p.shipped.crds {
		kind, misfit := fitting(crd, all)
		if len(kind.Samples) == 0 && misfit != nil {
			p.Notes = append(p.Notes, fmt.Sprintf("no sample of %s fits its schema: %v", kind.Name, misfit))
		}
		p.Kinds = append(p.Kinds, kind)
	}
	supply := p.supplyOf(all)
	for _, kind := range p.Kinds {
		for i := range kind.Samples {
			supply.complete(&kind.Samples[i])
		}
		slices.SortStableFunc(kind.Samples, func(a, b Sample) int { return slices.Compare(a.rank(), b.rank()) })
	}
	if !slices.ContainsFunc(p.Kinds, func(k Kind) bool { return len(k.Samples) > 0 }) {
		p.Notes = append(p.Notes, "there is no sample of the project's own kinds, so nothing can be checked until you add one")
	}
	return nil
}

func fitting(crd apiextensionsv1.CustomResourceDefinition, all []Sample) (kind Kind, misfit error) {
	kind.Name, kind.Plural = crd.Spec.Names.Kind, crd.Spec.Names.Plural
	for _, version := range crd.Spec.Versions {
		var schema *Schema
		for _, s := range all {
			if !version.Served || version.Schema == nil || s.GetAPIVersion() != crd.Spec.Group+"/"+version.Name || s.GetKind() != kind.Name {
				continue
			}
			var err error
			if schema == nil {
				if schema, err = schemaOf(version.Schema.OpenAPIV3Schema); err != nil {
					return kind, err
				}
			}
			if err := schema.Check(s.Unstructured); err != nil {
				misfit = cmp.Or(misfit, fmt.Errorf("%s: %w", s.File, err))
				continue
			}
			s.Schema = schema
			kind.Samples = append(kind.Samples, s)
		}
	}
	return kind, misfit
}

var fencedYAML = regexp.MustCompile("(?ms)^```ya?ml[^\n]*\n(.*?)^```")

// readObjects returns those that it can read, beside any error.
func readObjects(dir, file string) (objects []Sample, err error) {
	const largest = 1 << 20
	name := filepath.Join(dir, file)
	content, err := os.ReadFile(name)
	text := string(yamlfile.Text(content))
	if err != nil || len(text) > largest || !strings.Contains(text, "apiVersion") || strings.Contains(text, "\nkind: CustomResourceDefinition") {
		return nil, err
	}
	parts := []string{text}
	if strings.HasSuffix(file, ".md") {
		parts = nil
		for _, block := range fencedYAML.FindAllStringSubmatch(text, -1) {
			parts = append(parts, block[1])
		}
	}
	for _, part := range parts {
		documents, errs := yamlfile.Parse(name, []byte(part))
		for _, document := range documents {
			data, more := document.JSON()
			errs = append(errs, more...)
			if s, isObject := sampleOf(data, file); isObject && len(more) == 0 {
				objects = append(objects, s)
			}
		}
		err = cmp.Or(err, errs.Err())
	}
	return objects, err
}

// placeholder finds what a user or a script is to fill in.
var placeholder = regexp.MustCompile(`\$\{\w+\}|\{\{ ?\.|":"(<|\\u003c)[\w -]+(>|\\u003e)"|":"\.\.\."`)

func sampleOf(data []byte, file string) (s Sample, isObject bool) {
	s = Sample{Unstructured: &unstructured.Unstructured{}, File: file, size: len(data)}
	if utiljson.Unmarshal(data, &s.Object) != nil || s.GetKind() == "" {
		return s, false
	}
	if prefix := s.GetGenerateName(); s.GetName() == "" && prefix != "" {
		s.SetName(prefix + "sample")
	}
	if placeholder.Match(data) {
		s.Lacks = []string{"a value for a placeholder"}
	}
	// A fresh sample's spec holds only a comment, which reads as null, and its CRD requires a spec.
	if given, present := s.Object["spec"]; present && given == nil {
		s.Object["spec"] = map[string]any{}
	}
	// Nothing has created another namespace, and the rest belongs to the cluster that it was copied from.
	for _, field := range []string{"namespace", "generateName", "uid", "resourceVersion", "creationTimestamp", "generation", "ownerReferences", "finalizers"} {
		unstructured.RemoveNestedField(s.Object, "metadata", field)
	}
	delete(s.Object, "status")
	return s, s.GetName() != ""
}

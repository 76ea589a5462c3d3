// Package audit has what lockstep audit knows of operators in general: which changes to try on a sample, and how to
// read from a trace what an operator has done. It plays nothing.
package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/text"
)

// Change is a sample with one field of its spec set, changed or unset.
type Change struct {
	project.Sample
	// Field is its path, and Words say what is done, as in "spec.replicas is set to 3".
	Field, Words string
	// Scales says that it changes how many there are of something.
	Scales bool
	// Opposite has the other value of a boolean that the sample leaves unset, and is otherwise nil.
	Opposite *project.Sample
}

const (
	// deepest counts the keys of a path, spec among them.
	deepest        = 4
	valuesPerField = 3
)

// candidate is a value for a field, or nil to unset it.
type candidate struct {
	path  []string
	value any
	needs []project.Sample
	// rank is lower for what users are likelier to do.
	rank int
}

// Fields counts those of a spec that [Changes] may reach.
func Fields(s *project.Schema) (count int) {
	eachField(s.Properties["spec"], []string{"spec"}, func([]string, schema.Structural) { count++ })
	return count
}

func eachField(of schema.Structural, path []string, visit func([]string, schema.Structural)) {
	for _, key := range slices.Sorted(maps.Keys(of.Properties)) {
		inner, field := append(slices.Clip(path), key), of.Properties[key]
		visit(inner, field)
		if len(inner) < deepest {
			eachField(field, inner, visit)
		}
	}
}

// Changes returns those that fit the schema, the likeliest first. Values come from the other samples and the schema.
func Changes(sample project.Sample, others []project.Sample) (changes []Change) {
	var candidates []candidate
	eachField(sample.Schema.Properties["spec"], []string{"spec"}, func(path []string, field schema.Structural) {
		current, isSet, _ := unstructured.NestedFieldNoCopy(sample.Object, path...)
		var found []candidate
		for _, value := range valuesFor(path, field, current) {
			found = append(found, candidate{value: value, rank: 2})
		}
		if len(found) > 0 && isCount(path) {
			found[0].rank = 0
		}
		for _, other := range others {
			if value, has, _ := unstructured.NestedFieldNoCopy(other.Object, path...); has && value != nil && len(other.Lacks) == 0 && other.Schema == sample.Schema {
				found = append(found, candidate{value: value, needs: other.Needs, rank: 1})
			}
		}
		if isSet {
			found = append(found, candidate{rank: 2})
		}
		slices.SortStableFunc(found, func(a, b candidate) int { return a.rank - b.rank })
		for i, c := range distinct(found, current) {
			// Every field comes once before any comes twice.
			c.path, c.rank = path, c.rank+2*len(path)+20*i
			candidates = append(candidates, c)
		}
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	known := map[string]bool{}
	for _, c := range candidates {
		change, fits := c.applyTo(sample)
		if spec := Show(change.Object["spec"], 1<<20); fits && !known[spec] {
			known[spec], changes = true, append(changes, change)
		}
	}
	return changes
}

func distinct(all []candidate, current any) (some []candidate) {
	for _, c := range all {
		isSame := func(other candidate) bool { return reflect.DeepEqual(other.value, c.value) }
		if !isSame(candidate{value: current}) && !slices.ContainsFunc(some, isSame) && (len(some) < valuesPerField || c.value == nil) {
			some = append(some, c)
		}
	}
	return some
}

// handsOff finds the fields that tell an operator to leave things as they are.
var handsOff = regexp.MustCompile(`(?i)pause|suspend|unmanaged|managedBy|skip|dryRun|hibernat|maintenance|manual|terminate|abort`)

func (c candidate) applyTo(sample project.Sample) (change Change, fits bool) {
	change = Change{Sample: sample, Field: strings.Join(c.path, "."), Scales: isCount(c.path)}
	change.Unstructured, change.Needs = sample.DeepCopy(), nil
	if c.value == nil {
		unstructured.RemoveNestedField(change.Object, c.path...)
		change.Words = change.Field + " is unset"
	} else if unstructured.SetNestedField(change.Object, c.value, c.path...) == nil {
		change.Words = fmt.Sprintf("%s is set to %s", change.Field, Show(c.value, longestValue))
	}
	_, wasSet, _ := unstructured.NestedFieldNoCopy(sample.Object, c.path...)
	if value, isBoolean := c.value.(bool); isBoolean && !wasSet {
		change.Opposite = new(sample)
		change.Opposite.Unstructured = change.DeepCopy()
		_ = unstructured.SetNestedField(change.Opposite.Object, !value, c.path...) // it fails only where the change has
	}
	for _, need := range c.needs {
		isKnown := need.Selector() == sample.Selector() || slices.ContainsFunc(sample.Needs, func(s project.Sample) bool { return s.Selector() == need.Selector() })
		if !isKnown && strings.Contains(Show(c.value, 1<<20), `"`+need.GetName()+`"`) {
			change.Needs = append(change.Needs, need)
		}
	}
	return change, change.Words != "" && !handsOff.MatchString(change.Field) && sample.Schema.Check(change.Unstructured) == nil
}

var countName = regexp.MustCompile(`(?i)^(replicas|size|instances|members|clusterSize|count)$`)

func isCount(path []string) bool { return countName.MatchString(path[len(path)-1]) }

// usualValues are for the fields that operators pass on to pods, by how their names end.
var usualValues = [][2]string{
	{"nodeselector", `{"kubernetes.io/os": "linux"}`},
	{"labels", `{"audit": "yes"}`},
	{"annotations", `{"audit": "yes"}`},
	{"tolerations", `[{"key": "audit", "operator": "Exists"}]`},
	{"resources", `{"requests": {"cpu": "110m", "memory": "600Mi"}, "limits": {"cpu": "1", "memory": "600Mi"}}`},
	{"env", `[{"name": "AUDIT", "value": "yes"}]`},
	{"imagepullsecrets", `[{"name": "audit"}]`},
	{"imagepullpolicy", `"Never"`},
	{"priorityclassname", `"system-cluster-critical"`},
	{"topologyspreadconstraints", `[{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}]`},
	{"affinity", `{"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": {"matchExpressions": [{"key": "audit", "operator": "Exists"}]}}]}}`},
	{"securitycontext", `{"runAsUser": 1234}`},
}

var aboutVolumes = regexp.MustCompile(`(?i)persisten|volume|storage|pvc`)

// valuesFor makes some up for a field.
func valuesFor(path []string, field schema.Structural, current any) (values []any) {
	name := path[len(path)-1]
	// Those of a claim are not CPU and memory.
	if name == "resources" && slices.ContainsFunc(path, aboutVolumes.MatchString) {
		return nil
	}
	if current == nil {
		current = field.Default.Object
	}
	if field.ValueValidation != nil {
		for _, choice := range field.ValueValidation.Enum {
			values = append(values, choice.Object)
		}
	}
	switch number, isNumber := current.(int64); {
	case field.Type == "boolean":
		values = append(values, current != true)
	case field.Type == "integer" && (isNumber || countName.MatchString(name)):
		values = append(values, max(number, 1)+2)
	}
	for _, usual := range usualValues {
		var value any
		if strings.HasSuffix(strings.ToLower(name), usual[0]) && name != "matchLabels" && utiljson.Unmarshal([]byte(usual[1]), &value) == nil {
			given, _ := current.(map[string]any)
			if added, isMap := value.(map[string]any); isMap && field.AdditionalProperties != nil {
				value = reconcilers.MergeConfig(given, added)
			}
			values = append(values, value)
		}
	}
	return slices.DeleteFunc(values, func(value any) bool { return reflect.DeepEqual(value, current) })
}

const longestValue = 160

// Show words a value of untyped JSON.
func Show(value any, limit int) string {
	if value == nil {
		return "nothing"
	}
	written, _ := json.Marshal(value) // it was JSON
	return text.Clip(string(written), limit)
}

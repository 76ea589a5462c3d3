package project

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// supply has the objects of a project that a sample may need.
type supply struct {
	byName   map[string][]Sample
	bindings []Sample
	// installed has the names of those that come with the operator.
	installed map[string]bool
	// referring finds the last keys of a field that names an object.
	referring *regexp.Regexp
}

var suppliedKinds = []string{
	"Secret", "ConfigMap", "Service", "ServiceAccount", "PersistentVolumeClaim", "PriorityClass", "StorageClass", "Role", "ClusterRole", "Deployment",
}

func (p *Project) supplyOf(all []Sample) supply {
	s := supply{byName: map[string][]Sample{}, installed: map[string]bool{"default": true, "standard": true}}
	all = slices.DeleteFunc(slices.Clone(all), func(object Sample) bool {
		if strings.HasSuffix(object.GetKind(), "RoleBinding") {
			s.bindings = append(s.bindings, object)
		}
		isIssuer := strings.HasPrefix(object.GetAPIVersion(), "cert-manager.io/") && slices.Contains(p.shipped.controller.Requires, "cert-manager")
		return !slices.Contains(suppliedKinds, object.GetKind()) && !isIssuer || len(object.Lacks) > 0
	})
	words := []string{"secret", "configmap", "serviceaccount", "storageclass", "priorityclass", "claim", "issuer", "service"}
	var lastWords []string
	for _, kind := range p.Kinds {
		all, words = append(all, kind.Samples...), append(words, strings.ToLower(kind.Name))
		// A field may call an AnalysisTemplate a template.
		lastWords = append(lastWords, strings.ToLower(kind.Name[max(strings.LastIndexFunc(kind.Name, unicode.IsUpper), 0):]))
	}
	for _, object := range all {
		s.byName[object.GetName()] = append(s.byName[object.GetName()], object)
	}
	for _, object := range p.shipped.objects {
		s.installed[object.GetName()] = object.GetNamespace() == "" || object.GetNamespace() == "default"
	}
	s.referring = regexp.MustCompile(`(` + strings.Join(words, "|") + `)s?(?:key)?(?:ref)?\.?(?:name)?$|(` + strings.Join(lastWords, "|") + `)name$|ref\.name$`)
	return s
}

// complete adds what a sample names, and what that names in turn.
func (s supply) complete(sample *Sample) {
	s.addNeeds(sample, *sample, map[string]bool{sample.Selector(): true})
}

func (s supply) addNeeds(sample *Sample, of Sample, known map[string]bool) {
	bring := func(object Sample) {
		if !known[object.Selector()] {
			known[object.Selector()] = true
			s.addNeeds(sample, object, known)
			sample.Needs = append(sample.Needs, object)
		}
	}
	eachText("", map[string]any{"spec": of.Object["spec"], "roleRef": of.Object["roleRef"]}, func(field, name string) {
		found := s.referring.FindStringSubmatch(strings.ToLower(field))
		if found == nil || name == "" || s.installed[name] {
			return
		}
		if object, exists := s.nearest(name, found[1]+found[2], of); exists {
			bring(object)
		} else if name != of.GetName() && found[1] != "service" {
			sample.Lacks = append(slices.Clip(sample.Lacks), name)
		}
	})
	if of.GetKind() != "ServiceAccount" {
		return
	}
	for _, binding := range s.bindings {
		subjects, _, _ := unstructured.NestedSlice(binding.Object, "subjects")
		for _, item := range subjects {
			if subject, _ := item.(map[string]any); binding.File == of.File && subject["name"] == of.GetName() {
				subject["namespace"] = "default"
				_ = unstructured.SetNestedSlice(binding.Object, subjects, "subjects") // they came from there
				bring(binding)
			}
		}
	}
}

// nearest returns the object of a name whose kind has a word: from the same file, or folder, or else from anywhere.
func (s supply) nearest(name, word string, to Sample) (found Sample, exists bool) {
	for _, isNear := range []func(Sample) bool{
		func(object Sample) bool { return object.File == to.File },
		func(object Sample) bool { return path.Dir(object.File) == path.Dir(to.File) },
		func(Sample) bool { return word != "" },
	} {
		for _, object := range s.byName[name] {
			if isNear(object) && strings.HasSuffix(strings.ToLower(object.GetKind()), word) && object.Selector() != to.Selector() {
				return object, true
			}
		}
	}
	return found, false
}

// eachText visits the texts in untyped JSON, with the keys that lead to them.
func eachText(field string, value any, visit func(field, text string)) {
	switch value := value.(type) {
	case string:
		visit(field, value)
	case []any:
		for _, item := range value {
			eachText(field, item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !strings.HasSuffix(strings.ToLower(key), "labels") && key != "annotations" && key != "imagePullSecrets" && key != "selector" {
				eachText(field+"."+key, value[key], visit)
			}
		}
	}
}

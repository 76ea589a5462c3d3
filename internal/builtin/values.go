package builtin

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/spelling"
)

// values says what a field can hold. The zero value allows anything.
type values struct {
	isText, isNumber, isBoolean bool
	// enum and pattern narrow a text, unless they are empty. The pattern is compiled when it is needed, since a CRD has many.
	enum    []string
	pattern string
	anyCase bool
}

// conditionTypes covers the qualified names that the API server demands, and those that Kubernetes' controllers write.
var conditionTypes = values{isText: true, pattern: `^[A-Za-z0-9]([-A-Za-z0-9_./]*[A-Za-z0-9])?$`}

var conditionStatuses = []string{"True", "False", "Unknown"}

// enums has the types of a status whose values the API lists in full. Go's types do not say.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[corev1.ConditionStatus]():            conditionStatuses,
	reflect.TypeFor[metav1.ConditionStatus]():            conditionStatuses,
	reflect.TypeFor[corev1.PodPhase]():                   Words("Pod", "phase"),
	reflect.TypeFor[corev1.PersistentVolumePhase]():      Words("PersistentVolume", "phase"),
	reflect.TypeFor[corev1.PersistentVolumeClaimPhase](): Words("PersistentVolumeClaim", "phase"),
	reflect.TypeFor[corev1.NamespacePhase]():             Words("Namespace", "phase"),
	reflect.TypeFor[corev1.PodQOSClass]():                {"Guaranteed", "Burstable", "BestEffort"},
}

func valuesOfType(t reflect.Type) values {
	kind := t.Kind()
	return values{isText: kind == reflect.String, isNumber: kind == reflect.Int32 || kind == reflect.Int64, isBoolean: kind == reflect.Bool, enum: enums[t]}
}

func valuesOfOpenAPI(node map[string]any) values {
	v := values{isText: node["type"] == "string", isNumber: node["type"] == "integer" || node["type"] == "number", isBoolean: node["type"] == "boolean"}
	v.pattern, _ = node["pattern"].(string)
	listed, _ := node["enum"].([]any)
	for _, item := range listed {
		v.enum = append(v.enum, fmt.Sprint(item))
	}
	return v
}

// ignoringCase returns a copy of a scalar's schema.
func (s *Schema) ignoringCase() *Schema {
	if s == nil {
		return nil
	}
	loose := *s
	loose.values.anyCase = true
	return &loose
}

// refuse says why a field can never equal a value of a match, or returns "". It quotes no value that is free text,
// which may be a Secret's.
func (v values) refuse(value any) string {
	text, isText := value.(string)
	truth, isBoolean := value.(bool)
	switch {
	case text == "" && isText:
		return "" // it stands for an absent field
	case isBoolean && v.isText && (truth || len(v.enum) > 0):
		return "is text, and YAML reads this as a boolean; put it in quotes"
	case v.isNumber && (isText || truth):
		return "must be a number, without quotes"
	case v.isBoolean && isText:
		return "must be true or false, without quotes"
	case !isText:
		return ""
	}
	isWord := func(word string) bool { return word == text || v.anyCase && strings.EqualFold(word, text) }
	if len(v.enum) > 0 && !slices.ContainsFunc(v.enum, isWord) {
		return spelling.Unknown("value", text, v.enum)
	}
	flags := ""
	if v.anyCase {
		flags = "(?i)"
	}
	if fits, err := regexp.MatchString(flags+v.pattern, text); err == nil && !fits {
		return fmt.Sprintf("cannot be %q, as it must match %s", text, v.pattern)
	}
	return ""
}

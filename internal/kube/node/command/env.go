package command

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// readEnv collects the variables whose values the pod itself gives.
func (r *reader) readEnv(pod *corev1.Pod, container *corev1.Container) {
	for _, variable := range container.Env {
		value, known := r.expandReferences(variable.Value), true
		if variable.ValueFrom != nil {
			value, known = fieldValue(pod, variable.ValueFrom.FieldRef)
		}
		if known {
			r.variables[variable.Name] = value
		} else {
			delete(r.variables, variable.Name)
		}
	}
}

func fieldValue(pod *corev1.Pod, field *corev1.ObjectFieldSelector) (string, bool) {
	if field == nil {
		return "", false
	}
	name, key, _ := strings.Cut(strings.TrimSuffix(field.FieldPath, "']"), "['")
	switch name {
	case "metadata.labels":
		return pod.Labels[key], true
	case "metadata.annotations":
		return pod.Annotations[key], true
	}
	return "", false
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expandReferences follows the kubelet: $(NAME) becomes its value, $$ becomes $, and an unknown name stays as written.
func (r *reader) expandReferences(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := r.variables[match[2:len(match)-1]]; known && r.spend(value) {
			return value
		}
		return match
	})
}

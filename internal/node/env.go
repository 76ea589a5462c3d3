package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// maxExpansion bounds what references add to one value, since each can double it.
const maxExpansion = 1 << 17

// environment is a container's variables.
type environment map[string]string

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand follows the kubelet: $(NAME) becomes its value, $$ becomes $, and an unknown name stays as written.
func (e environment) expand(text string) string {
	room := maxExpansion
	return variableReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := e[match[2:len(match)-1]]; known && len(value) <= room {
			room -= len(value)
			return value
		}
		return match
	})
}

func (e environment) list() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// environment fails where the kubelet says CreateContainerConfigError.
func (w *worker) environment(pod *corev1.Pod, spec *corev1.Container) (environment, error) {
	env := environment{}
	for _, from := range spec.EnvFrom {
		var data map[string][]byte
		var err error
		if ref := from.ConfigMapRef; ref != nil {
			data, err = w.data(source{configMap, ref.Name, ref.Optional})
		} else if ref := from.SecretRef; ref != nil {
			data, err = w.data(source{secret, ref.Name, ref.Optional})
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range spec.Env {
		var err error
		switch from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}); {
		case from.ConfigMapKeyRef != nil:
			ref := from.ConfigMapKeyRef
			err = w.setFromKey(env, variable.Name, source{configMap, ref.Name, ref.Optional}, ref.Key)
		case from.SecretKeyRef != nil:
			ref := from.SecretKeyRef
			err = w.setFromKey(env, variable.Name, source{secret, ref.Name, ref.Optional}, ref.Key)
		case from.FieldRef != nil:
			env[variable.Name] = w.field(pod, from.FieldRef.FieldPath)
		case from.ResourceFieldRef != nil:
			env[variable.Name] = w.resourceField(cmp.Or(specNamed(pod, from.ResourceFieldRef.ContainerName), spec), from.ResourceFieldRef)
		default:
			env[variable.Name] = env.expand(variable.Value)
		}
		if err != nil {
			return nil, err
		}
	}
	return env, checkUser(pod, spec)
}

func checkUser(pod *corev1.Pod, spec *corev1.Container) error {
	own, shared := ptr.Deref(spec.SecurityContext, corev1.SecurityContext{}), ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	if ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) && ptr.Deref(cmp.Or(own.RunAsUser, shared.RunAsUser), 1) == 0 {
		return errors.New("container's runAsUser breaks non-root policy")
	}
	return nil
}

func (w *worker) setFromKey(env environment, name string, from source, key string) error {
	data, err := w.data(from)
	if value, found := data[key]; found {
		env[name] = string(value)
	} else if err == nil && !from.isOptional() {
		return fmt.Errorf("couldn't find key %s in %s %s/%s", key, from.kind, w.pod.Namespace, from.name)
	}
	return err
}

// field is the downward API.
func (w *worker) field(pod *corev1.Pod, path string) string {
	name, key, oneKey := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	entries := pod.Annotations
	switch name {
	case "metadata.name":
		return pod.Name
	case "metadata.namespace":
		return pod.Namespace
	case "metadata.uid":
		return string(pod.UID)
	case "spec.nodeName":
		return pod.Spec.NodeName
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName
	case "status.hostIP", "status.hostIPs":
		return w.addresses.host
	case "status.podIP", "status.podIPs":
		return w.address().String()
	case "metadata.labels":
		entries = pod.Labels
	}
	if oneKey {
		return entries[key]
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		lines = append(lines, key+"="+strconv.Quote(entries[key]))
	}
	return strings.Join(lines, "\n")
}

// resourceField takes all that the node has for a limit that is not set.
func (w *worker) resourceField(spec *corev1.Container, field *corev1.ResourceFieldSelector) string {
	kind, resource, _ := strings.Cut(field.Resource, ".")
	name := corev1.ResourceName(resource)
	value := amount(spec.Resources.Requests, name)
	if kind == "limits" {
		value = cmp.Or(amount(spec.Resources.Limits, name), amount(w.allocatable, name))
	}
	divisor := field.Divisor
	if divisor.IsZero() {
		divisor.Set(1)
	}
	return strconv.FormatFloat(math.Ceil(float64(value)/float64(amount(corev1.ResourceList{name: divisor}, name))), 'f', 0, 64)
}

// serviceVariables are the NAME_SERVICE_HOST and NAME_SERVICE_PORT of the Services that the pod sees.
func (w *worker) serviceVariables(pod *corev1.Pod) []string {
	env := environment{}
	for _, service := range w.kubelets.Network.Services(pod.Namespace, ptr.Deref(pod.Spec.EnableServiceLinks, true)) {
		prefix := strings.ToUpper(strings.ReplaceAll(service.Name, "-", "_"))
		env[prefix+"_SERVICE_HOST"], env[prefix+"_SERVICE_PORT"] = service.Spec.ClusterIP, fmt.Sprint(service.Spec.Ports[0].Port)
	}
	return env.list()
}

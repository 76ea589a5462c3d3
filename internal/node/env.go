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
	env := w.serviceVariables(pod)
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
		case from.FileKeyRef != nil:
			err = w.setFromFile(env, variable.Name, pod, from.FileKeyRef)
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
	return env, cmp.Or(checkUser(pod, spec), env.checkSubPaths(spec))
}

func (e environment) checkSubPaths(spec *corev1.Container) error {
	for _, mount := range spec.VolumeMounts {
		var missing []string
		for _, match := range variableReference.FindAllString(mount.SubPathExpr, -1) {
			if name := strings.Trim(match, "$()"); match != "$$" && e[name] == "" {
				missing = append(missing, name)
			}
		}
		slices.Sort(missing)
		subPath := e.expand(mount.SubPathExpr)
		switch {
		case len(missing) > 0:
			return fmt.Errorf("missing value for %s", strings.Join(slices.Compact(missing), ", "))
		case strings.HasPrefix(subPath, "/"):
			return fmt.Errorf("error SubPath `%s` must not be an absolute path", subPath)
		case slices.Contains(strings.Split(subPath, "/"), ".."):
			return fmt.Errorf("unable to provision SubPath `%s`: must not contain '..'", subPath)
		}
	}
	return nil
}

func checkUser(pod *corev1.Pod, spec *corev1.Container) error {
	security := securityOf(pod, spec)
	switch {
	case !ptr.Deref(security.RunAsNonRoot, false):
	case security.RunAsUser == nil && imageOf(spec).bare && commandOf(spec) != nil:
		return errors.New("container has runAsNonRoot and image will run as root")
	case ptr.Deref(security.RunAsUser, 1) == 0:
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

// serviceVariables describe the Services that the pod sees.
func (w *worker) serviceVariables(pod *corev1.Pod) environment {
	asName := func(text string) string { return strings.ToUpper(strings.ReplaceAll(text, "-", "_")) }
	env := environment{}
	for _, service := range w.kubelets.Network.Services(pod.Namespace, ptr.Deref(pod.Spec.EnableServiceLinks, true)) {
		prefix, address := asName(service.Name), service.Spec.ClusterIP
		env[prefix+"_SERVICE_HOST"] = address
		for i, port := range service.Spec.Ports {
			number, protocol := fmt.Sprint(port.Port), strings.ToLower(string(cmp.Or(port.Protocol, corev1.ProtocolTCP)))
			url := protocol + "://" + address + ":" + number
			if i == 0 {
				env[prefix+"_SERVICE_PORT"], env[prefix+"_PORT"] = number, url
			}
			if port.Name != "" {
				env[prefix+"_SERVICE_PORT_"+asName(port.Name)] = number
			}
			link := prefix + "_PORT_" + number + "_" + asName(protocol)
			maps.Copy(env, environment{link: url, link + "_PROTO": protocol, link + "_PORT": number, link + "_ADDR": address})
		}
	}
	return env
}

// envFileEntry is a comment, an empty line, or NAME='value'. A value that begins with a blank counts as none.
var envFileEntry = regexp.MustCompile(`\A[ \t]*(?:#.*|([^=\n]*[^=\s])=(?:'([^']*)'[ \t]*(?:#.*)?|[ \t].*))?(?:\n|\z)`)

func (w *worker) setFromFile(env environment, name string, pod *corev1.Pod, from *corev1.FileKeySelector) error {
	// The API server has checked that there is such a volume.
	i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == from.VolumeName })
	tree, _ := w.tree(pod, &pod.Spec.Volumes[i])
	content, err := tree.ReadFile(from.Path)
	if err != nil && tree.Disk().Incomplete() {
		w.kubelets.unmodelled(fmt.Sprintf("the variable %s is left out, since a program that is not modelled would write its file %s", name, from.Path))
		return nil
	}
	for rest := string(content); err == nil && rest != ""; {
		entry := envFileEntry.FindStringSubmatch(rest)
		switch {
		case entry == nil:
			err = errors.New("a line is malformed")
		case entry[1] == from.Key && entry[2] != "":
			env[name] = entry[2]
			return nil
		default:
			rest = rest[len(entry[0]):]
		}
	}
	switch {
	case err != nil:
		return errors.New("couldn't parse env file")
	case ptr.Deref(from.Optional, false):
		return nil
	}
	return fmt.Errorf("environment variable key %q not found in file %q", from.Key, from.Path)
}

package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// usualKustomization is kubebuilder's.
const usualKustomization = "config/default"

// shipment is one way in which a project is installed.
type shipment struct {
	// path is what messages call it.
	path string
	// controller has the keys that name it.
	controller reconcilers.Controller
	// whyNotUsual says what is wrong with kubebuilder's folder, if there is one.
	whyNotUsual string
	// passedOver has the mistakes in plain files that look like manifests.
	passedOver []error
	objects    []*unstructured.Unstructured
	crds       []apiextensionsv1.CustomResourceDefinition
}

// findShipment prefers kubebuilder's folder, unless that is of no use and another is.
func findShipment(dir, name string, found tree) (shipment, error) {
	if !slices.Contains(found.kustomizations, usualKustomization) {
		return mostComplete(dir, name, found, shipment{})
	}
	usual, err := readShipment(dir, usualKustomization, reconcilers.Controller{Kustomize: usualKustomization})
	var lack string
	switch {
	case err != nil:
		lack = "cannot be built"
		err = withAdvice(err)
	case len(usual.crds) == 0:
		lack = "has no CRD"
	case usual.missingSecret() != "":
		best, err := mostComplete(dir, name, found, usual)
		best.whyNotUsual = "mounts a Secret that you would have to supply"
		return best, err
	default:
		return usual, nil
	}
	// Loose files would be the parts of that very kustomization.
	found.manifests = nil
	if other, _ := mostComplete(dir, name, found, shipment{}); other.deploys() && len(other.crds) > 0 {
		other.whyNotUsual = lack
		return other, nil
	}
	if err != nil && len(found.charts) > 0 {
		if _, ofChart := mostComplete(dir, name, tree{charts: found.charts}, shipment{}); errors.Unwrap(ofChart) != nil {
			err = fmt.Errorf("%w\nA chart would do as well, but %w", err, errors.Unwrap(ofChart))
		}
	}
	return usual, err
}

// mostComplete returns the first of those that are better than a given one, or else that.
func mostComplete(dir, name string, found tree, best shipment) (shipment, error) {
	var failure error
	try := func(path string, controller reconcilers.Controller) {
		candidate, err := readShipment(dir, path, controller)
		if failure = cmp.Or(failure, err); err == nil && candidate.completeness() > best.completeness() {
			best = candidate
		}
	}
	for _, folder := range found.kustomizations {
		try(folder, reconcilers.Controller{Kustomize: folder})
	}
	for _, folder := range found.charts {
		try(folder, reconcilers.Controller{Name: name, Namespace: name + "-system", Helm: &reconcilers.Helm{Chart: folder}})
	}
	rendering := failure
	plain, mistakes := plainManifests(dir, found.manifests)
	for _, files := range plain {
		try(strings.Join(files, ", "), reconcilers.Controller{Manifests: files})
	}
	switch {
	case rendering != nil && !best.deploys():
		return best, withAdvice(rendering)
	case len(best.objects) == 0 && len(mistakes) > 0:
		return best, errors.Join(mistakes...)
	case len(best.controller.Manifests) > 0:
		best.passedOver = mistakes
	case len(best.objects) == 0:
		return best, fmt.Errorf("%s has no kustomization, chart or manifests; generate them, or write the Controller file as docs/operators.md shows", dir)
	}
	return best, nil
}

func withAdvice(err error) error {
	if _, isURL := errors.AsType[*build.MissingDownload](err); isURL {
		return fmt.Errorf("%w\nWrite that file as %s; docs/operators.md shows how", err, path.Join(UsualFolder, ControllerFile))
	}
	return fmt.Errorf("%w\nIf a file is generated, run make manifests first", err)
}

// plainManifests returns each file of objects by itself, and then together those below each top folder.
func plainManifests(dir string, files []string) (candidates [][]string, mistakes []error) {
	below := map[string][]string{}
	for _, file := range files {
		if _, err := build.ReadObjects(filepath.Join(dir, file)); err != nil {
			if content, _ := os.ReadFile(filepath.Join(dir, file)); bytes.Contains(yamlfile.Text(content), []byte("apiVersion")) {
				mistakes = append(mistakes, err)
			}
			continue
		}
		top, _, _ := strings.Cut(path.Dir(file), "/")
		candidates, below[top] = append(candidates, []string{file}), append(below[top], file)
	}
	for _, top := range slices.Sorted(maps.Keys(below)) {
		candidates = append(candidates, below[top])
	}
	return candidates, mistakes
}

func readShipment(dir, path string, controller reconcilers.Controller) (shipment, error) {
	s := shipment{path: path, controller: controller}
	documents, err := build.Survey(controller, dir)
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document); err != nil {
			return s, fmt.Errorf("%s: %w", path, err)
		}
		if s.objects = append(s.objects, object); object.GetKind() == "CustomResourceDefinition" {
			var crd apiextensionsv1.CustomResourceDefinition
			if err := json.Unmarshal(document, &crd); err != nil {
				return s, fmt.Errorf("%s: the CRD %s: %w", path, object.GetName(), err)
			}
			s.crds = append(s.crds, crd)
		}
	}
	return s, err
}

func (s shipment) deploys() bool {
	return slices.ContainsFunc(s.objects, func(object *unstructured.Unstructured) bool { return len(images.Containers(object)) > 0 })
}

// missingSecret returns one that its pods mount, and that the user would have to supply, or "".
func (s shipment) missingSecret() string {
	supplied := sets.New[string]()
	for _, object := range s.objects {
		if issued, _, _ := unstructured.NestedString(object.Object, "spec", "secretName"); issued != "" || object.GetKind() == "Secret" {
			supplied.Insert(cmp.Or(issued, object.GetName()))
		}
	}
	for _, workload := range images.Hosts(s.objects) {
		var deployment appsv1.Deployment
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &deployment) // the API server says what is wrong
		for _, volume := range deployment.Spec.Template.Spec.Volumes {
			if secret := volume.Secret; secret != nil && !ptr.Deref(secret.Optional, false) && !supplied.Has(secret.SecretName) {
				return secret.SecretName
			}
		}
	}
	return ""
}

// completeness counts what an installation needs, the most important first.
func (s shipment) completeness() (score int) {
	kinds := sets.New[string]()
	for _, object := range s.objects {
		kinds.Insert(object.GetKind())
	}
	for _, has := range []bool{s.deploys(), len(s.crds) > 0, s.missingSecret() == "", kinds.HasAny("ClusterRoleBinding", "RoleBinding"), kinds.HasAny("ClusterRole", "Role"), kinds.Has("ServiceAccount"), len(kinds) > 0} {
		if score *= 2; has {
			score++
		}
	}
	// Loose files may be parts of one whole. A file that is the whole has them all by itself, and comes first.
	if score *= 1000; len(s.controller.Manifests) > 0 {
		for _, crd := range s.crds {
			kinds.Insert(crd.Name)
		}
		return score + min(len(kinds), 500) - 600
	}
	return score
}

// addOnGroups returns the API groups of its objects that neither Kubernetes nor its own CRDs serve.
func (s shipment) addOnGroups() []string {
	groups := sets.New[string]()
	for _, object := range s.objects {
		// The group of a CRD has a dot, so any other is a mistake.
		if group := object.GroupVersionKind().Group; strings.Contains(group, ".") && !scheme.Scheme.IsGroupRegistered(group) {
			groups.Insert(group)
		}
	}
	groups.Delete(apiextensionsv1.GroupName, "apiregistration.k8s.io")
	for _, crd := range s.crds {
		groups.Delete(crd.Spec.Group)
	}
	return sets.List(groups)
}

// managerAccount returns the namespace/name of the service account of the workload that runs the manager, if a run
// could not tell it from the others. Otherwise it returns "".
func (s shipment) managerAccount(mapping images.Mapping, manager string) (account string) {
	accounts := sets.New[string]()
	for _, workload := range images.Hosts(s.objects) {
		own := cmp.Or(workload.GetNamespace(), s.controller.Namespace, metav1.NamespaceDefault) + "/" + images.ServiceAccount(workload)
		accounts.Insert(own)
		for _, container := range images.Containers(workload) {
			if pkg, _ := mapping.Package(container.Image()); pkg == manager {
				account = cmp.Or(account, own)
			}
		}
	}
	if len(accounts) < 2 {
		return ""
	}
	return account
}

// intendedNamespace is where the bindings expect the service account of a workload that names no namespace, or "".
func (s shipment) intendedNamespace() string {
	for _, workload := range images.Hosts(s.objects) {
		for _, object := range s.objects {
			var binding rbacv1.RoleBinding
			if workload.GetNamespace() != "" || !strings.HasSuffix(object.GetKind(), "RoleBinding") ||
				runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &binding) != nil {
				continue
			}
			for _, subject := range binding.Subjects {
				if subject.Kind == rbacv1.ServiceAccountKind && subject.Name == images.ServiceAccount(workload) && subject.Namespace != "" {
					return subject.Namespace
				}
			}
		}
	}
	return ""
}

// namespace is that of the first workload or, without one, of any object. It may be "".
func (s shipment) namespace() (found string) {
	for _, object := range s.objects {
		if len(images.Containers(object)) > 0 {
			return cmp.Or(object.GetNamespace(), s.controller.Namespace)
		}
		found = cmp.Or(found, object.GetNamespace())
	}
	return found
}

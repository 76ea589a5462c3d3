package builtin

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// ServedAPIs returns what a version of Kubernetes serves by default, as "apps/v1" and "apps/v1/Deployment". That is
// no alpha or beta version. Kinds that are newer than client-go are missing.
func ServedAPIs(kubernetes string) []string {
	apis := []string{
		"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService",
	}
	running, err := version.ParseGeneric(kubernetes)
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		object, isObject := reflect.New(goType).Interface().(metav1.Object)
		if !isObject || len(kind.Version) != len("v1") {
			continue
		}
		if dated, isDated := object.(interface{ APILifecycleIntroduced() (major, minor int) }); isDated && err == nil {
			if _, minor := dated.APILifecycleIntroduced(); uint(minor) > running.Minor() {
				continue
			}
		}
		apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

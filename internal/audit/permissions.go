package audit

import (
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lockstep/lockstep/internal/images"
)

// permission is as in "deployments.apps create". Which way of reading a client picks is not the operator's choice.
func permission(group, resource, verb string) string {
	if verb == "get" || verb == "list" || verb == "watch" {
		verb = "read"
	}
	resource, subresource, _ := strings.Cut(resource, "/")
	return strings.TrimSuffix(strings.TrimSuffix(resource+"."+group, ".")+"/"+subresource, "/") + " " + verb
}

// Granted returns the permissions of an operator's service accounts, without those that have wildcards.
func Granted(objects []*unstructured.Unstructured) (granted []string) {
	var accounts, roles []string
	for _, workload := range images.Hosts(objects) {
		accounts = append(accounts, images.ServiceAccount(workload))
	}
	for _, object := range objects {
		binding := decode[rbacv1.RoleBinding](object, "RoleBinding")
		if slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return slices.Contains(accounts, s.Name) }) {
			roles = append(roles, binding.RoleRef.Kind+"/"+binding.RoleRef.Name)
		}
	}
	for _, object := range objects {
		if slices.Contains(roles, object.GetKind()+"/"+object.GetName()) {
			for _, rule := range decode[rbacv1.Role](object, "Role").Rules {
				granted = append(granted, permissionsOf(rule)...)
			}
		}
	}
	slices.Sort(granted)
	// An admission plugin asks about finalizers, which no request shows.
	return slices.DeleteFunc(slices.Compact(granted), func(p string) bool { return strings.Contains(p, "*") || strings.Contains(p, "/finalizers") })
}

func permissionsOf(rule rbacv1.PolicyRule) (all []string) {
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				all = append(all, permission(group, resource, verb))
			}
		}
	}
	return all
}

// decode returns nothing for another kind.
func decode[T any](object *unstructured.Unstructured, kind string) (typed T) {
	if strings.TrimPrefix(object.GetKind(), "Cluster") == kind {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed) // the API server has taken it
	}
	return typed
}

// Used returns the permissions that the operator's requests have needed.
func (c Conduct) Used() (used []string) {
	for _, r := range c.Requests(0) {
		used = append(used, permission(r.Group, r.Resource, r.Verb))
		// An apply or an update that makes its object needs both. A Lease is made before the trace begins.
		if r.Code == http.StatusCreated || r.Resource == "leases" {
			used = append(used, permission(r.Group, r.Resource, "create"))
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

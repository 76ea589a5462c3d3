package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// serviceAccount returns the one that a plain process acts as: that of the workload which would run it, whatever is
// bound to that. It is empty, for an administrator, only if the manifests have no workload and name no account.
func (m *manifests) serviceAccount(controller reconcilers.Controller) (types.NamespacedName, error) {
	if namespace, name, named := strings.Cut(controller.ServiceAccount, "/"); named {
		return types.NamespacedName{Namespace: namespace, Name: name}, nil
	}
	home := cmp.Or(controller.Namespace, metav1.NamespaceDefault)
	var accounts []types.NamespacedName
	var names []string
	for _, workload := range images.Hosts(m.hosting) {
		account := types.NamespacedName{Namespace: cmp.Or(workload.GetNamespace(), home), Name: images.ServiceAccount(workload)}
		if !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
			names = append(names, account.String())
		}
	}
	switch len(accounts) {
	case 0:
		return m.accountWithoutWorkload(home), nil
	case 1:
		return accounts[0], nil
	}
	return types.NamespacedName{}, fmt.Errorf("its workloads have several service accounts (%s); say in the Controller which one the program acts as, "+
		"such as serviceAccount: %s", strings.Join(names, ", "), names[0])
}

// accountWithoutWorkload prefers a ServiceAccount of the manifests to a binding's subject, which may be misspelt.
func (m *manifests) accountWithoutWorkload(home string) types.NamespacedName {
	var declared, bound []types.NamespacedName
	for _, object := range m.others {
		namespace := cmp.Or(object.GetNamespace(), home)
		switch object.GroupVersionKind().GroupKind().String() {
		case rbacv1.ServiceAccountKind:
			declared = append(declared, types.NamespacedName{Namespace: namespace, Name: object.GetName()})
		case "RoleBinding." + rbacv1.GroupName, "ClusterRoleBinding." + rbacv1.GroupName:
			var binding rbacv1.RoleBinding
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &binding) // the API server says what is wrong
			for _, subject := range binding.Subjects {
				if subject.Kind == rbacv1.ServiceAccountKind {
					bound = append(bound, types.NamespacedName{Namespace: cmp.Or(subject.Namespace, namespace), Name: subject.Name})
				}
			}
		}
	}
	both := slices.DeleteFunc(slices.Clone(declared), func(account types.NamespacedName) bool { return !slices.Contains(bound, account) })
	return cmp.Or(slices.Concat(both, declared, bound)...)
}

package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/spelling"
)

// apply is server-side, so that an upgrade keeps what a program has added, such as a caBundle.
func (c *Cluster) apply(ctx context.Context, m *member, objects []*unstructured.Unstructured) error {
	return c.send(ctx, m, objects, applyOne)
}

// write gives one object to the API server.
type write func(context.Context, client.Client, *unstructured.Unstructured) error

// send refuses what kubectl and Helm would, and reports all such mistakes together.
func (c *Cluster) send(ctx context.Context, m *member, objects []*unstructured.Unstructured, write write) error {
	if len(objects) == 0 {
		return nil
	}
	api, err := client.New(c.DirectConfig(), client.Options{})
	if err != nil {
		return err
	}
	api = client.WithFieldValidation(api, metav1.FieldValidationStrict)
	var mistakes []error
	for _, object := range objects {
		namespaced, err := api.IsObjectNamespaced(object)
		switch {
		case meta.IsNoMatchError(err):
			err = c.leaveOut(m, object)
		case err == nil:
			if namespaced {
				object.SetNamespace(m.keyOf(object).Namespace)
			}
			err = write(ctx, api, object.DeepCopy())
		}
		if err == nil {
			continue
		}
		err = fmt.Errorf("installing %s %s of %s: %w", object.GetKind(), object.GetName(), m.name, err)
		if !badinput.Is(err) && !apierrors.IsBadRequest(err) && !apierrors.IsInvalid(err) {
			return errors.Join(append(mistakes, err)...)
		}
		mistakes = append(mistakes, err)
	}
	return badinput.Mark(errors.Join(mistakes...))
}

func applyOne(ctx context.Context, api client.Client, object *unstructured.Unstructured) error {
	if object.GetName() == "" {
		return api.Create(ctx, object)
	}
	err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(installer), client.ForceOwnership)
	// kubectl and Helm take a list with a key twice, as an env may be. A create does too, and names an unknown field plainly.
	if err == nil || !strings.Contains(err.Error(), "failed to create typed patch object") {
		return err
	}
	if err := api.Create(ctx, object.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return api.Patch(ctx, object, client.Merge)
}

// validate has the API server read an object that is not installed. What comes after the reading may depend on
// others that are not, and does not count.
func validate(ctx context.Context, api client.Client, object *unstructured.Unstructured) error {
	if err := api.Create(ctx, object, client.DryRunAll); apierrors.IsBadRequest(err) {
		return err
	}
	return nil
}

// leaveOut passes over an object whose kind is not served, if it is for an optional add-on that does not run here.
func (c *Cluster) leaveOut(m *member, object *unstructured.Unstructured) error {
	api, err := discovery.NewDiscoveryClientForConfig(c.DirectConfig())
	if err != nil {
		return err
	}
	_, served, err := api.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	kind := object.GroupVersionKind()
	problem, isServed := whyNotServed(kind, served)
	if isServed || !slices.Contains(m.plan.Controller.OptionalGroups, kind.Group) {
		return badinput.Errorf("%s", problem)
	}
	m.leftOut = append(m.leftOut, kind.GroupKind().String()+" "+object.GetName())
	return nil
}

// whyNotServed words the mistake, and reports whether the cluster has anything of the kind's group.
func whyNotServed(kind schema.GroupVersionKind, served []*metav1.APIResourceList) (problem string, hasGroup bool) {
	var siblings, versions, elsewhere []string
	for _, list := range served {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // it is the API server's
		for _, resource := range list.APIResources {
			switch {
			case strings.Contains(resource.Name, "/"):
			case version.Group == kind.Group && resource.Kind == kind.Kind:
				versions = append(versions, list.GroupVersion)
			case version.Group == kind.Group:
				siblings = append(siblings, resource.Kind)
			case resource.Kind == kind.Kind:
				elsewhere = append(elsewhere, list.GroupVersion)
			}
		}
	}
	hasGroup = len(siblings)+len(versions) > 0
	problem = fmt.Sprintf("the cluster has no kind %s in %s", kind.Kind, kind.GroupVersion())
	if len(versions) == 0 {
		versions = elsewhere
	}
	if len(versions) > 0 {
		problem += "; it has one in " + strings.Join(slices.Sorted(slices.Values(versions)), " and ")
	} else {
		problem += spelling.Hint(kind.Kind, slices.Sorted(slices.Values(siblings)))
	}
	if !hasGroup && strings.Contains(kind.Group, ".") {
		problem += fmt.Sprintf(". If it is for an add-on, name the Controller of that in requires or, to leave it out, add optionalGroups: [%s]", kind.Group)
	}
	return problem, hasGroup
}

package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

// usableTimeout bounds the wait for a new CRD or namespace to become usable. The scenario may have stopped
// what makes it so, and then goes on without.
const usableTimeout = 10 * time.Second

var (
	namespaceKind      = schema.GroupKind{Kind: "Namespace"}
	serviceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
)

func parseManifest(manifest scenarios.Manifest) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(manifest.Object) != nil {
		// The decoder's error quotes the manifest, which may be a Secret.
		return nil, badinput.Errorf("a manifest must be an object with an apiVersion and a kind")
	}
	return object, nil
}

func manifestName(object *unstructured.Unstructured) string {
	return strings.ToLower(object.GetKind()) + "/" + cmp.Or(object.GetName(), object.GetGenerateName()+"*")
}

// appliedCRDs lets a never be about a kind that a step brings.
func appliedCRDs(run scenarios.Run) []apiextensionsv1.CustomResourceDefinitionSpec {
	var crds []apiextensionsv1.CustomResourceDefinitionSpec
	for _, step := range run.Steps {
		if step.Manifests() == nil {
			continue
		}
		for _, manifest := range *step.Manifests() {
			// A malformed one is the API server's to reject.
			var crd apiextensionsv1.CustomResourceDefinition
			if json.Unmarshal(manifest.Object, &crd) == nil && crd.GroupVersionKind().GroupKind() == observe.CRDKind {
				crds = append(crds, crd.Spec)
			}
		}
	}
	return crds
}

func (p *player) apply(ctx context.Context, step *scenarios.Step, w *writes) error {
	for _, manifest := range *step.Manifests() {
		filled, err := p.fill(manifest.Object)
		if err != nil {
			return err
		}
		object, err := parseManifest(scenarios.Manifest{Object: filled})
		if err != nil {
			return err
		}
		name := object.GetName()
		for i := range max(step.Copies, 1) {
			if step.Copies > 0 && name != "" {
				object.SetName(fmt.Sprintf("%s-%d", name, i))
			}
			if err := p.applyObject(ctx, object, step.Create != nil, w); err != nil {
				return fmt.Errorf("%s: %w", manifestName(object), err)
			}
		}
	}
	return nil
}

func (p *player) applyObject(ctx context.Context, object *unstructured.Unstructured, onlyCreates bool, w *writes) error {
	kind, err := p.kinds.Of(ctx, object.GroupVersionKind())
	if err != nil {
		return err
	}
	scope := checks.Scope{Kind: kind, Name: object.GetName()}
	if kind.Namespaced {
		scope.Namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
	}
	object.SetNamespace(scope.Namespace)
	manifest, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	key := observe.Key{Kind: kind.Stored(), Namespace: scope.Namespace, Name: scope.Name}
	// The world is a little behind, so it only says which of the two to try first.
	var answer []byte
	if onlyCreates {
		answer, err = p.create(ctx, scope, manifest)
	} else if p.world.Get(key) != nil {
		if answer, err = p.update(ctx, scope, p.applied[key], manifest); apierrors.IsNotFound(err) {
			answer, err = p.create(ctx, scope, manifest)
		}
	} else if answer, err = p.create(ctx, scope, manifest); apierrors.IsAlreadyExists(err) && scope.Name != "" {
		answer, err = p.update(ctx, scope, p.applied[key], manifest)
	}
	if err != nil {
		return err
	}
	p.applied[key] = manifest
	w.add(answer)
	return p.waitUntilUsable(ctx, key)
}

func (p *player) create(ctx context.Context, scope checks.Scope, manifest []byte) ([]byte, error) {
	scope.Name = ""
	return p.api.do(ctx, call{method: http.MethodPost, Scope: scope, body: manifest})
}

// update merges three ways, as "kubectl apply" does: what the previous manifest had and this one lacks is
// removed, and what others have set stays.
func (p *player) update(ctx context.Context, scope checks.Scope, previous, manifest []byte) ([]byte, error) {
	current, err := p.api.do(ctx, call{method: http.MethodGet, Scope: scope})
	if err != nil {
		return nil, err
	}
	patchType, patch, err := threeWayPatch(scope.Kind.GroupVersionKind, previous, manifest, current)
	if err != nil {
		return nil, badinput.Errorf("it cannot be merged into the existing object: %v", err)
	}
	return p.api.do(ctx, call{method: http.MethodPatch, Scope: scope, contentType: string(patchType), body: patch})
}

func threeWayPatch(kind schema.GroupVersionKind, previous, manifest, current []byte) (types.PatchType, []byte, error) {
	if typed, err := scheme.Scheme.New(kind); err == nil {
		fields, err := strategicpatch.NewPatchMetaFromStruct(typed)
		if err != nil {
			return "", nil, err
		}
		patch, err := strategicpatch.CreateThreeWayMergePatch(previous, manifest, current, fields, true)
		return types.StrategicMergePatchType, patch, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(previous, manifest, current)
	return types.MergePatchType, patch, err
}

// waitUntilUsable lets the next manifest rely on this one: a CRD's kind is served only once it is
// established, and a namespace takes pods only once it has its service account.
func (p *player) waitUntilUsable(ctx context.Context, key observe.Key) error {
	var usable func() bool
	switch key.Kind {
	case observe.CRDKind:
		usable = func() bool {
			crd := p.world.Get(key)
			return crd != nil && checks.HasCondition(crd.Object, "Established")
		}
	case namespaceKind:
		usable = func() bool {
			return p.world.Get(observe.Key{Kind: serviceAccountKind, Namespace: key.Name, Name: "default"}) != nil
		}
	default:
		return nil
	}
	_, err := p.advanceUntil(ctx, p.Clock.Now().Add(usableTimeout), usable)
	return err
}

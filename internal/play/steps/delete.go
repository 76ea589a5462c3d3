package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/scenarios"
)

var podKind = schema.GroupKind{Kind: "Pod"}

func deleteOptions(spec *scenarios.Delete) metav1.DeleteOptions {
	options := metav1.DeleteOptions{
		TypeMeta:          metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		PropagationPolicy: new(cmp.Or(spec.Propagation, metav1.DeletePropagationBackground)),
	}
	if spec.GracePeriod != nil {
		options.GracePeriodSeconds = new(int64(spec.GracePeriod.Duration / time.Second))
	}
	return options
}

func (p *player) delete(ctx context.Context, spec *scenarios.Delete, target checks.Target, w *writes) error {
	options := deleteOptions(spec)
	options.Preconditions = metav1.NewUIDPreconditions(string(target.UID))
	err := p.remove(ctx, call{method: http.MethodDelete, Scope: scopeOf(target)}, options, w, target)
	if apierrors.IsNotFound(err) {
		// It was there when it was selected. Deleting an earlier target may have taken it along.
		w.deleted[target.UID] = true
		return nil
	}
	return err
}

func (p *player) deleteCollection(ctx context.Context, spec *scenarios.Delete, scope checks.Scope, targets []checks.Target, w *writes) error {
	return p.remove(ctx, call{method: http.MethodDelete, Scope: scope, labels: spec.Labels}, deleteOptions(spec), w, targets...)
}

func (p *player) evict(ctx context.Context, target checks.Target, w *writes) error {
	if target.API.GroupKind() != podKind {
		return badinput.Errorf("only pods can be evicted")
	}
	eviction := policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(target.UID))},
	}
	return p.remove(ctx, call{method: http.MethodPost, Scope: scopeOf(target), subresource: "eviction"}, eviction, w, target)
}

// remove makes a call that starts the deletion of the targets.
func (p *player) remove(ctx context.Context, c call, body any, w *writes, targets ...checks.Target) (err error) {
	if c.body, err = json.Marshal(body); err != nil {
		return err
	}
	if _, err := p.api.do(ctx, c); err != nil {
		return err
	}
	for _, target := range targets {
		w.deleted[target.UID] = true
	}
	return nil
}

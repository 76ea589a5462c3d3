package shop

import (
	"context"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const finalizer = "shop.example.com/listing"

type SiteReconciler struct {
	client.Client
	// Direct has no cache.
	Direct client.Reader
	Config *rest.Config
	// started has the sites that this process has started.
	started sync.Map
}

func Register(manager ctrl.Manager, shared client.Client) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&Site{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).
		Complete(&SiteReconciler{Client: shared, Direct: manager.GetAPIReader(), Config: manager.GetConfig()})
}

// visit is one reconcile.
type visit struct {
	*SiteReconciler
	site *Site
}

func (v visit) has(bug string) bool { return v.site.Spec.Bug == bug }

func (r *SiteReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	v := visit{r, &Site{}}
	if err := r.Get(ctx, request.NamespacedName, v.site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if v.site.DeletionTimestamp != nil {
		return ctrl.Result{}, v.close(ctx)
	}
	if controllerutil.AddFinalizer(v.site, finalizer) {
		err := r.Update(ctx, v.site)
		if apierrors.IsConflict(err) && v.has("drops-conflict") {
			return ctrl.Result{}, nil
		}
		if err != nil {
			return ctrl.Result{}, err
		}
	}
	if v.site.Status.Started == nil {
		r.started.Store(v.site.UID, true)
		if err := v.setStatus(ctx, func(s *SiteStatus) { s.Started = new(metav1.Now()) }); err != nil {
			return ctrl.Result{}, err
		}
	}
	left := time.Until(v.site.Status.Started.Add(time.Duration(v.site.Spec.TrialSeconds) * time.Second))
	var result ctrl.Result
	_, hasTimer := r.started.Load(v.site.UID)
	if v.site.Spec.TrialSeconds > 0 && left > 0 && (hasTimer || !v.has("sets-timer-once")) {
		result.RequeueAfter = left
	}
	for _, part := range []func(context.Context) error{v.list, v.giveKey, v.bill, v.migrate} {
		if err := part(ctx); err != nil {
			return ctrl.Result{}, err
		}
	}
	server, err := v.serve(ctx)
	if err != nil || v.site.Spec.Server && server == nil {
		return result, err
	}
	if err := v.configure(ctx, server); err != nil {
		return ctrl.Result{}, err
	}
	if err := v.announce(ctx, server); err != nil {
		return ctrl.Result{}, err
	}
	if err := v.conclude(ctx, v.site.Spec.TrialSeconds > 0 && left <= 0); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

func (v visit) conclude(ctx context.Context, expired bool) error {
	before := v.site.DeepCopyObject().(*Site).Status
	v.site.Status.Config = v.site.Spec.Config
	meta.SetStatusCondition(&v.site.Status.Conditions, metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Open"})
	if expired {
		meta.SetStatusCondition(&v.site.Status.Conditions, metav1.Condition{Type: "Expired", Status: metav1.ConditionTrue, Reason: "TrialOver"})
	}
	if reflect.DeepEqual(before, v.site.Status) {
		return nil
	}
	err := v.Status().Update(ctx, v.site) // site: conclusion
	if !apierrors.IsConflict(err) && v.has("drops-status-error") {
		return nil
	}
	return err
}

func (v visit) setStatus(ctx context.Context, change func(*SiteStatus)) error {
	change(&v.site.Status)
	return v.Status().Update(ctx, v.site)
}

// close takes the site off the listings, which it does not own.
func (v visit) close(ctx context.Context) error {
	unlist := func(ctx context.Context) error {
		err := client.IgnoreNotFound(v.Delete(ctx, v.listing()))
		if v.has("drops-delete-error") {
			return nil
		}
		return err
	}
	steps := []func(context.Context) error{unlist, v.letGo}
	if v.has("lets-go-first") {
		steps = []func(context.Context) error{v.letGo, unlist}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (v visit) letGo(ctx context.Context) error {
	if !controllerutil.RemoveFinalizer(v.site, finalizer) {
		return nil
	}
	err := v.Update(ctx, v.site)
	if (apierrors.IsNotFound(err) || apierrors.IsConflict(err)) && v.has("creates-or-updates") {
		again := &Site{ObjectMeta: metav1.ObjectMeta{Namespace: v.site.Namespace, Name: v.site.Name}, Spec: v.site.Spec}
		return v.Create(ctx, again)
	}
	return client.IgnoreNotFound(err)
}

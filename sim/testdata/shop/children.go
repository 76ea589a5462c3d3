package shop

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func (v visit) child(role string) metav1.ObjectMeta {
	owner := metav1.OwnerReference{APIVersion: "shop.example.com/v1", Kind: "Site", Name: v.site.Name, UID: v.site.UID, Controller: new(true)}
	return metav1.ObjectMeta{
		Namespace: v.site.Namespace, Name: v.site.Name + "-" + role, Labels: map[string]string{role: v.site.Name},
		OwnerReferences: []metav1.OwnerReference{owner},
	}
}

func (v visit) listing() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: v.site.Namespace, Name: v.site.Name + "-listing"}}
}

// list shows the site at the price of the day, if there is one.
func (v visit) list(ctx context.Context) error {
	listing := v.listing()
	if err := v.Get(ctx, client.ObjectKeyFromObject(listing), listing); !apierrors.IsNotFound(err) {
		return err
	}
	// Nothing would collect the listing of a site that only the cache still has.
	var fresh Site
	if err := v.Direct.Get(ctx, client.ObjectKeyFromObject(v.site), &fresh); err != nil || fresh.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	var prices corev1.ConfigMap
	err := v.Direct.Get(ctx, client.ObjectKey{Namespace: v.site.Namespace, Name: "prices"}, &prices)
	if client.IgnoreNotFound(err) != nil && !v.has("ignores-read-error") {
		return err
	}
	listing.Data = map[string]string{"price": prices.Data["site"]}
	return client.IgnoreAlreadyExists(v.Create(ctx, listing))
}

func (v visit) giveKey(ctx context.Context) error {
	key := &corev1.Secret{ObjectMeta: v.child("key")}
	if v.site.Status.HasKey {
		err := v.Direct.Get(ctx, client.ObjectKeyFromObject(key), &corev1.Secret{})
		_, isKnown := v.started.Load(v.site.UID)
		if err != nil && v.has("takes-error-for-absence") || !isKnown && v.has("replaces-key-on-start") {
			key.Labels["replaced"] = "true"
			return v.Update(ctx, key)
		}
		if err != nil && v.has("trusts-a-nil") {
			var none *corev1.Secret
			key.Data = none.Data
		}
		return err
	}
	err := v.Create(ctx, key)
	if !v.has("insists-on-creating") {
		err = client.IgnoreAlreadyExists(err)
	}
	if err != nil {
		return err
	}
	return v.setStatus(ctx, func(s *SiteStatus) { s.HasKey = true })
}

// bill charges once.
func (v visit) bill(ctx context.Context) error {
	if v.site.Status.Billed {
		return nil
	}
	account := &corev1.ConfigMap{ObjectMeta: v.child("account"), Data: map[string]string{"charges": "1"}}
	err := v.Create(ctx, account)
	if apierrors.IsAlreadyExists(err) && v.has("counts-up") {
		// It has made sure that its cache is right, and still charges again.
		var fresh Site
		if err := v.Direct.Get(ctx, client.ObjectKeyFromObject(v.site), &fresh); err != nil || fresh.Status.Billed {
			return err
		}
		account.Data["charges"] = strconv.Itoa(2)
		err = v.Update(ctx, account)
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return v.setStatus(ctx, func(s *SiteStatus) { s.Billed = true })
}

// configure writes the configuration, and has the server load it.
func (v visit) configure(ctx context.Context, server *corev1.Pod) error {
	write := func(role string) (controllerutil.OperationResult, error) {
		file := &corev1.ConfigMap{ObjectMeta: v.child(role)}
		return controllerutil.CreateOrUpdate(ctx, v.Client, file, func() error { // site: configuration
			file.Data = map[string]string{"config": v.site.Spec.Config}
			return nil
		})
	}
	written, err := write("config")
	if err != nil {
		return err
	}
	var loaded corev1.ConfigMap
	err = v.Get(ctx, client.ObjectKey{Namespace: v.site.Namespace, Name: v.child("loaded").Name}, &loaded)
	isDue := loaded.Data["config"] != v.site.Spec.Config
	if err == nil && v.has("reloads-on-update") {
		isDue = written == controllerutil.OperationResultUpdated
	}
	if !isDue || client.IgnoreNotFound(err) != nil {
		return client.IgnoreNotFound(err)
	}
	if v.has("marks-before-loading") {
		if _, err := write("loaded"); err != nil {
			return err
		}
		return v.reload(ctx, server)
	}
	if err := v.reload(ctx, server); err != nil {
		return err
	}
	_, err = write("loaded")
	return err
}

// Package storage stands in for the driver of every StorageClass. It makes, clones, grows, attaches and deletes volumes,
// whose files are in memory. The real controllers bind them, and decide where they are attached.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	annotations "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/filetree"
)

// DefaultClass is named and binds as on kind.
const DefaultClass = "standard"

const (
	ownProvisioner = "lockstep/memory"
	// ownDriver is that of each volume that was made here.
	ownDriver = "memory.lockstep.invalid"
)

// Driver is safe for concurrent use.
type Driver struct {
	client      kubernetes.Interface
	informers   informers.SharedInformerFactory
	claims      corelisters.PersistentVolumeClaimLister
	volumes     corelisters.PersistentVolumeLister
	classes     storagelisters.StorageClassLister
	drivers     storagelisters.CSIDriverLister
	attachments storagelisters.VolumeAttachmentLister
	unmodelled  func(string)

	mu      sync.Mutex
	content map[string]*filetree.Tree
}

// New registers its informers, which the caller starts.
func New(client kubernetes.Interface, shared informers.SharedInformerFactory, unmodelled func(string)) *Driver {
	return &Driver{
		client: client, informers: shared, unmodelled: unmodelled, content: map[string]*filetree.Tree{},
		claims: shared.Core().V1().PersistentVolumeClaims().Lister(), volumes: shared.Core().V1().PersistentVolumes().Lister(),
		classes: shared.Storage().V1().StorageClasses().Lister(), drivers: shared.Storage().V1().CSIDrivers().Lister(),
		attachments: shared.Storage().V1().VolumeAttachments().Lister(),
	}
}

// Start creates the default class, unless a Controller has brought one of its name. The driver works until ctx ends.
func (d *Driver) Start(ctx context.Context) error {
	_, err := d.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: DefaultClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: ownProvisioner, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer), AllowVolumeExpansion: new(true),
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	// A claim's key has a namespace, and that of a volume or an attachment has none.
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]())
	context.AfterFunc(ctx, queue.ShutDown)
	add := func(object any) { queue.Add(cache.MetaObjectToName(object.(metav1.Object))) }
	core := d.informers.Core().V1()
	for _, informer := range []cache.SharedIndexInformer{
		core.PersistentVolumeClaims().Informer(), core.PersistentVolumes().Informer(), d.informers.Storage().V1().VolumeAttachments().Informer(),
	} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, object any) { add(object) }}); err != nil {
			return err
		}
	}
	go d.work(ctx, queue)
	return nil
}

func (d *Driver) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[cache.ObjectName]) {
	for key, over := queue.Get(); !over; key, over = queue.Get() {
		var err error
		if claim, missing := d.claims.PersistentVolumeClaims(key.Namespace).Get(key.Name); missing == nil {
			err = cmp.Or(d.provision(ctx, claim), d.expand(ctx, claim))
		} else if volume, missing := d.volumes.Get(key.Name); missing == nil && key.Namespace == "" {
			err = d.reclaim(ctx, volume)
		} else if attachment, missing := d.attachments.Get(key.Name); missing == nil && key.Namespace == "" {
			err = d.attach(ctx, attachment)
		}
		if err == nil {
			queue.Forget(key)
		} else {
			klog.FromContext(ctx).Info("The storage driver will try again", "object", key, "err", err)
			queue.AddRateLimited(key)
		}
		queue.Done(key)
	}
}

// provision waits for the annotation with which the real controller asks for a volume.
func (d *Driver) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	name, provisioner := "pvc-"+string(claim.UID), claim.Annotations[annotations.AnnStorageProvisioner]
	if _, missing := d.volumes.Get(name); missing == nil || provisioner == "" || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil {
		return nil
	}
	class, err := d.classes.Get(annotations.GetPersistentVolumeClaimClass(claim))
	if err != nil {
		return err
	}
	if provisioner != ownProvisioner {
		d.unmodelled(fmt.Sprintf("the provisioner %s is not modelled: its claims get plain, empty volumes", provisioner))
	}
	var original *corev1.PersistentVolume
	if source := claim.Spec.DataSourceRef; source != nil && source.Kind != "PersistentVolumeClaim" {
		d.unmodelled(fmt.Sprintf("a claim whose dataSource is a %s is not modelled, and stays Pending", source.Kind))
		return nil
	} else if source != nil {
		if original, err = d.Volume(ptr.Deref(source.Namespace, claim.Namespace), source.Name); err != nil {
			return err
		}
	}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{annotations.AnnDynamicallyProvisioned: provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: ownDriver, VolumeHandle: name}},
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:            claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: class.Name, PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			ClaimRef: &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
	}
	if original != nil {
		clone := filetree.NewTree()
		d.Content(original).CopyTo(clone)
		d.mu.Lock()
		d.content[contentKey(volume)] = cmp.Or(d.content[contentKey(volume)], clone)
		d.mu.Unlock()
	}
	if _, err = d.client.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func isProvisioned(volume *corev1.PersistentVolume) bool {
	return volume.Spec.CSI != nil && volume.Spec.CSI.Driver == ownDriver
}

// contentKey lets the files of a disk outlive the object that stands for it.
func contentKey(volume *corev1.PersistentVolume) string {
	if csi := volume.Spec.CSI; csi != nil {
		return csi.Driver + "^" + csi.VolumeHandle
	}
	return string(volume.UID)
}

// attach is what a driver's attacher does. Detaching takes no time, so it needs no finalizer.
func (d *Driver) attach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	if attachment.Status.Attached || attachment.DeletionTimestamp != nil {
		return nil
	}
	patch := []byte(`{"status": {"attached": true}}`)
	_, err := d.client.StorageV1().VolumeAttachments().Patch(ctx, attachment.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// AttachedAs returns the name by which a Node's status knows a volume, or "" if it needs no attaching.
func (d *Driver) AttachedAs(volume *corev1.PersistentVolume) corev1.UniqueVolumeName {
	if volume.Spec.CSI == nil {
		return ""
	}
	if driver, err := d.drivers.Get(volume.Spec.CSI.Driver); err == nil && !ptr.Deref(driver.Spec.AttachRequired, true) {
		return ""
	}
	return corev1.UniqueVolumeName("kubernetes.io/csi/" + contentKey(volume))
}

func (d *Driver) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	wanted := claim.Spec.Resources.Requests.Storage()
	if claim.Status.Phase != corev1.ClaimBound || wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	volume, err := d.volumes.Get(claim.Spec.VolumeName)
	if err != nil || !isProvisioned(volume) {
		return err
	}
	patch := func(part string) []byte { return fmt.Appendf(nil, `{%q: {"capacity": {"storage": %q}}}`, part, wanted) }
	if _, err := d.client.CoreV1().PersistentVolumes().Patch(ctx, volume.Name, types.MergePatchType, patch("spec"), metav1.PatchOptions{}); err != nil {
		return err
	}
	_, err = d.client.CoreV1().PersistentVolumeClaims(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, patch("status"), metav1.PatchOptions{}, "status")
	return err
}

func (d *Driver) reclaim(ctx context.Context, volume *corev1.PersistentVolume) error {
	if !isProvisioned(volume) || volume.DeletionTimestamp != nil || volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	d.mu.Lock()
	delete(d.content, contentKey(volume))
	d.mu.Unlock()
	return d.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}

// Volume returns what a claim is bound to. Its errors are worded as the kubelet's.
func (d *Driver) Volume(namespace, claimName string) (*corev1.PersistentVolume, error) {
	claim, err := d.claims.PersistentVolumeClaims(namespace).Get(claimName)
	if err != nil {
		return nil, fmt.Errorf("failed to fetch PVC from API server: %w", err)
	}
	if claim.Status.Phase != corev1.ClaimBound {
		return nil, errors.New("PVC is not bound")
	}
	return d.volumes.Get(claim.Spec.VolumeName)
}

// Content returns the files of a volume, which are the same on every node.
func (d *Driver) Content(volume *corev1.PersistentVolume) *filetree.Tree {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.content[contentKey(volume)] == nil {
		d.content[contentKey(volume)] = filetree.NewTree()
	}
	return d.content[contentKey(volume)]
}

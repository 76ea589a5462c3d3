package node

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/node/storage"
)

// refreshPeriod is how often the real kubelet brings the files of ConfigMaps and Secrets up to date.
const refreshPeriod = time.Minute

// rootCA is in every pod's token volume.
const rootCA = "kube-root-ca.crt"

type sourceKind string

const (
	configMap sourceKind = "ConfigMap"
	secret    sourceKind = "Secret"
)

// source is a ConfigMap or a Secret in the pod's namespace.
type source struct {
	kind     sourceKind
	name     string
	optional *bool
}

// isOptional spares the root CA, so that pods run beside a controller manager that does not publish it.
func (s source) isOptional() bool {
	return ptr.Deref(s.optional, false) || s.kind == configMap && s.name == rootCA
}

// data is empty for an optional source that does not exist.
func (w *worker) data(from source) (data map[string][]byte, err error) {
	if from.kind == secret {
		var object *corev1.Secret
		if object, err = w.kubelets.secrets.Secrets(w.pod.Namespace).Get(from.name); err == nil {
			return object.Data, nil
		}
	} else {
		var object *corev1.ConfigMap
		if object, err = w.kubelets.configMaps.ConfigMaps(w.pod.Namespace).Get(from.name); err == nil {
			data = map[string][]byte{}
			maps.Copy(data, object.BinaryData)
			for key, value := range object.Data {
				data[key] = []byte(value)
			}
			return data, nil
		}
	}
	if from.isOptional() {
		return nil, nil
	}
	return nil, err
}

// projections returns the sources of a volume whose files come from the API, and nil for any other.
func projections(volume *corev1.Volume) []corev1.VolumeProjection {
	switch {
	case volume.ConfigMap != nil:
		v := volume.ConfigMap
		return []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: v.LocalObjectReference, Items: v.Items, Optional: v.Optional}}}
	case volume.Secret != nil:
		v, name := volume.Secret, corev1.LocalObjectReference{Name: volume.Secret.SecretName}
		return []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: name, Items: v.Items, Optional: v.Optional}}}
	case volume.DownwardAPI != nil:
		return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: volume.DownwardAPI.Items}}}
	case volume.Projected != nil:
		return volume.Projected.Sources
	}
	return nil
}

func (w *worker) project(pod *corev1.Pod, volume *corev1.Volume) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, p := range projections(volume) {
		var err error
		switch {
		case p.ConfigMap != nil:
			err = w.projectKeys(files, source{configMap, p.ConfigMap.Name, p.ConfigMap.Optional}, p.ConfigMap.Items)
		case p.Secret != nil:
			err = w.projectKeys(files, source{secret, p.Secret.Name, p.Secret.Optional}, p.Secret.Items)
		case p.ServiceAccountToken != nil:
			files[p.ServiceAccountToken.Path] = []byte("simulated")
		case p.DownwardAPI != nil:
			for _, item := range p.DownwardAPI.Items {
				if item.FieldRef != nil {
					files[item.Path] = []byte(w.field(pod, item.FieldRef.FieldPath))
				} else if spec := specNamed(pod, item.ResourceFieldRef.ContainerName); spec != nil {
					files[item.Path] = []byte(w.resourceField(spec, item.ResourceFieldRef))
				}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (w *worker) projectKeys(files map[string][]byte, from source, items []corev1.KeyToPath) error {
	data, err := w.data(from)
	if err != nil || len(items) == 0 {
		maps.Copy(files, data)
		return err
	}
	for _, item := range items {
		if value, found := data[item.Key]; found {
			files[item.Path] = value
		} else if from.kind == secret && !from.isOptional() {
			return errors.New("references non-existent secret key: " + item.Key)
		} else if !from.isOptional() {
			return errors.New("configmap references non-existent config key: " + item.Key)
		}
	}
	return nil
}

// claimOf returns "" for a volume that has none.
func claimOf(pod *corev1.Pod, volume *corev1.Volume) string {
	if volume.Ephemeral != nil {
		return pod.Name + "-" + volume.Name
	}
	return ptr.Deref(volume.PersistentVolumeClaim, corev1.PersistentVolumeClaimVolumeSource{}).ClaimName
}

// mount passes over the volumes that no container uses, as the real kubelet does.
func (w *worker) mount(pod *corev1.Pod) bool {
	var used []string
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range spec.VolumeMounts {
			used = append(used, mount.Name)
		}
		for _, device := range spec.VolumeDevices {
			used = append(used, device.Name)
		}
	}
	mounted := true
	for _, volume := range pod.Spec.Volumes {
		if !slices.Contains(used, volume.Name) {
			continue
		}
		if problem := w.mountProblem(pod, &volume); problem != "" {
			mounted = false
			w.kubelets.warn(pod, regular, "", "FailedMount", problem)
		}
	}
	return mounted
}

func (w *worker) mountProblem(pod *corev1.Pod, volume *corev1.Volume) string {
	if _, err := w.project(pod, volume); err != nil {
		return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", volume.Name, err)
	}
	switch claim := claimOf(pod, volume); {
	case claim != "":
		if _, err := w.kubelets.storage.Volume(pod.Namespace, claim); err != nil {
			return fmt.Sprintf("Unable to attach or mount volumes: unmounted volumes=[%s]: error processing PVC %s/%s: %v", volume.Name, pod.Namespace, claim, err)
		}
	case volume.EmptyDir == nil && volume.HostPath == nil && volume.Projected == nil && projections(volume) == nil:
		w.kubelets.unmodelled(fmt.Sprintf("the volume %s is of a type that is not modelled, and is empty", volume.Name))
	}
	return ""
}

// mounts yields a container's, each with its volume.
func mounts(pod *corev1.Pod, spec *corev1.Container) iter.Seq2[corev1.VolumeMount, *corev1.Volume] {
	return func(yield func(corev1.VolumeMount, *corev1.Volume) bool) {
		outermostFirst := func(a, b corev1.VolumeMount) int { return cmp.Compare(len(a.MountPath), len(b.MountPath)) }
		for _, mount := range slices.SortedStableFunc(slices.Values(spec.VolumeMounts), outermostFirst) {
			i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
			if i >= 0 && !yield(mount, &pod.Spec.Volumes[i]) {
				return
			}
		}
	}
}

// mountInto gives a container its volumes. The first to need one makes it.
func (w *worker) mountInto(files *filetree.Files, spec *corev1.Container, env environment) {
	pod := w.machine.pod
	for mount, volume := range mounts(pod, spec) {
		tree, inner := w.tree(pod, volume)
		inner = path.Join(inner, cmp.Or(mount.SubPath, env.expand(mount.SubPathExpr)))
		if err := files.Mount(mount.MountPath, tree, inner, mount.ReadOnly || projections(volume) != nil); err != nil {
			w.kubelets.unmodelled(fmt.Sprintf("the volume %s is left out: %v", volume.Name, err))
		}
	}
}

// tree returns the files of a volume, and where among them it begins.
func (w *worker) tree(pod *corev1.Pod, volume *corev1.Volume) (tree *filetree.Tree, inner string) {
	hostPath := volume.HostPath
	if persistent, err := w.kubelets.storage.Volume(pod.Namespace, claimOf(pod, volume)); err == nil {
		if hostPath = persistent.Spec.HostPath; hostPath == nil || storage.IsProvisioned(persistent) {
			return w.kubelets.storage.Content(persistent), ""
		}
	}
	if hostPath != nil {
		return w.node.onDisk(hostPath)
	}
	if w.trees[volume.Name] == nil {
		w.trees[volume.Name] = filetree.NewTree()
		w.refresh(pod, volume)
	}
	return w.trees[volume.Name], ""
}

// onDisk makes what is missing, because nobody knows what the real node would have.
func (n *node) onDisk(source *corev1.HostPathVolumeSource) (tree *filetree.Tree, inner string) {
	if n.disk == nil {
		n.disk = filetree.NewTree()
	}
	inner = path.Clean("/" + source.Path)[1:]
	folders := []corev1.HostPathType{corev1.HostPathUnset, corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate}
	if _, err := n.disk.Stat(inner); err != nil && !slices.Contains(folders, ptr.Deref(source.Type, "")) {
		_ = n.disk.WriteFile(inner, nil) // mounting it tells
	}
	return n.disk, inner
}

// refresh brings a volume up to date, now and from time to time.
func (w *worker) refresh(pod *corev1.Pod, volume *corev1.Volume) {
	if w.trees[volume.Name] != nil && projections(volume) != nil {
		w.reproject(pod, volume)
		w.refreshAt = w.kubelets.clock.Now().Add(refreshPeriod)
		w.played.raise()
	}
}

// reproject keeps the old files if their source has gone.
func (w *worker) reproject(pod *corev1.Pod, volume *corev1.Volume) {
	if files, err := w.project(pod, volume); err == nil {
		w.trees[volume.Name].Project(files)
	}
}

package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/filetree"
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

func defaultMode(volume *corev1.Volume) *int32 {
	switch {
	case volume.ConfigMap != nil:
		return volume.ConfigMap.DefaultMode
	case volume.Secret != nil:
		return volume.Secret.DefaultMode
	case volume.DownwardAPI != nil:
		return volume.DownwardAPI.DefaultMode
	case volume.Projected != nil:
		return volume.Projected.DefaultMode
	}
	return nil
}

// addFile takes a file of a projection. Its mode is nil for the volume's.
type addFile func(name string, data []byte, mode *int32)

func (w *worker) project(pod *corev1.Pod, volume *corev1.Volume) (map[string]filetree.File, error) {
	files := map[string]filetree.File{}
	add := func(name string, data []byte, mode *int32) {
		perm := fs.FileMode(ptr.Deref(cmp.Or(mode, defaultMode(volume)), corev1.ConfigMapVolumeSourceDefaultMode))
		// Groups are not modelled, and every container is in the fsGroup.
		if ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{}).FSGroup != nil {
			perm |= 0o444
		}
		files[name] = filetree.File{Data: data, Perm: perm.Perm()}
	}
	for _, p := range projections(volume) {
		var err error
		switch {
		case p.ConfigMap != nil:
			err = w.projectKeys(add, source{configMap, p.ConfigMap.Name, p.ConfigMap.Optional}, p.ConfigMap.Items)
		case p.Secret != nil:
			err = w.projectKeys(add, source{secret, p.Secret.Name, p.Secret.Optional}, p.Secret.Items)
		case p.ServiceAccountToken != nil:
			add(p.ServiceAccountToken.Path, []byte("simulated"), nil)
		case p.DownwardAPI != nil:
			for _, item := range p.DownwardAPI.Items {
				if item.FieldRef != nil {
					add(item.Path, []byte(w.field(pod, item.FieldRef.FieldPath)), item.Mode)
				} else if spec := specNamed(pod, item.ResourceFieldRef.ContainerName); spec != nil {
					add(item.Path, []byte(w.resourceField(spec, item.ResourceFieldRef)), item.Mode)
				}
			}
		default:
			w.kubelets.unmodelled(fmt.Sprintf("the volume %s projects something that is not modelled, and is left out", volume.Name))
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (w *worker) projectKeys(add addFile, from source, items []corev1.KeyToPath) error {
	data, err := w.data(from)
	if err != nil {
		return err
	}
	if len(items) == 0 {
		for key, value := range data {
			add(key, value, nil)
		}
	}
	for _, item := range items {
		if value, found := data[item.Key]; found {
			add(item.Path, value, item.Mode)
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
		} else if !w.isAttached(pod, &volume) {
			mounted = false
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
func (t *task) mountInto(files *filetree.Files) {
	w := t.worker
	pod := w.machine.pod
	for mount, volume := range mounts(pod, t.spec) {
		tree, inner := w.tree(pod, volume)
		inner = path.Join(inner, cmp.Or(mount.SubPath, t.env.expand(mount.SubPathExpr)))
		if err := files.Mount(mount.MountPath, tree, inner, mount.ReadOnly || projections(volume) != nil); err != nil {
			w.kubelets.unmodelled(fmt.Sprintf("the volume %s is left out: %v", volume.Name, err))
		}
	}
	// The kubelet mounts this one too, so that any user can write it, whatever the root.
	message := filetree.NewTree()
	message.Project(map[string]filetree.File{"message": {Perm: 0o666}})
	if t.spec.TerminationMessagePath != "" {
		_ = files.Mount(t.spec.TerminationMessagePath, message, "message", false) // without it there is no message
	}
}

// isAttached reports whether a volume has reached the node, which from now on says that it uses it.
func (w *worker) isAttached(pod *corev1.Pod, volume *corev1.Volume) bool {
	persistent, err := w.kubelets.storage.Volume(pod.Namespace, claimOf(pod, volume))
	if err != nil {
		return true
	}
	name := w.kubelets.storage.AttachedAs(persistent)
	if name == "" || slices.Contains(w.attached, name) {
		return true
	}
	if !w.node.connected() || !slices.ContainsFunc(w.node.object.Status.VolumesAttached, func(v corev1.AttachedVolume) bool { return v.Name == name }) {
		return false
	}
	w.attached = append(w.attached, name)
	w.node.poked.raise()
	return true
}

// tree returns the files of a volume, and where among them it begins.
func (w *worker) tree(pod *corev1.Pod, volume *corev1.Volume) (tree *filetree.Tree, inner string) {
	hostPath := volume.HostPath
	if persistent, err := w.kubelets.storage.Volume(pod.Namespace, claimOf(pod, volume)); err == nil {
		hostPath = persistent.Spec.HostPath
		if hostPath == nil {
			return w.kubelets.storage.Content(persistent), ""
		}
	}
	if hostPath != nil {
		return w.node.onDisk(hostPath)
	}
	if w.trees[volume.Name] == nil {
		w.trees[volume.Name] = filetree.NewTree()
		if limit := ptr.Deref(volume.EmptyDir, corev1.EmptyDirVolumeSource{}).SizeLimit; limit != nil && !limit.IsZero() {
			note := fmt.Sprintf("the volume %s outgrows its sizeLimit, which a kubelet would enforce", volume.Name)
			w.trees[volume.Name].Disk().Watch(limit.Value(), func() { w.kubelets.unmodelled(note) })
		}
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

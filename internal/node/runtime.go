package node

import (
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/kube/link"
)

// Runtime runs real programs in the containers whose images are mapped to them. It is called with the kubelets'
// mutex held, and so must not wait for them.
type Runtime interface {
	Maps(image string) bool
	// Holds reports whether a container is to stay down, until [Kubelets.Resume].
	Holds(ContainerID) bool
	// Start is called without the mutex, and may wait for the container's previous process to end.
	Start(context.Context, Program) (Process, error)
	// Retire says that a container will not be started again.
	Retire(ContainerID)
}

// ContainerID stays the same when a container is restarted.
type ContainerID struct {
	Pod  types.NamespacedName
	UID  types.UID
	Name string
}

// Program is one start of a container with a mapped image.
type Program struct {
	ID        ContainerID
	Image     string
	Address   netip.Addr
	Args, Env []string
	Container link.Container
	// Files are the kubelet's own, by their paths below the root.
	Files map[string][]byte
	// Tokens are those in its volumes.
	Tokens []string
	// Finishes says that its work is done once it exits with 0.
	Finishes bool
}

// Process is a started Program. Its methods do nothing once it has ended.
type Process interface {
	// Stop sends SIGTERM or SIGKILL. Unhealthy blames the program.
	Stop(graceful, unhealthy bool)
	// Ready says that its probes have passed.
	Ready()
	// Project replaces the files of volumes.
	Project(volumes []link.Volume, tokens []string)
	// Output returns the last of what it has printed from an offset on, even once it has ended. It is called without the mutex.
	Output(from int64) (text []byte, end int64)
	Ended() <-chan Ending
}

// Ending is how a Process has ended.
type Ending struct {
	Code int32
	// Asked says that a step or a fault was behind it, which costs no back-off.
	Asked bool
}

func idOf(pod *corev1.Pod, container string) ContainerID {
	return ContainerID{keyOf(pod), pod.UID, container}
}

func (k *Kubelets) maps(spec corev1.Container) bool {
	return k.runtime != nil && k.runtime.Maps(spec.Image)
}

// hostsProgram reports whether a pod has a container with a mapped image.
func (k *Kubelets) hostsProgram(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, k.maps) || slices.ContainsFunc(pod.Spec.InitContainers, k.maps)
}

// Resume starts a container that the Runtime no longer holds.
func (k *Kubelets) Resume(id ContainerID) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w := k.pods[id.Pod]
	if w == nil || w.machine == nil || w.pod.UID != id.UID {
		return
	}
	w.machine.advance(k.clock.Now())
	for _, c := range w.machine.containers {
		if c.spec.Name == id.Name && (c.stage == backingOff || c.stage == creating && c.waiting.Reason != "") {
			c.due = w.machine.now
			w.machine.settle()
		}
	}
	w.poke()
}

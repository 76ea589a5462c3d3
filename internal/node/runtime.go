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
	// Image returns nil for one that is not mapped.
	Image(name string) *MappedImage
	// ReadVolume is called without the mutex, and returns the files that programs have left in a shared volume.
	ReadVolume(shared int) map[string][]byte
	// Holds reports whether a container is to stay down, until [Kubelets.Resume].
	Holds(ContainerID) bool
	// Start is called without the mutex, and may wait for the container's previous process to end.
	Start(context.Context, Program) (Process, error)
	// Separate replaces what stands between the programs.
	Separate(link.Barriers)
	// Retire says that a container will not be started again.
	Retire(ContainerID)
}

// MappedImage is what is known of an image whose programs are real.
type MappedImage struct {
	// Main is the program for a command that names nothing else in the image.
	Main            string
	Entrypoint, Cmd []string
	WorkDir         string
	Env             map[string]string
	// Files are by their absolute paths. A program's has [link.ProgramMark].
	Files map[string][]byte
}

// ContainerID stays the same when a container is restarted.
type ContainerID struct {
	Pod  types.NamespacedName
	UID  types.UID
	Name string
}

// Program is one start of a real program in a container.
type Program struct {
	ID        ContainerID
	Name      string
	Image     string
	Address   netip.Addr
	Args, Env []string
	Container link.Container
	// Files are the image's and the kubelet's own, by their paths below the root.
	Files map[string][]byte
	// Tokens are those in its volumes.
	Tokens []string
	// Finishes says that its work is done once it exits with 0.
	Finishes bool
	// IsAside says that it runs beside the container's own process, and that any exit code is its caller's business.
	IsAside bool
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

// mapped returns nil unless a container's image is.
func (k *Kubelets) mapped(spec *corev1.Container) *MappedImage {
	if k.runtime == nil {
		return nil
	}
	return k.runtime.Image(spec.Image)
}

func (k *Kubelets) maps(spec corev1.Container) bool { return k.mapped(&spec) != nil }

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

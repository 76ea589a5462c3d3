package node

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/node/network"
)

// partition has pods that reach only each other.
type partition struct {
	pods  []types.UID
	until time.Time
}

// Partition cuts pods off from all others for a while.
func (k *Kubelets) Partition(pods []types.UID, length time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.partitions = append(k.partitions, partition{pods, k.clock.Now().Add(length)})
	k.separatePrograms()
	time.AfterFunc(length, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.separatePrograms()
	})
}

// partitionsOf numbers those that a pod is within.
func (k *Kubelets) partitionsOf(w *worker) (numbers []int) {
	for i, p := range k.partitions {
		if k.clock.Now().Before(p.until) && slices.Contains(p.pods, w.pod.UID) {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// separatePrograms tells the runtime what partitions, nodes that are down and NetworkPolicies now mean for it.
func (k *Kubelets) separatePrograms() {
	barriers := link.Barriers{Sides: map[netip.Addr]string{}}
	for address, workers := range k.addresses {
		if !workers[0].hasPrograms() {
			continue
		}
		peer := workers[0].peer()
		if side := peer.Side(); side != "" {
			barriers.Sides[address] = side
		}
		if !workers[0].hostNetwork && k.Network.HasPolicies(peer.Pod.Namespace) {
			barriers.Guarded = append(barriers.Guarded, address)
		}
	}
	slices.SortFunc(barriers.Guarded, netip.Addr.Compare)
	if !maps.Equal(barriers.Sides, k.barriers.Sides) || !slices.Equal(barriers.Guarded, k.barriers.Guarded) {
		k.barriers = barriers
		k.runtime.Separate(barriers)
	}
}

func (k *Kubelets) followPolicies() error {
	changed := func(any) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.separatePrograms()
	}
	policies := k.informers.Networking().V1().NetworkPolicies().Informer()
	_, err := policies.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed})
	return err
}

// hasPrograms looks at init containers too, which may copy one for another container to run.
func (w *worker) hasPrograms() bool {
	containers := slices.Concat(w.pod.Spec.InitContainers, w.pod.Spec.Containers)
	return slices.ContainsFunc(containers, func(c corev1.Container) bool { return w.kubelets.mapped(&c) != nil })
}

func (w *worker) peer() network.Peer {
	return network.Peer{Pod: w.pod, Node: w.node.name, Down: w.node.down, Partitions: w.kubelets.partitionsOf(w)}
}

// Peer implements [network.Hosts].
func (k *Kubelets) Peer(address netip.Addr) (peer network.Peer) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if workers := k.addresses[address]; len(workers) > 0 && !workers[0].hostNetwork {
		peer = workers[0].peer()
	} else if n := k.nodeAt(address); n != nil {
		peer = network.Peer{Node: n.name, Down: n.down}
	}
	return peer
}

// nodeAt returns nil for an address that is no node's.
func (k *Kubelets) nodeAt(address netip.Addr) *node {
	if n := k.nodeAddresses[address]; n != nil && n.object != nil {
		return n
	}
	return nil
}

// HostPort implements [network.Hosts].
func (k *Kubelets) HostPort(at netip.AddrPort) (netip.AddrPort, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if n := k.nodeAt(at.Addr()); n != nil {
		for w := range n.workers {
			for _, port := range hostPorts(w.pod) {
				if port.HostPort == int32(at.Port()) && len(w.tasks()) > 0 {
					return netip.AddrPortFrom(w.address(), uint16(port.ContainerPort)), true
				}
			}
		}
	}
	return at, false
}

func (w *worker) takeAddress() {
	k := w.kubelets
	k.lastPodIP = k.lastPodIP.Next()
	w.addresses = addresses{host: w.node.hostIP(), pod: k.lastPodIP.String()}
	k.addresses[w.address()] = append(k.addresses[w.address()], w)
	if w.hasPrograms() {
		k.separatePrograms()
	}
}

func (w *worker) leaveAddress() {
	k, at := w.kubelets, w.address()
	k.addresses[at] = slices.DeleteFunc(k.addresses[at], func(other *worker) bool { return other == w })
	if len(k.addresses[at]) == 0 {
		delete(k.addresses, at)
	}
}

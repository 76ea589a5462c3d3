package node

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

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

func (k *Kubelets) separatePrograms() {
	if k.runtime == nil {
		return
	}
	sides := map[netip.Addr]string{}
	for _, w := range k.pods {
		address, err := netip.ParseAddr(w.addresses.pod)
		switch partitions := k.partitionsOf(w); {
		case err != nil: // it has not started
		case w.node.down:
			sides[address] = fmt.Sprint(partitions, w.node.name)
		case len(partitions) > 0:
			sides[address] = fmt.Sprint(partitions)
		}
	}
	k.runtime.Separate(sides)
}

// Peer implements [network.Hosts].
func (k *Kubelets) Peer(address netip.Addr) (peer network.Peer) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if workers := k.addresses[address]; len(workers) > 0 && !workers[0].hostNetwork {
		w := workers[0]
		peer = network.Peer{Pod: w.pod, Node: w.node.name, Down: w.node.down, Partitions: k.partitionsOf(w)}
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
}

func (w *worker) leaveAddress() {
	k, at := w.kubelets, w.address()
	k.addresses[at] = slices.DeleteFunc(k.addresses[at], func(other *worker) bool { return other == w })
	if len(k.addresses[at]) == 0 {
		delete(k.addresses, at)
	}
}

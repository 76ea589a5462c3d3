// Package network stands in for Service routing and cluster DNS. It follows the Services and the EndpointSlices that the
// real controllers write, and opens no connection of its own.
package network

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	networkinglisters "k8s.io/client-go/listers/networking/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const byAddress, byService = "address", "service"

// Network is safe for concurrent use.
type Network struct {
	services             corelisters.ServiceLister
	serviceIndex, slices cache.Indexer
	policies             networkinglisters.NetworkPolicyLister
	namespaces           corelisters.NamespaceLister
	hosts                Hosts
	// affinities has the pod to which each client of a Service was last sent, where it asks for that.
	affinities sync.Map
}

// Hosts are the pods and the nodes.
type Hosts interface {
	// Listener says who answers at an address.
	Listener(netip.AddrPort) (http.Handler, bool)
	// Peer is the zero value for an address that is neither a pod's nor a node's.
	Peer(netip.Addr) Peer
	// HostPort returns where a port of a node leads, if a pod has taken it.
	HostPort(netip.AddrPort) (netip.AddrPort, bool)
}

// Peer is one end of a connection.
type Peer struct {
	// Pod is nil for a node, and so for a pod on its node's network.
	Pod  *corev1.Pod
	Node string
	// Down says that its node is cut off, and Partitions numbers those that it is within.
	Down       bool
	Partitions []int
}

// New registers its informers, which the caller starts.
func New(shared informers.SharedInformerFactory, hosts Hosts) *Network {
	services, endpoints := shared.Core().V1().Services(), shared.Discovery().V1().EndpointSlices().Informer()
	// Neither fails on an informer that is new.
	_ = services.Informer().AddIndexers(cache.Indexers{byAddress: func(object any) ([]string, error) {
		service := object.(*corev1.Service)
		keys := append([]string{service.Spec.ClusterIP}, service.Spec.ExternalIPs...)
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			keys = append(keys, ingress.IP)
		}
		for _, port := range service.Spec.Ports {
			keys = append(keys, nodePortKey(port.NodePort))
		}
		return keys, nil
	}})
	_ = endpoints.AddIndexers(cache.Indexers{byService: func(object any) ([]string, error) {
		slice := object.(*discoveryv1.EndpointSlice)
		return []string{slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]}, nil
	}})
	return &Network{
		services: services.Lister(), serviceIndex: services.Informer().GetIndexer(), slices: endpoints.GetIndexer(), hosts: hosts,
		policies: shared.Networking().V1().NetworkPolicies().Lister(), namespaces: shared.Core().V1().Namespaces().Lister(),
	}
}

func nodePortKey(port int32) string { return fmt.Sprint(":", port) }

// Services returns those with an address of which a pod is told: the API server's and, with links, its namespace's.
func (n *Network) Services(namespace string, links bool) (found []*corev1.Service) {
	if api, err := n.services.Services(metav1.NamespaceDefault).Get("kubernetes"); err == nil {
		found = append(found, api)
	}
	if links {
		own, _ := n.services.Services(namespace).List(labels.Everything()) // a cache does not fail
		found = append(found, own...)
	}
	return slices.DeleteFunc(found, func(s *corev1.Service) bool { return !addressOf(s).IsValid() || len(s.Spec.Ports) == 0 })
}

// addressOf is invalid for a Service that has none.
func addressOf(service *corev1.Service) netip.Addr {
	address, _ := netip.ParseAddr(service.Spec.ClusterIP)
	return address
}

type endpoint struct {
	address        netip.Addr
	hostname, node string
	ports          []discoveryv1.EndpointPort
	// draining says that it is not ready, because its pod terminates, but still serves.
	ready, draining bool
}

// endpoints are in the order of their addresses.
func (n *Network) endpoints(service *corev1.Service) (found []endpoint) {
	objects, _ := n.slices.ByIndex(byService, service.Namespace+"/"+service.Name) // the index exists
	for _, object := range objects {
		slice := object.(*discoveryv1.EndpointSlice)
		for _, e := range slice.Endpoints {
			if address, err := netip.ParseAddr(e.Addresses[0]); err == nil && address.Is4() {
				found = append(found, endpoint{
					address: address, hostname: ptr.Deref(e.Hostname, ""), node: ptr.Deref(e.NodeName, ""), ports: slice.Ports,
					ready:    ptr.Deref(e.Conditions.Ready, true),
					draining: ptr.Deref(e.Conditions.Serving, true) && ptr.Deref(e.Conditions.Terminating, false),
				})
			}
		}
	}
	slices.SortFunc(found, func(a, b endpoint) int {
		return cmp.Or(a.address.Compare(b.address), cmp.Compare(a.hostname, b.hostname))
	})
	return found
}

// serviceAt returns nil for an address or a node port that is no Service's.
func (n *Network) serviceAt(key string) *corev1.Service {
	owners, _ := n.serviceIndex.ByIndex(byAddress, key) // the index exists
	if len(owners) == 0 {
		return nil
	}
	return owners[0].(*corev1.Service)
}

// Route picks the pod that gets a connection, as kube-proxy does. An address that is no Service's leads to itself, and
// one of a Service without an endpoint for the port is returned as invalid.
func (n *Network) Route(from netip.Addr, to netip.AddrPort) netip.AddrPort {
	wanted := int32(to.Port())
	service, throughNode := n.serviceAt(to.Addr().String()), false
	if target := n.hosts.Peer(to.Addr()); service == nil && target.Pod == nil && target.Node != "" && !target.Down && wanted != 0 {
		if pod, taken := n.hosts.HostPort(to); taken {
			return pod
		}
		service, throughNode = n.serviceAt(nodePortKey(wanted)), true
	}
	if service == nil {
		return to
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Protocol == corev1.ProtocolTCP && (throughNode && p.NodePort == wanted || !throughNode && p.Port == wanted)
	})
	if i < 0 {
		return netip.AddrPort{}
	}
	onlyOn := ""
	switch client := n.hosts.Peer(from); {
	case throughNode && service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal && client.Pod == nil:
		onlyOn = n.hosts.Peer(to.Addr()).Node
	case !throughNode && ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal:
		onlyOn = client.Node
	}
	return n.pick(service, from, n.backends(service, service.Spec.Ports[i].Name, onlyOn))
}

// backends are the ready ones or, failing any, those that are draining. onlyOn, unless empty, names their node.
func (n *Network) backends(service *corev1.Service, portName, onlyOn string) []netip.AddrPort {
	var ready, draining []netip.AddrPort
	for _, e := range n.endpoints(service) {
		for _, port := range e.ports {
			switch {
			case ptr.Deref(port.Name, "") != portName || port.Port == nil || onlyOn != "" && e.node != onlyOn:
			case e.ready:
				ready = append(ready, netip.AddrPortFrom(e.address, uint16(*port.Port)))
			case e.draining:
				draining = append(draining, netip.AddrPortFrom(e.address, uint16(*port.Port)))
			}
		}
	}
	if len(ready) == 0 {
		return draining
	}
	return ready
}

func (n *Network) pick(service *corev1.Service, client netip.Addr, backends []netip.AddrPort) netip.AddrPort {
	if len(backends) == 0 {
		return netip.AddrPort{}
	}
	picked := backends[rand.N(len(backends))]
	if service.Spec.SessionAffinity != corev1.ServiceAffinityClientIP {
		return picked
	}
	key := [2]any{service.UID, client}
	last, _ := n.affinities.Load(key)
	if i := slices.IndexFunc(backends, func(at netip.AddrPort) bool { return at.Addr() == last }); i >= 0 {
		return backends[i]
	}
	n.affinities.Store(key, picked.Addr())
	return picked
}

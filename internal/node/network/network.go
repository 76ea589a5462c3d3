// Package network stands in for Service routing and cluster DNS. It follows the Services and the EndpointSlices that the
// real controllers write, and opens no connection of its own.
package network

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const byAddress, byService = "address", "service"

// Network is safe for concurrent use.
type Network struct {
	services             corelisters.ServiceLister
	serviceIndex, slices cache.Indexer
	listener             func(netip.AddrPort) (http.Handler, bool)
}

// New registers its informers, which the caller starts. listener says who answers at the address of a pod or a node.
func New(shared informers.SharedInformerFactory, listener func(netip.AddrPort) (http.Handler, bool)) *Network {
	services, endpoints := shared.Core().V1().Services(), shared.Discovery().V1().EndpointSlices().Informer()
	// Neither fails on an informer that is new.
	_ = services.Informer().AddIndexers(cache.Indexers{byAddress: func(object any) ([]string, error) {
		return []string{object.(*corev1.Service).Spec.ClusterIP}, nil
	}})
	_ = endpoints.AddIndexers(cache.Indexers{byService: func(object any) ([]string, error) {
		slice := object.(*discoveryv1.EndpointSlice)
		return []string{slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]}, nil
	}})
	return &Network{services.Lister(), services.Informer().GetIndexer(), endpoints.GetIndexer(), listener}
}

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
	address  netip.Addr
	hostname string
	ports    []discoveryv1.EndpointPort
}

// readyEndpoints are in the order of their addresses.
func (n *Network) readyEndpoints(service *corev1.Service) (found []endpoint) {
	objects, _ := n.slices.ByIndex(byService, service.Namespace+"/"+service.Name) // the index exists
	for _, object := range objects {
		slice := object.(*discoveryv1.EndpointSlice)
		for _, e := range slice.Endpoints {
			if address, err := netip.ParseAddr(e.Addresses[0]); err == nil && address.Is4() && ptr.Deref(e.Conditions.Ready, true) {
				found = append(found, endpoint{address, ptr.Deref(e.Hostname, ""), slice.Ports})
			}
		}
	}
	slices.SortFunc(found, func(a, b endpoint) int {
		return cmp.Or(a.address.Compare(b.address), cmp.Compare(a.hostname, b.hostname))
	})
	return found
}

// serviceAt returns nil for an address that is no Service's.
func (n *Network) serviceAt(address netip.Addr) *corev1.Service {
	owners, _ := n.serviceIndex.ByIndex(byAddress, address.String()) // the index exists
	if len(owners) == 0 {
		return nil
	}
	return owners[0].(*corev1.Service)
}

// Route picks the pod that gets a connection. An address that is no Service's leads to itself, and one of a
// Service without a ready endpoint for the port is returned as invalid.
func (n *Network) Route(to netip.AddrPort) netip.AddrPort {
	service := n.serviceAt(to.Addr())
	if service == nil {
		return to
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Port == int32(to.Port()) && p.Protocol == corev1.ProtocolTCP
	})
	if i < 0 {
		return netip.AddrPort{}
	}
	var backends []netip.AddrPort
	for _, e := range n.readyEndpoints(service) {
		for _, port := range e.ports {
			if ptr.Deref(port.Name, "") == service.Spec.Ports[i].Name && port.Port != nil {
				backends = append(backends, netip.AddrPortFrom(e.address, uint16(*port.Port)))
			}
		}
	}
	if len(backends) == 0 {
		return netip.AddrPort{}
	}
	return backends[rand.N(len(backends))]
}

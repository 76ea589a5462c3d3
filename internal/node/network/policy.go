package network

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// party is one end of a connection, as a NetworkPolicy sees it.
type party struct {
	address netip.Addr
	// pod is nil outside the pods' network.
	pod *corev1.Pod
}

// destination is a party and a port.
type destination struct {
	party
	port     int32
	protocol corev1.Protocol
}

// nameServer has the labels and the ports that kubeadm gives to CoreDNS.
var nameServer = destination{party{NameServer.Addr(), &corev1.Pod{
	ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Labels: map[string]string{"k8s-app": "kube-dns"}},
	Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "dns", ContainerPort: 53}}}}},
}}, 53, corev1.ProtocolUDP}

// HasPolicies says whether any may apply to the pods of a namespace.
func (n *Network) HasPolicies(namespace string) bool {
	policies, _ := n.policies.NetworkPolicies(namespace).List(labels.Everything()) // a cache does not fail
	return len(policies) > 0
}

// admits applies the policies of both ends to a new connection. What comes from no pod is let in, as a node's own traffic is.
func (n *Network) admits(from netip.Addr, to netip.AddrPort) bool {
	client := party{from, n.hosts.Peer(from).Pod}
	server := destination{party{to.Addr(), n.hosts.Peer(to.Addr()).Pod}, int32(to.Port()), corev1.ProtocolTCP}
	return client.pod == nil || from == to.Addr() || n.mayLeave(client, server) && n.mayEnter(client, server)
}

// mayAskAPIServer takes either of the ports on which it is commonly found.
func (n *Network) mayAskAPIServer(from netip.Addr) bool {
	client, server := party{from, n.hosts.Peer(from).Pod}, party{address: netip.AddrFrom4([4]byte{10, 0, 0, 1})}
	return n.mayLeave(client, destination{server, 443, corev1.ProtocolTCP}) || n.mayLeave(client, destination{server, 6443, corev1.ProtocolTCP})
}

func (n *Network) mayResolve(from netip.Addr) bool {
	client := n.hosts.Peer(from)
	return !client.Down && n.mayLeave(party{from, client.Pod}, nameServer)
}

func (n *Network) mayLeave(client party, server destination) bool {
	return n.allows(client.pod, networkingv1.PolicyTypeEgress, func(policy *networkingv1.NetworkPolicy) bool {
		return slices.ContainsFunc(policy.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool {
			return n.among(server.party, rule.To, policy.Namespace) && server.isOn(rule.Ports)
		})
	})
}

func (n *Network) mayEnter(client party, server destination) bool {
	return n.allows(server.pod, networkingv1.PolicyTypeIngress, func(policy *networkingv1.NetworkPolicy) bool {
		return slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool {
			return n.among(client, rule.From, policy.Namespace) && server.isOn(rule.Ports)
		})
	})
}

// allows is true if no policy isolates the pod in that direction, or one that does has a rule for the connection.
func (n *Network) allows(pod *corev1.Pod, direction networkingv1.PolicyType, hasRule func(*networkingv1.NetworkPolicy) bool) bool {
	if pod == nil {
		return true
	}
	policies, _ := n.policies.NetworkPolicies(pod.Namespace).List(labels.Everything()) // a cache does not fail
	policies = slices.DeleteFunc(policies, func(policy *networkingv1.NetworkPolicy) bool {
		return !slices.Contains(policy.Spec.PolicyTypes, direction) || !selects(&policy.Spec.PodSelector, pod.Labels)
	})
	return len(policies) == 0 || slices.ContainsFunc(policies, hasRule)
}

// selects is true for a selector that is nil.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(set)
}

func (n *Network) among(p party, peers []networkingv1.NetworkPolicyPeer, policyNamespace string) bool {
	within := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(p.address)
	}
	return len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		switch {
		case peer.IPBlock != nil:
			return within(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, within)
		case p.pod == nil || !selects(peer.PodSelector, p.pod.Labels):
			return false
		case peer.NamespaceSelector == nil:
			return p.pod.Namespace == policyNamespace
		}
		namespace, err := n.namespaces.Get(p.pod.Namespace)
		return err == nil && selects(peer.NamespaceSelector, namespace.Labels)
	})
}

func (d destination) isOn(ports []networkingv1.NetworkPolicyPort) bool {
	return len(ports) == 0 || slices.ContainsFunc(ports, func(port networkingv1.NetworkPolicyPort) bool {
		switch {
		case ptr.Deref(port.Protocol, corev1.ProtocolTCP) != d.protocol:
			return false
		case port.Port == nil:
			return true
		case port.Port.Type == intstr.String:
			return d.isNamed(port.Port.StrVal)
		}
		return port.Port.IntVal <= d.port && d.port <= ptr.Deref(port.EndPort, port.Port.IntVal)
	})
}

func (d destination) isNamed(name string) bool {
	return d.pod != nil && slices.ContainsFunc(slices.Concat(d.pod.Spec.Containers, d.pod.Spec.InitContainers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == name && p.ContainerPort == d.port })
	})
}

package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// nodeNameServer stands for that of the nodes, which knows none of the cluster's names.
const nodeNameServer = "192.0.2.53"

// Names is what a pod is called, and how it finds others.
type Names struct {
	// Hostname is the kernel's, and FullName has the pod's domain, if there is one.
	Hostname, FullName string
	hosts              []corev1.HostAlias
	servers, search    []string
	options            []corev1.PodDNSConfigOption
}

// NamesOf follows the kubelet.
func NamesOf(pod *corev1.Pod, address netip.Addr) Names {
	const longestLabel = 63
	short := cmp.Or(ptr.Deref(pod.Spec.HostnameOverride, ""), pod.Spec.Hostname, pod.Name)
	if len(short) > longestLabel {
		short = strings.TrimRight(short[:longestLabel], "-.")
	}
	if pod.Spec.HostNetwork {
		short = pod.Spec.NodeName
	}
	names := Names{Hostname: short, FullName: short}
	if pod.Spec.Subdomain != "" && pod.Spec.HostnameOverride == nil && !pod.Spec.HostNetwork {
		names.FullName = short + "." + pod.Spec.Subdomain + "." + pod.Namespace + ".svc" + zone
	}
	if ptr.Deref(pod.Spec.SetHostnameAsFQDN, false) {
		names.Hostname = names.FullName
	}
	own := corev1.HostAlias{IP: address.String(), Hostnames: slices.Compact([]string{names.FullName, short})}
	names.hosts = append([]corev1.HostAlias{own}, pod.Spec.HostAliases...)

	switch policy := pod.Spec.DNSPolicy; {
	case policy == corev1.DNSNone:
	case policy == corev1.DNSDefault || pod.Spec.HostNetwork && policy != corev1.DNSClusterFirstWithHostNet:
		names.servers = []string{nodeNameServer}
	default:
		names.servers = []string{NameServer.Addr().String()}
		names.search = []string{pod.Namespace + ".svc" + zone, "svc" + zone, zone[1:]}
		names.options = []corev1.PodDNSConfigOption{{Name: "ndots", Value: new("5")}}
	}
	extra := ptr.Deref(pod.Spec.DNSConfig, corev1.PodDNSConfig{})
	names.servers = appendNew(names.servers, extra.Nameservers)
	names.search = appendNew(names.search, extra.Searches)
	for _, option := range extra.Options {
		names.options = slices.DeleteFunc(names.options, func(o corev1.PodDNSConfigOption) bool { return o.Name == option.Name })
		names.options = append(names.options, option)
	}
	return names
}

// ResolvConf is for a plain process that believes itself in a namespace.
func ResolvConf(namespace string) []byte {
	return NamesOf(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}, netip.Addr{}).Files(true)["etc/resolv.conf"]
}

func appendNew(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Files returns those that the kubelet gives to each container, by their paths below the root. A real program's
// resolver is asked for TCP, because virtual time has no UDP.
func (n Names) Files(forProgram bool) map[string][]byte {
	hosts := "# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n"
	if !forProgram {
		hosts += "::1\tlocalhost ip6-localhost ip6-loopback\nfe00::0\tip6-localnet\nfe00::0\tip6-mcastprefix\nfe00::1\tip6-allnodes\nfe00::2\tip6-allrouters\n"
	}
	for i, entry := range n.hosts {
		if i == 1 {
			hosts += "\n# Entries added by HostAliases.\n"
		}
		hosts += entry.IP + "\t" + strings.Join(entry.Hostnames, "\t") + "\n"
	}
	var resolver []byte
	if len(n.search) > 0 {
		resolver = fmt.Appendln(resolver, "search", strings.Join(n.search, " "))
	}
	for _, server := range n.servers {
		resolver = fmt.Appendln(resolver, "nameserver", server)
	}
	var options []string
	for _, option := range n.options {
		options = append(options, strings.TrimSuffix(option.Name+":"+ptr.Deref(option.Value, ""), ":"))
	}
	if forProgram {
		options = append(options, "use-vc")
	}
	if len(options) > 0 {
		resolver = fmt.Appendln(resolver, "options", strings.Join(options, " "))
	}
	return map[string][]byte{"etc/hosts": []byte(hosts), "etc/resolv.conf": resolver, "etc/hostname": []byte(n.Hostname + "\n")}
}

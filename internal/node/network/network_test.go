package network

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"
)

// hosts are pods in the namespace shop, each with the last byte of its address as the label n.
type hosts struct{}

func (hosts) Listener(at netip.AddrPort) (http.Handler, bool) {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, at.String()) }), at.Port() == 8080
}

func (hosts) HostPort(at netip.AddrPort) (netip.AddrPort, bool) { return at, false }

func (hosts) Peer(address netip.Addr) Peer {
	if !netip.MustParsePrefix("10.128.0.0/9").Contains(address) {
		return Peer{}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}}}}}}
	pod.Namespace, pod.Labels = "shop", map[string]string{"n": fmt.Sprint(address.As4()[3])}
	return Peer{Pod: pod}
}

func viewFrom(n *Network, namespace string) View {
	pod, address := &corev1.Pod{}, netip.MustParseAddr("10.128.0.9")
	pod.Namespace = namespace
	return n.SeenFrom(NamesOf(pod, address), address)
}

// newNetwork has two ready pods and an unready one behind web and peers. Each answers with its own address.
func newNetwork(g Gomega) *Network {
	shared := informers.NewSharedInformerFactory(fake.NewClientset(), 0)
	n := New(shared, hosts{})
	for name, spec := range map[string]string{
		"web":   "{clusterIP: 10.96.0.7, ports: [{name: http, port: 80, protocol: TCP}, {name: idle, port: 81, protocol: TCP}]}",
		"peers": "{clusterIP: None}", "alias": "{type: ExternalName, externalName: web.shop.svc.cluster.local}",
		"loop": "{type: ExternalName, externalName: loop.shop.svc.cluster.local}", "cloud": "{type: ExternalName, externalName: db.example}",
	} {
		var service corev1.Service
		var slice discoveryv1.EndpointSlice
		g.Expect(yaml.Unmarshal([]byte("{metadata: {namespace: shop, name: "+name+"}, spec: "+spec+"}"), &service)).To(Succeed())
		g.Expect(yaml.Unmarshal([]byte(`{metadata: {namespace: shop, name: `+name+`, labels: {kubernetes.io/service-name: `+name+`}},
			ports: [{name: http, port: 8080}], endpoints: [{addresses: [10.128.0.1], hostname: first}, {addresses: [10.128.0.2]},
			{addresses: [10.128.0.3], hostname: unready, conditions: {ready: false}}]}`), &slice)).To(Succeed())
		g.Expect(n.serviceIndex.Add(&service)).To(Succeed())
		g.Expect(n.slices.Add(&slice)).To(Succeed())
	}
	return n
}

func TestScriptsAndProgramsGetTheSameAddresses(t *testing.T) {
	g := NewWithT(t)
	n := newNetwork(g)
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go n.serveDNS(server)
		return client, nil
	}}
	for name, wanted := range map[string][]string{
		"web": {"10.96.0.7"}, "WEB": {"10.96.0.7"}, "alias": {"10.96.0.7"}, "peers": {"10.128.0.1", "10.128.0.2"},
		"first.peers": {"10.128.0.1"}, "10-128-0-2.peers": {"10.128.0.2"}, "unready.peers": nil, "loop": nil, "cloud": nil, "other": nil,
	} {
		matches := WithTransform(func(addresses []netip.Addr) (texts []string) {
			for _, address := range addresses {
				texts = append(texts, address.String())
			}
			return texts
		}, ConsistOf(wanted))
		ofProgram, _ := resolver.LookupNetIP(t.Context(), "ip4", name+".shop.svc.cluster.local.")
		g.Expect(ofProgram).To(matches, name)
		for namespace, spelled := range map[string]string{"shop": name, "default": name + ".shop", "other": name + ".shop.svc.cluster.local."} {
			ofScript, err := viewFrom(n, namespace).LookupHost(spelled)
			g.Expect(ofScript.Addresses).To(matches, spelled)
			g.Expect(err != nil).To(Equal(wanted == nil), spelled)
		}
	}
}

func TestAScriptIsKnownToNeedTheOutside(t *testing.T) {
	g := NewWithT(t)
	for name, outside := range map[string]string{"cloud": "db.example", "example.com": "example.com", "other": "", "other.shop": ""} {
		err := viewFrom(newNetwork(g), "shop").Connect(t.Context(), name, "80")
		if outside == "" {
			g.Expect(err).To(MatchError(ContainSubstring("no such host")))
		} else {
			g.Expect(err).To(Equal(beyondCluster(outside)))
		}
	}
}

func TestNetworkPolicies(t *testing.T) {
	g := NewWithT(t)
	const in, out = "policyTypes: [Ingress], ", "policyTypes: [Egress], "
	for spec, admitted := range map[string]bool{
		in:                   false,
		in + "ingress: [{}]": true,
		in + "podSelector: {matchLabels: {'n': '1'}}":                                      true,
		in + "ingress: [{from: [{podSelector: {matchLabels: {'n': '1'}}}]}]":               true,
		in + "ingress: [{from: [{podSelector: {matchLabels: {'n': '2'}}}]}]":               false,
		in + "ingress: [{from: [{namespaceSelector: {matchLabels: {team: a}}}]}]":          false,
		in + "ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]":                          true,
		in + "ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.128.0.0/24]}}]}]": false,
		in + "ingress: [{ports: [{port: http}]}]":                                          true,
		in + "ingress: [{ports: [{port: 8000, endPort: 8080}]}]":                           true,
		in + "ingress: [{ports: [{port: 8080, protocol: UDP}]}]":                           false,
		out: false,
		out + "egress: [{to: [{podSelector: {matchLabels: {'n': '2'}}}], ports: [{port: 80}]}]": false,
		out + "egress: [{to: [{podSelector: {matchLabels: {'n': '2'}}}]}]":                      true,
	} {
		shared := informers.NewSharedInformerFactory(fake.NewClientset(), 0)
		n := New(shared, hosts{})
		var policy networkingv1.NetworkPolicy
		g.Expect(yaml.Unmarshal([]byte("{metadata: {namespace: shop, name: p}, spec: {"+spec+"}}"), &policy)).To(Succeed())
		g.Expect(shared.Networking().V1().NetworkPolicies().Informer().GetIndexer().Add(&policy)).To(Succeed())
		g.Expect(n.admits(netip.MustParseAddr("10.128.0.1"), netip.MustParseAddrPort("10.128.0.2:8080"))).To(Equal(admitted), spec)
	}
}

func TestAnOpenConnectionCarriesNothingWhileItIsCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		healed := time.Now().Add(time.Minute)
		cut := cuttable(far, func() bool { return !time.Now().Before(healed) })
		defer cut.Close()
		go func() { _, _ = io.WriteString(near, "a") }()
		NewWithT(t).Expect(cut.Read(make([]byte, 1))).To(Equal(1))
		NewWithT(t).Expect(time.Now()).To(BeTemporally("==", healed))
	})
}

func TestAServiceSpreadsConnectionsOverItsReadyPods(t *testing.T) {
	g := NewWithT(t)
	gateway := Gateway{Network: newNetwork(g)}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
		client, server := net.Pipe()
		go gateway.serve(server, gateway.Network.Route(netip.Addr{}, netip.MustParseAddrPort(address)), func(string) {})
		return client, nil
	}}}
	get := func(url string) (string, error) {
		response, err := client.Get(url)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	reached := map[string]bool{}
	for range 64 {
		pod, err := get("http://10.96.0.7:80")
		g.Expect(err).NotTo(HaveOccurred())
		reached[pod] = true
	}
	g.Expect(reached).To(Equal(map[string]bool{"10.128.0.1:8080": true, "10.128.0.2:8080": true}))
	g.Expect(get("http://10.96.0.7:81")).Error().To(HaveOccurred())
}

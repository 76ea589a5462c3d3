package network

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"
)

// newNetwork has two ready pods and an unready one behind web and peers. Each answers with its own address.
func newNetwork(g Gomega) *Network {
	shared := informers.NewSharedInformerFactory(fake.NewClientset(), 0)
	n := New(shared, func(at netip.AddrPort) (http.Handler, bool) {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, at.String()) }), at.Port() == 8080
	})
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
			ofScript, err := n.SeenFrom(namespace, netip.Addr{}).LookupHost(t.Context(), spelled)
			g.Expect(ofScript).To(matches, spelled)
			g.Expect(err != nil).To(Equal(wanted == nil), spelled)
		}
	}
}

func TestAScriptIsKnownToNeedTheOutside(t *testing.T) {
	g := NewWithT(t)
	for name, outside := range map[string]string{"cloud": "db.example", "example.com": "example.com", "other": "", "other.shop": ""} {
		view := newNetwork(g).SeenFrom("shop", netip.Addr{})
		g.Expect(view.Connect(t.Context(), name+":80")).NotTo(Succeed())
		g.Expect(view.Outside()).To(Equal(outside))
	}
}

func TestAServiceSpreadsConnectionsOverItsReadyPods(t *testing.T) {
	g := NewWithT(t)
	gateway := Gateway{Network: newNetwork(g)}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
		client, server := net.Pipe()
		go gateway.serve(server, gateway.Network.Route(netip.MustParseAddrPort(address)), func(string) {})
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

package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Program is where a real process may listen. As a handler, it passes requests on to that.
type Program netip.AddrPort

func (p Program) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp4", netip.AddrPort(p).String())
}

// Reach returns nil if the process takes a connection.
func (p Program) Reach(ctx context.Context) error {
	conn, err := p.dial(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (p Program) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = cmp.Or(r.In.URL.Scheme, "http"), netip.AddrPort(p).String()
		},
		// Scripts check no certificate.
		Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
	}
	proxy.ServeHTTP(w, r)
}

// join passes bytes both ways until the process closes its end.
func (p Program) join(caller net.Conn) {
	defer caller.Close()
	process, err := p.dial(context.Background())
	if err != nil {
		return
	}
	defer process.Close()
	go func() {
		_, _ = io.Copy(process, caller) // any end is the same to the process
		_ = process.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(caller, process)
}

// ProgramBehind picks the process that gets a connection to a Service.
func (n *Network) ProgramBehind(service types.NamespacedName, port int32) (at netip.AddrPort, found bool) {
	object, err := n.services.Services(service.Namespace).Get(service.Name)
	if err != nil {
		return at, false
	}
	handler, _ := n.hosts.Listener(n.fromControlPlane(netip.AddrPortFrom(addressOf(object), uint16(port))))
	program, found := handler.(Program)
	return netip.AddrPort(program), found
}

// ProgramsBehind returns every process that may get a connection to a Service.
func (n *Network) ProgramsBehind(service types.NamespacedName, port int32) (all []netip.AddrPort) {
	object, err := n.services.Services(service.Namespace).Get(service.Name)
	if err != nil {
		return nil
	}
	for _, offered := range object.Spec.Ports {
		for _, backend := range n.backends(object, offered.Name, "") {
			handler, _ := n.hosts.Listener(backend)
			if program, isProgram := handler.(Program); isProgram && offered.Port == port {
				all = append(all, netip.AddrPort(program))
			}
		}
	}
	return all
}

// fromControlPlane is Route for the API server. It is refused at once by a pod whose node is down.
func (n *Network) fromControlPlane(dialled netip.AddrPort) netip.AddrPort {
	to := n.Route(netip.Addr{}, dialled)
	if n.hosts.Peer(to.Addr()).Down {
		return netip.AddrPort{}
	}
	return to
}

// ServiceAt returns the Service that has an address.
func (n *Network) ServiceAt(address netip.Addr) (service types.NamespacedName, found bool) {
	object := n.serviceAt(address.String())
	if object == nil {
		return service, false
	}
	return types.NamespacedName{Namespace: object.Namespace, Name: object.Name}, true
}

// Withholds reports whether a Service has a pod among its endpoints, and does not yet lead to it.
func (n *Network) Withholds(pod types.UID) bool {
	for _, object := range n.slices.List() {
		for _, e := range object.(*discoveryv1.EndpointSlice).Endpoints {
			if e.TargetRef != nil && e.TargetRef.UID == pod && !ptr.Deref(e.Conditions.Ready, true) {
				return true
			}
		}
	}
	return false
}

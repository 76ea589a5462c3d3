package network

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"k8s.io/utils/ptr"
)

// publicSuffixes tell a name on the internet from a Service in another namespace.
var publicSuffixes = []string{".com", ".org", ".net", ".io"}

// View is the network of a script in one pod. It is safe for concurrent use.
type View struct {
	network   *Network
	namespace string
	self      netip.Addr
	outside   atomic.Pointer[string]
}

// SeenFrom returns the View of a pod.
func (n *Network) SeenFrom(namespace string, self netip.Addr) *View {
	return &View{network: n, namespace: namespace, self: self}
}

// Outside returns the last host that was asked for and is not modelled, or "".
func (v *View) Outside() string { return ptr.Deref(v.outside.Load(), "") }

// LookupHost follows the pod's search path.
func (v *View) LookupHost(_ context.Context, name string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}, nil
	}
	if name == "localhost" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}, nil
	}
	var outside string
	for _, domain := range append(searchPath(v.namespace), "") {
		addresses, leadsTo := v.network.resolve(strings.TrimSuffix(name+"."+domain, "."))
		if len(addresses) > 0 {
			return addresses, nil
		}
		if domain != "" || slices.Contains(publicSuffixes, path.Ext(name)) {
			outside = cmp.Or(outside, leadsTo)
		}
	}
	if outside != "" {
		v.outside.Store(&outside)
	}
	return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}

func (v *View) dial(ctx context.Context, hostPort string) (http.Handler, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("bad port %q", portText)
	}
	addresses, err := v.LookupHost(ctx, host)
	if err != nil {
		return nil, err
	}
	address := addresses[0]
	if address.IsLoopback() || address.IsUnspecified() {
		address = v.self
	}
	handler, listens := v.network.listener(v.network.Route(netip.AddrPortFrom(address, uint16(port))))
	if program, isReal := handler.(Program); isReal {
		return handler, program.Reach(ctx)
	}
	if listens {
		return handler, nil
	}
	if api := v.network.Services("", false); len(api) > 0 && addressOf(api[0]) == address {
		v.outside.Store(new("the API server"))
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
}

// Connect returns nil if anything takes a connection.
func (v *View) Connect(ctx context.Context, hostPort string) error {
	_, err := v.dial(ctx, hostPort)
	return err
}

// RoundTrip takes https for http on another port.
func (v *View) RoundTrip(r *http.Request) (*http.Response, error) {
	port := "80"
	if r.URL.Scheme == "https" {
		port = "443"
	}
	handler, err := v.dial(r.Context(), net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), port)))
	if err != nil {
		return nil, err
	}
	answer, asServed := httptest.NewRecorder(), r.Clone(r.Context())
	asServed.URL.Path = cmp.Or(r.URL.Path, "/")
	handler.ServeHTTP(answer, asServed)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return answer.Result(), nil
}

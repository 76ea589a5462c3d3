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
	"syscall"

	"github.com/lockstep/lockstep/internal/shell"
)

// publicSuffixes tell a name on the internet from a Service in another namespace.
var publicSuffixes = []string{".com", ".org", ".net", ".io", ".dev", ".co", ".sh", ".gov", ".edu", ".cloud", ".internal"}

// View is the network of a script in one pod. It implements [shell.Network].
type View struct {
	network *Network
	names   Names
	self    netip.Addr
}

// SeenFrom returns the View of a pod.
func (n *Network) SeenFrom(names Names, self netip.Addr) View { return View{n, names, self} }

func beyondCluster(host string) error {
	return shell.NotModelled("the host " + host + ", beyond the cluster")
}

// LookupHost follows the pod's hosts file and search path.
func (v View) LookupHost(name string) (shell.Host, error) {
	if name == "localhost" {
		return shell.Host{Name: name, Addresses: []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}}, nil
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return shell.Host{Name: name, Addresses: []netip.Addr{address}}, nil
	}
	for _, entry := range v.names.hosts {
		if address, err := netip.ParseAddr(entry.IP); err == nil && slices.Contains(entry.Hostnames, name) {
			return shell.Host{Name: entry.Hostnames[0], Addresses: []netip.Addr{address}}, nil
		}
	}
	if !v.network.mayResolve(v.self) {
		return shell.Host{}, &net.DNSError{Err: "i/o timeout", Name: name, IsTimeout: true}
	}
	for _, full := range v.candidates(name) {
		addresses, outside := v.network.resolve(full)
		switch {
		case len(addresses) > 0 && slices.Contains(v.names.servers, NameServer.Addr().String()):
			return shell.Host{Name: full, Addresses: addresses}, nil
		case outside != "" && (outside != full || slices.Contains(publicSuffixes, path.Ext(full))):
			return shell.Host{}, beyondCluster(outside)
		}
	}
	return shell.Host{}, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}

func (v View) candidates(name string) (names []string) {
	if !strings.HasSuffix(name, ".") {
		for _, domain := range v.names.search {
			names = append(names, name+"."+domain)
		}
	}
	return append(names, strings.TrimSuffix(name, "."))
}

// Knows reports whether a name is that of a Service, or of one of its pods, or is spelled as one.
func (v View) Knows(name string) bool {
	if strings.HasSuffix(name, ".svc") || strings.HasSuffix(name, zone) {
		return true
	}
	return slices.ContainsFunc(v.candidates(name), func(full string) bool {
		inner, inZone := strings.CutSuffix(full, ".svc"+zone)
		parts := strings.Split(inner, ".")
		if !inZone || len(parts) < 2 {
			return false
		}
		_, err := v.network.services.Services(parts[len(parts)-1]).Get(parts[len(parts)-2])
		return err == nil
	})
}

// anyPort is the first of a Service or a pod.
func (v View) anyPort(address netip.Addr) string {
	if service := v.network.serviceAt(address.String()); service != nil && len(service.Spec.Ports) > 0 {
		return fmt.Sprint(service.Spec.Ports[0].Port)
	}
	if pod := v.network.hosts.Peer(address).Pod; pod != nil && len(pod.Spec.Containers[0].Ports) > 0 {
		return fmt.Sprint(pod.Spec.Containers[0].Ports[0].ContainerPort)
	}
	return "80"
}

func (v View) dial(ctx context.Context, name, portText string) (http.Handler, error) {
	host, err := v.LookupHost(name)
	if err != nil {
		return nil, err
	}
	address := host.Addresses[0]
	if address.IsLoopback() || address.IsUnspecified() {
		address = v.self
	}
	port, err := strconv.ParseUint(cmp.Or(portText, v.anyPort(address)), 10, 16)
	if err != nil {
		return nil, fmt.Errorf("bad port %q", portText)
	}
	if api := v.network.Services("", false); len(api) > 0 && addressOf(api[0]) == address {
		return nil, shell.NotModelled("what the API server would tell a script")
	}
	to, err := v.network.open(ctx, v.self, netip.AddrPortFrom(address, uint16(port)))
	if err != nil {
		return nil, err
	}
	handler, listens := v.network.hosts.Listener(to)
	program, isReal := handler.(Program)
	switch {
	case isReal:
		return handler, program.Reach(ctx)
	case listens:
		return handler, nil
	case !address.Is4() || address.As4()[0] != v.self.As4()[0]:
		return nil, beyondCluster(name)
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
}

// Connect returns nil if anything takes a connection.
func (v View) Connect(ctx context.Context, host, port string) error {
	_, err := v.dial(ctx, host, port)
	return err
}

// Exchange knows only scripted replies.
func (v View) Exchange(ctx context.Context, host, port, text string) (string, error) {
	handler, err := v.dial(ctx, host, port)
	if err != nil {
		return "", err
	}
	if standIn, isStandIn := handler.(StandIn); isStandIn && standIn.Reply != nil {
		if reply, scripted := standIn.Reply(text); scripted {
			return reply, nil
		}
	}
	return "", shell.NotModelled("what " + net.JoinHostPort(host, port) + " answers")
}

// RoundTrip takes https for http on another port.
func (v View) RoundTrip(r *http.Request) (*http.Response, error) {
	port := "80"
	if r.URL.Scheme == "https" {
		port = "443"
	}
	handler, err := v.dial(r.Context(), r.URL.Hostname(), cmp.Or(r.URL.Port(), port))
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

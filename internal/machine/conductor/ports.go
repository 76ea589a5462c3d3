package conductor

import (
	"encoding/binary"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// Ports that a host hands to listeners. Those of outgoing connections are counted in each process.
const firstListenerPort, listenerPorts = 40000, 20000

// ports knows who listens where.
type ports struct {
	// listeners are keyed by their host's address, and their port. A slice in it never changes.
	listeners map[guest.Endpoint][]listener
	// handedOut counts the ports that each host has picked.
	handedOut map[guest.IP]int
	redirects []redirect
	guarded   map[guest.IP]bool
	// taps are keyed as listeners are.
	taps map[guest.Endpoint]tap
	// wantStacks has hosts as URLs name them.
	wantStacks map[string]bool
	// names has the made-up endpoints of Unix sockets.
	names     map[unixName]guest.Endpoint
	namesMade uint32
}

type redirect struct {
	from netip.Prefix
	to   guest.Endpoint
}

// tap lets another host reach a listener, even one on the loopback.
type tap struct {
	by guest.IP
	// proxy, unless 0, is the port of that host to which the connections of all others lead instead.
	proxy uint16
}

type listener struct {
	// ip is zero for all addresses of the host.
	ip     guest.IP
	socket guest.Handle
}

// unixName is a path as it is seen from outside, or an abstract name on a host.
type unixName struct {
	host guest.IP
	name string
}

func newPorts() ports {
	return ports{
		listeners: map[guest.Endpoint][]listener{}, handedOut: map[guest.IP]int{},
		names: map[unixName]guest.Endpoint{}, taps: map[guest.Endpoint]tap{}, wantStacks: map[string]bool{},
	}
}

func (t ports) clone() ports {
	t.listeners = maps.Clone(t.listeners)
	t.handedOut = maps.Clone(t.handedOut)
	t.redirects = slices.Clone(t.redirects)
	t.guarded = maps.Clone(t.guarded)
	t.taps = maps.Clone(t.taps)
	t.wantStacks = maps.Clone(t.wantStacks)
	t.names = maps.Clone(t.names)
	return t
}

// Redirect leads the connections to any port of these addresses at which nobody listens to another listener,
// which sees the address that was dialled as its own. The first that fits counts. The listener's own host is
// not redirected, so that it can find out whether anybody listens.
func (c *Conductor) Redirect(addresses netip.Prefix, target netip.AddrPort) {
	c.ports.redirects = append(c.ports.redirects, redirect{addresses, endpointOf(target)})
}

// Guard has [Conductor.Redirect] apply to the connections between these hosts and others even if somebody listens.
// It replaces the last such hosts.
func (c *Conductor) Guard(hosts []netip.Addr) {
	c.ports.guarded = map[guest.IP]bool{}
	for _, host := range hosts {
		c.ports.guarded[host.As4()] = true
	}
}

// Expose lets a host reach whoever listens at a port of another, even if that listens only on its loopback.
func (c *Conductor) Expose(at netip.AddrPort, to netip.Addr) { c.Divert(at, netip.AddrPortFrom(to, 0)) }

// Divert exposes a port to the host of a proxy, and leads the connections of other processes to that proxy, while
// anybody listens at the port. The proxy sees the address that was dialled as its own.
func (c *Conductor) Divert(at, proxy netip.AddrPort) {
	c.ports.taps[endpointOf(at)] = tap{proxy.Addr().As4(), proxy.Port()}
}

// Restore undoes Expose and Divert.
func (c *Conductor) Restore(at netip.AddrPort) { delete(c.ports.taps, endpointOf(at)) }

// WantStacks has requests to these hosts, as URLs name them, carry the stack that [guest.StackVariable] asks for.
func (c *Conductor) WantStacks(hosts ...string) {
	for _, host := range hosts {
		c.ports.wantStacks[host] = true
	}
}

func endpointOf(at netip.AddrPort) guest.Endpoint {
	return guest.Endpoint{IP: at.Addr().As4(), Port: at.Port()}
}

// onHost is the key of an endpoint as a process of that host names it.
func onHost(host guest.IP, at guest.Endpoint) guest.Endpoint {
	if at.IP == (guest.IP{}) || at.IP[0] == 127 {
		at.IP = host
	}
	return at
}

// listenerAt returns a zero handle if there is none.
func (t ports) listenerAt(host guest.IP, at guest.Endpoint) guest.Handle {
	for _, l := range t.listeners[onHost(host, at)] {
		if l.ip == at.IP || l.ip == (guest.IP{}) || at.IP == (guest.IP{}) {
			return l.socket
		}
	}
	return guest.Handle{}
}

// find returns who gets a connection from a host.
func (t ports) find(host guest.IP, to guest.Endpoint) guest.Handle {
	socket := t.listenerAt(host, to)
	switch tap, tapped := t.taps[onHost(host, to)]; {
	case tapped && host == tap.by:
		return t.listenerAt(to.IP, guest.Endpoint{Port: to.Port})
	case tap.proxy != 0 && socket != (guest.Handle{}):
		return t.listenerAt(host, guest.Endpoint{IP: tap.by, Port: tap.proxy})
	}
	isGuarded := host != to.IP && (t.guarded[host] || t.guarded[to.IP])
	if socket != (guest.Handle{}) && !isGuarded {
		return socket
	}
	for _, r := range t.redirects {
		if host != r.to.IP && r.from.Contains(netip.AddrFrom4(to.IP)) {
			return t.listenerAt(host, r.to)
		}
	}
	return socket
}

func (t ports) listen(p *process, at guest.Endpoint, descriptor uint32) {
	key := onHost(p.address(), at)
	t.listeners[key] = append(slices.Clip(t.listeners[key]), listener{at.IP, guest.Handle{Process: p.serial, Descriptor: descriptor}})
}

func (t ports) unlisten(p *process, at guest.Endpoint, descriptor uint32) {
	t.drop(onHost(p.address(), at), func(l listener) bool { return l.socket == guest.Handle{Process: p.serial, Descriptor: descriptor} })
}

func (t ports) release(serial uint32) {
	for key := range t.listeners {
		t.drop(key, func(l listener) bool { return l.socket.Process == serial })
	}
}

func (t ports) drop(key guest.Endpoint, closed func(listener) bool) {
	if t.listeners[key] = slices.DeleteFunc(slices.Clone(t.listeners[key]), closed); len(t.listeners[key]) == 0 {
		delete(t.listeners, key)
	}
}

func (t ports) bind(p *process, at guest.Endpoint) answer {
	host := onHost(p.address(), at).IP
	if host != p.address() && !p.AnyAddress {
		return failure(unix.EADDRNOTAVAIL)
	}
	anyPort := at.Port == 0
	for range listenerPorts {
		if anyPort {
			at.Port = uint16(firstListenerPort + t.handedOut[host]%listenerPorts)
			t.handedOut[host]++
		}
		if t.listenerAt(host, at) == (guest.Handle{}) {
			return value(at.Word())
		}
		if !anyPort {
			break
		}
	}
	return failure(unix.EADDRINUSE)
}

// madeUp is an endpoint that no host has, for a Unix socket or a pipe.
func madeUp(number uint32) (at guest.Endpoint) {
	binary.BigEndian.PutUint32(at.IP[:], number>>15+1)
	at.Port = uint16(number) | 1<<15
	return at
}

func (p *process) unixName(name string) unixName {
	if strings.HasPrefix(name, "\x00") {
		return unixName{p.address(), name}
	}
	return unixName{name: p.outside(p.resolve(name, true))}
}

// bindName leaves a socket file as the kernel does, for programs to find and to remove. No process of the
// machine can connect to it.
func (t *ports) bindName(p *process, name string) answer {
	if !strings.HasPrefix(name, "\x00") {
		if err := p.copyBefore(changesEntry, p.resolve(name, true)); err != nil {
			return failure(err)
		}
	}
	key := p.unixName(name)
	if key.host == (guest.IP{}) {
		if err := unix.Mknod(key.name, unix.S_IFSOCK|0o755, 0); err == unix.EEXIST {
			return failure(unix.EADDRINUSE)
		} else if err != nil {
			return failure(err)
		}
	} else if len(t.listeners[t.names[key]]) > 0 {
		return failure(unix.EADDRINUSE)
	}
	t.namesMade++
	t.names[key] = madeUp(t.namesMade)
	return value(t.names[key].Word())
}

func (t ports) lookUpName(p *process, name string) answer {
	key := p.unixName(name)
	if key.host == (guest.IP{}) {
		if _, err := os.Stat(key.name); err != nil {
			return failure(err)
		}
	}
	if at := t.names[key]; len(t.listeners[at]) > 0 {
		return value(at.Word())
	}
	return failure(unix.ECONNREFUSED)
}

package conductor

import (
	"net/netip"
	"testing"

	"github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

func TestAGuardedHostIsReachedThroughTheRedirect(t *testing.T) {
	g := gomega.NewWithT(t)
	gateway := netip.MustParseAddrPort("10.0.0.1:7001")
	guarded := netip.MustParseAddrPort("10.128.0.1:80")
	free := netip.MustParseAddrPort("10.128.0.2:80")
	other := netip.MustParseAddrPort("10.128.0.3:80")

	c := &Conductor{ports: newPorts()}
	listeners := map[guest.Handle]netip.AddrPort{}
	for i, at := range []netip.AddrPort{gateway, guarded, free, other} {
		socket := guest.Handle{Process: uint32(i + 1)}
		c.ports.listeners[endpointOf(at)] = []listener{{socket: socket}}
		listeners[socket] = at
	}
	c.Redirect(netip.MustParsePrefix("10.128.0.0/9"), gateway)
	reached := func(from, to netip.AddrPort) netip.AddrPort {
		return listeners[c.ports.find(from.Addr().As4(), endpointOf(to))]
	}

	c.Guard([]netip.Addr{guarded.Addr()})
	g.Expect(reached(free, guarded)).To(gomega.Equal(gateway))
	g.Expect(reached(guarded, free)).To(gomega.Equal(gateway))
	g.Expect(reached(gateway, guarded)).To(gomega.Equal(guarded))
	g.Expect(reached(guarded, guarded)).To(gomega.Equal(guarded))
	g.Expect(reached(guarded, netip.MustParseAddrPort("127.0.0.1:80"))).To(gomega.Equal(guarded))
	g.Expect(reached(free, other)).To(gomega.Equal(other))

	c.Guard(nil)
	g.Expect(reached(free, guarded)).To(gomega.Equal(guarded))
}

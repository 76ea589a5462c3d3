package kube

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/lockstep/lockstep/internal/kube/link"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Network hands out addresses and ports.
type Network interface {
	// listen opens a port of the director's.
	listen() (net.Listener, error)
	// gateway returns where connections to simulated addresses arrive, or nil if they do not.
	gateway() (net.Listener, error)
	// newHost returns the address of another replica.
	newHost() netip.Addr
	// reserve returns a port, which nobody else gets before release is called.
	reserve() (port uint16, release func(), err error)
}

// simulatedNetwork gives each replica an address of its own. Every port is free there.
type simulatedNetwork struct {
	nextHost netip.Addr
	nextPort uint16
}

// NewNetwork returns the network of one simulation. Under the real clock, everything is on 127.0.0.1.
func NewNetwork(realClock bool) Network {
	if realClock {
		return loopbackNetwork{}
	}
	// The API proxy takes the first port. All are above those that programs pick, and below the ephemeral ones.
	return &simulatedNetwork{nextHost: link.FirstAddress, nextPort: link.APIProxyAddress.Port() - 1}
}

func (n *simulatedNetwork) listen() (net.Listener, error) {
	port, _, _ := n.reserve()
	return net.Listen("tcp4", netip.AddrPortFrom(link.DirectorAddress, port).String())
}

func (*simulatedNetwork) gateway() (net.Listener, error) {
	return net.Listen("tcp4", link.GatewayAddress.String())
}

func (n *simulatedNetwork) newHost() netip.Addr {
	host := n.nextHost
	n.nextHost = host.Next()
	return host
}

func (n *simulatedNetwork) reserve() (uint16, func(), error) {
	n.nextPort++
	return n.nextPort, func() {}, nil
}

// loopbackNetwork shares 127.0.0.1 with the rest of the machine.
type loopbackNetwork struct{}

func (loopbackNetwork) listen() (net.Listener, error) {
	return net.Listen("tcp4", netip.AddrPortFrom(loopback, 0).String())
}

func (loopbackNetwork) gateway() (net.Listener, error) { return nil, nil }

func (loopbackNetwork) newHost() netip.Addr { return loopback }

func (n loopbackNetwork) reserve() (uint16, func(), error) {
	listener, err := n.listen()
	if err != nil {
		return 0, nil, fmt.Errorf("finding a free port: %w", err)
	}
	return addressOf(listener).Port(), func() { listener.Close() }, nil
}

func addressOf(listener net.Listener) netip.AddrPort {
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// Under the real clock, simulated addresses lie in 240.0.0.0/4, which is reserved. The usual ones may be in use on
// the machine's own network.
var reservedRanges = map[string]string{
	"--advertise-address=10.0.0.1":            "--advertise-address=240.0.0.1",
	"--service-cluster-ip-range=10.96.0.0/16": "--service-cluster-ip-range=240.96.0.0/16",
}

// firstAddresses returns those after which nodes and pods are counted.
func firstAddresses(realClock bool) (nodes, pods netip.Addr) {
	var first byte = 10
	if realClock {
		first = 240
	}
	return netip.AddrFrom4([4]byte{first, 2}), netip.AddrFrom4([4]byte{first, 128})
}

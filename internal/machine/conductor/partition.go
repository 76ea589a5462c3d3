package conductor

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// partition keeps hosts apart, and holds what they send each other, as TCP would by sending it again.
type partition struct {
	sides map[guest.IP]string
	// exempt reaches every side.
	exempt guest.IP
	held   []heldPacket
}

type heldPacket struct {
	from   guest.IP
	packet guest.Packet
	data   string
}

func (p partition) clone() partition {
	p.sides, p.held = maps.Clone(p.sides), slices.Clone(p.held)
	return p
}

func (p partition) separates(a, b guest.IP) bool {
	return p.sides[a] != p.sides[b] && a != p.exempt && b != p.exempt
}

// Separate lets packets pass only between hosts on one side, and to and from one that is exempt. All hosts that it
// does not name are on a side together. It replaces the last partition, and delivers what may now pass.
func (c *Conductor) Separate(sides map[netip.Addr]string, exempt netip.Addr) {
	held := c.partition.held
	c.partition = partition{sides: map[guest.IP]string{}, exempt: exempt.As4()}
	for host, side := range sides {
		c.partition.sides[host.As4()] = side
	}
	for _, h := range held {
		c.transmit(h.from, h.packet, []byte(h.data))
	}
}

// transmit takes a packet to its receiver's host, once there is a way.
func (c *Conductor) transmit(from guest.IP, packet guest.Packet, data []byte) {
	if len(c.partition.sides) > 0 {
		if to := c.numbered(packet.Receiver.Process); to != nil && c.partition.separates(from, to.address()) {
			c.partition.held = append(c.partition.held, heldPacket{from, packet, string(data)})
			return
		}
	}
	if !c.deliver(packet, data) && packet.Kind == guest.Open {
		c.deliver(packet.Refusal(), nil)
	}
}

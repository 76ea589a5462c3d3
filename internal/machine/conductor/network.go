package conductor

import (
	"math"
	"net/netip"
	"slices"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// mailbox is the conductor's own end of one connection.
type mailbox struct {
	local, peer guest.Endpoint
	// early was sent before anyone had connected.
	early []byte
}

func newMailbox(address netip.AddrPort) mailbox {
	if !address.IsValid() {
		return mailbox{}
	}
	return mailbox{local: guest.Endpoint{IP: address.Addr().As4(), Port: address.Port()}}
}

// Send writes to the process that has connected to the mailbox, or that will.
func (c *Conductor) Send(mail []byte) {
	if c.mailbox.peer == (guest.Endpoint{}) {
		c.mailbox.early = slices.Concat(c.mailbox.early, mail)
	} else if len(mail) > 0 {
		c.fromMailbox(guest.Data, uint32(len(mail)), mail)
	}
}

func (c *Conductor) fromMailbox(kind guest.Kind, size uint32, data []byte) {
	c.deliver(guest.Packet{Kind: kind, Size: size, From: c.mailbox.local, To: c.mailbox.peer}, data)
}

// route hands on the packets that a process has sent in its turn.
func (c *Conductor) route(payload []byte) {
	for len(payload) > 0 {
		packet, data, rest := guest.NextPacket(payload)
		payload = rest
		switch {
		case packet.To == c.mailbox.local && packet.Kind == guest.Open:
			c.mailbox.peer = packet.From
			c.fromMailbox(guest.Accept, 0, nil)
			c.fromMailbox(guest.Credit, math.MaxUint32, nil)
			c.Send(c.mailbox.early)
			c.mailbox.early = nil
		case packet.To == c.mailbox.local && packet.Kind == guest.Data:
			c.events = append(c.events, Event{Mail: slices.Clone(data)})
		case !c.deliver(packet, data) && packet.Kind == guest.Open:
			c.deliver(packet.Refusal(), nil)
		}
	}
}

// deliver reports whether there is a process at the packet's destination.
func (c *Conductor) deliver(packet guest.Packet, data []byte) bool {
	p := c.at(packet.To.IP)
	if p != nil {
		p.inbox = packet.Append(p.inbox, data)
	}
	return p != nil
}

func (c *Conductor) at(address guest.IP) *process {
	for _, p := range c.processes {
		if p.address == address {
			return p
		}
	}
	return nil
}

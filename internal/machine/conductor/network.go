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
	socket      guest.Handle
	// early was sent before anyone had connected.
	early []byte
}

func newMailbox(address netip.AddrPort) mailbox {
	if !address.IsValid() {
		return mailbox{}
	}
	return mailbox{local: endpointOf(address)}
}

// Send writes to the process that has connected to the mailbox, or that will.
func (c *Conductor) Send(mail []byte) {
	if c.mailbox.peer == (guest.Endpoint{}) {
		c.mailbox.early = slices.Concat(c.mailbox.early, mail)
	} else if len(mail) > 0 {
		c.fromMailbox(guest.Data, uint32(len(mail)), mail)
	}
}

// ourSocket is the sender of the packets of the mailbox and of pipes.
var ourSocket = guest.Handle{Process: guest.Conductor}

func (c *Conductor) fromMailbox(kind guest.Kind, size uint32, data []byte) {
	m := c.mailbox
	c.deliver(guest.Packet{Kind: kind, Size: size, From: m.local, To: m.peer, Sender: ourSocket, Receiver: m.socket}, data)
}

// route hands on the packets that a process has sent in its turn.
func (c *Conductor) route(from *process, payload []byte) {
	for len(payload) > 0 {
		packet, data, rest := guest.NextPacket(payload)
		packet.Sender.Process, payload = from.serial, rest
		switch {
		case packet.To == c.mailbox.local:
			c.toMailbox(packet, data)
		case packet.Receiver.Process == guest.Conductor:
			c.toPipe(packet, data)
		case packet.Kind == guest.Open:
			packet.Receiver = c.ports.find(from.address(), packet.To)
			c.transmit(from.address(), packet, nil)
		default:
			c.transmit(from.address(), packet, data)
		}
	}
}

func (c *Conductor) toMailbox(packet guest.Packet, data []byte) {
	switch packet.Kind {
	case guest.Open:
		c.mailbox.peer, c.mailbox.socket = packet.From, packet.Sender
		c.fromMailbox(guest.Accept, 0, nil)
		c.fromMailbox(guest.Credit, math.MaxUint32, nil)
		c.Send(c.mailbox.early)
		c.mailbox.early = nil
	case guest.Data:
		c.events = append(c.events, Event{Mail: slices.Clone(data)})
	}
}

// deliver reports whether the packet's receiver is still running.
func (c *Conductor) deliver(packet guest.Packet, data []byte) bool {
	p := c.numbered(packet.Receiver.Process)
	if p != nil {
		p.inbox = packet.Append(p.inbox, data)
	}
	return p != nil
}

// disconnect closes the sockets of a process that has ended.
func (c *Conductor) disconnect(p *process) {
	c.ports.release(p.serial)
	for _, open := range slices.Concat(p.unanswered, opensIn(p.inbox)) {
		c.deliver(open.Refusal(), nil)
	}
	for _, other := range c.processes {
		other.inbox = guest.Packet{Kind: guest.HostDown, Sender: guest.Handle{Process: p.serial}}.Append(other.inbox, nil)
	}
}

func opensIn(packets []byte) (opens []guest.Packet) {
	for len(packets) > 0 {
		var packet guest.Packet
		if packet, _, packets = guest.NextPacket(packets); packet.Kind == guest.Open {
			opens = append(opens, packet)
		}
	}
	return opens
}

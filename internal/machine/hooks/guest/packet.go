package guest

import "unsafe"

// IP is an IPv4 address.
type IP [4]byte

// Endpoint is one end of a connection.
type Endpoint struct {
	IP   IP
	Port uint16
}

// Word packs the endpoint for a [Question].
func (e Endpoint) Word() uint64 {
	return uint64(e.IP[0])<<40 | uint64(e.IP[1])<<32 | uint64(e.IP[2])<<24 | uint64(e.IP[3])<<16 | uint64(e.Port)
}

// EndpointOf undoes Word.
func EndpointOf(word uint64) Endpoint {
	return Endpoint{IP{byte(word >> 40), byte(word >> 32), byte(word >> 24), byte(word >> 16)}, uint16(word)}
}

// Handle finds a socket, whatever address it has. Process is the conductor's number for a process, and 0
// for the one that holds the handle.
type Handle struct{ Process, Descriptor uint32 }

// Conductor is the Process of the sockets that the conductor itself plays.
const Conductor = 1<<32 - 1

// Kind is what a [Packet] means. The network loses and reorders nothing, so there are no acknowledgements.
type Kind uint32

const (
	// Open asks for a connection.
	Open Kind = iota + 1
	// Accept grants it.
	Accept
	// Reset says that there is no such listener or connection.
	Reset
	// Data is followed by Size bytes.
	Data
	// Credit lets the peer send Size more bytes.
	Credit
	// Finish says that no more data will come.
	Finish
	// HostDown says that the sending process has ended, which closes all of its connections.
	HostDown
)

// Packet is the header of what travels between processes.
type Packet struct {
	Kind     Kind
	Size     uint32
	From, To Endpoint
	// The conductor fills in the Sender's process, and the Receiver of an Open.
	Sender, Receiver Handle
}

// Append adds the packet and its data to a payload.
func (p Packet) Append(payload, data []byte) []byte {
	return append(append(payload, p.bytes()...), data...)
}

// Refusal is the answer to a packet that nobody expects.
func (p Packet) Refusal() Packet {
	return Packet{Kind: Reset, From: p.To, To: p.From, Sender: p.Receiver, Receiver: p.Sender}
}

// NextPacket splits the first packet and its data off a payload.
func NextPacket(payload []byte) (p Packet, data, rest []byte) {
	rest = payload[copy(p.bytes(), payload):]
	if p.Kind == Data {
		return p, rest[:p.Size], rest[p.Size:]
	}
	return p, nil, rest
}

func (p *Packet) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

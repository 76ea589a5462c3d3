package guest

// FirstSocket is the lowest descriptor of a simulated socket. The kernel's never get that high.
const FirstSocket = 1 << 24

const firstFreePort, freePorts = 32768, 28000

// Stack is the TCP of one process. It lives in the process's memory, so a fork copies it whole, unread
// bytes included, and nothing that it sends can leave the simulation.
type Stack struct {
	// Address is the process's own.
	Address IP
	// Outbox is the packets for other processes. The conductor takes them at the end of the turn.
	Outbox []byte
	// Woken lists the sockets that have become ready. The scheduler empties it.
	Woken []Readiness

	// sockets is indexed by descriptor, from FirstSocket.
	sockets   []*Socket
	portsUsed int
}

// Readiness says that a socket is worth trying again.
type Readiness struct {
	Descriptor  int
	Read, Write bool
}

// NewSocket takes the lowest free descriptor.
func (st *Stack) NewSocket() *Socket {
	index := 0
	for index < len(st.sockets) && st.sockets[index] != nil {
		index++
	}
	if index == len(st.sockets) {
		st.sockets = append(st.sockets, nil)
	}
	st.sockets[index] = &Socket{Descriptor: FirstSocket + index, stack: st}
	return st.sockets[index]
}

// Socket returns nil if the descriptor is not that of an open socket.
//
//go:nosplit
func (st *Stack) Socket(descriptor uintptr) *Socket {
	if index := descriptor - FirstSocket; index < uintptr(len(st.sockets)) {
		return st.sockets[index]
	}
	return nil
}

// Deliver takes the packets that other processes have sent.
func (st *Stack) Deliver(payload []byte) {
	for len(payload) > 0 {
		p, data, rest := NextPacket(payload)
		st.receive(p, data)
		payload = rest
	}
}

// send keeps a connection within the process if both of its ends are there.
func (st *Stack) send(p Packet, data []byte) {
	if p.Kind == Open {
		p.Receiver = st.ownListener(p.To)
	}
	if p.Receiver.Process == 0 && p.Receiver.Descriptor != 0 {
		st.receive(p, data)
		return
	}
	st.Outbox = p.Append(st.Outbox, data)
}

func (st *Stack) receive(p Packet, data []byte) {
	s := st.Socket(uintptr(p.Receiver.Descriptor))
	switch {
	case p.Kind == HostDown:
		for _, s := range st.sockets {
			if s != nil && s.state == connected && s.remote.Process == p.Sender.Process {
				s.receive(p, nil)
			}
		}
	case s != nil && p.Kind == Open && s.state == listening && len(s.backlog) < Backlog:
		st.open(s, p)
	case s != nil && p.Kind != Open && s.expects(p):
		s.receive(p, data)
	case p.Kind == Open || p.Kind == Accept || p.Kind == Data:
		st.send(p.Refusal(), nil)
	}
}

// expects turns down a packet for an earlier socket of the same descriptor.
func (s *Socket) expects(p Packet) bool {
	return (s.state == connected || s.state == connecting) && s.Local == p.To && s.Peer == p.From
}

// open keeps the address that was dialled, even if the conductor has led the connection elsewhere.
func (st *Stack) open(listener *Socket, p Packet) {
	s := st.NewSocket()
	s.Local, s.Peer, s.remote, s.state, s.credit = p.To, p.From, p.Sender, connected, Window
	s.Unix, s.LocalName = listener.Unix, listener.LocalName
	listener.backlog = append(listener.backlog, s)
	st.wake(listener, true, false)
	s.send(Accept, 0, nil)
}

func (st *Stack) ownListener(at Endpoint) Handle {
	if !st.isLocal(at.IP) {
		return Handle{}
	}
	for _, s := range st.sockets {
		if s != nil && s.state == listening && s.Local.Port == at.Port && (s.Local.IP == at.IP || s.Local.IP == IP{}) {
			return Handle{Descriptor: uint32(s.Descriptor)}
		}
	}
	return Handle{}
}

// freePort goes round all ports before it reuses one, and returns 0 if each is taken.
func (st *Stack) freePort() uint16 {
search:
	for range freePorts {
		port := uint16(firstFreePort + st.portsUsed%freePorts)
		st.portsUsed++
		for _, s := range st.sockets {
			if s != nil && s.Local.Port == port {
				continue search
			}
		}
		return port
	}
	return 0
}

func (st *Stack) isLocal(ip IP) bool { return ip == st.Address || ip[0] == 127 }

func (st *Stack) remove(s *Socket) { st.sockets[s.Descriptor-FirstSocket] = nil }

func (st *Stack) wake(s *Socket, read, write bool) {
	st.Woken = append(st.Woken, Readiness{s.Descriptor, read, write})
}

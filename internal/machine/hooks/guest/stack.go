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

func (st *Stack) send(p Packet, data []byte) {
	if st.isLocal(p.To.IP) {
		st.receive(p, data)
		return
	}
	st.Outbox = p.Append(st.Outbox, data)
}

func (st *Stack) receive(p Packet, data []byte) {
	if p.Kind == Open {
		st.open(p)
		return
	}
	for _, s := range st.sockets {
		switch {
		case s == nil || s.state != connected && s.state != connecting:
		case p.Kind == HostDown && s.Peer.IP == p.From.IP:
			s.receive(p, nil)
		case s.Local == p.To && s.Peer == p.From:
			s.receive(p, data)
			return
		}
	}
	if p.Kind == Data || p.Kind == Accept {
		st.send(p.Refusal(), nil)
	}
}

func (st *Stack) open(p Packet) {
	listener := st.listener(p.To)
	if listener == nil || len(listener.backlog) >= Backlog {
		st.send(p.Refusal(), nil)
		return
	}
	s := st.NewSocket()
	s.Local, s.Peer, s.state, s.credit = p.To, p.From, connected, Window
	listener.backlog = append(listener.backlog, s)
	st.wake(listener, true, false)
	s.send(Accept, 0, nil)
}

func (st *Stack) listener(at Endpoint) *Socket {
	for _, s := range st.sockets {
		if s != nil && s.state == listening && s.Local.Port == at.Port &&
			(s.Local.IP == at.IP || s.Local.IP == IP{} || at.IP == IP{}) {
			return s
		}
	}
	return nil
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

func (st *Stack) isLocal(ip IP) bool { return ip == st.Address || ip[0] == 127 || ip == IP{} }

func (st *Stack) remove(s *Socket) { st.sockets[s.Descriptor-FirstSocket] = nil }

func (st *Stack) wake(s *Socket, read, write bool) {
	st.Woken = append(st.Woken, Readiness{s.Descriptor, read, write})
}

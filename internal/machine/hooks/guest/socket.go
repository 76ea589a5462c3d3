package guest

// Errno is an error number of Linux.
type Errno uintptr

// The errors that sockets give.
const (
	ErrAgain          Errno = 11
	ErrInvalid        Errno = 22
	ErrBrokenPipe     Errno = 32
	ErrAddressInUse   Errno = 98
	ErrForeignAddress Errno = 99
	ErrReset          Errno = 104
	ErrNotConnected   Errno = 107
	ErrRefused        Errno = 111
	ErrInProgress     Errno = 115
)

// Fixed sizes stand in for the kernel's, which vary with the machine and its load.
const (
	// Window is how many bytes can be written before the peer has read any.
	Window = 1 << 20
	// Backlog is how many connections can wait to be accepted.
	Backlog = 4096
)

type socketState int

const (
	fresh socketState = iota
	listening
	connecting
	connected
	// severed means that the peer is gone. What it sent before can still be read.
	severed
)

// Socket is a non-blocking stream: TCP, a Unix socket or one end of a pipe. Its methods behave as the system calls of the same names.
type Socket struct {
	Descriptor  int
	Local, Peer Endpoint
	// Unix sockets have names, beside endpoints that the conductor makes up.
	Unix                bool
	LocalName, PeerName string

	stack  *Stack
	remote Handle
	state  socketState
	// failure is why the socket is severed.
	failure Errno
	backlog []*Socket

	// received[consumed:] has not been read.
	received []byte
	consumed int
	// credit is what the socket may still send; owed is what it has read and not yet credited.
	credit, owed               int
	readFinished, sentFinished bool
}

// Bind picks a free port if local has none. Whether the process may have the endpoint is for AskBind.
func (s *Socket) Bind(local Endpoint) Errno {
	if s.Local.Port != 0 {
		return ErrInvalid
	}
	if local.Port == 0 {
		local.Port = s.stack.freePort()
	}
	if local.Port == 0 {
		return ErrAddressInUse
	}
	s.Local = local
	return 0
}

// Listen needs a bound socket.
func (s *Socket) Listen() Errno {
	if s.state != fresh || s.Local.Port == 0 {
		return ErrInvalid
	}
	s.state = listening
	return 0
}

// Listening says whether Listen has succeeded.
func (s *Socket) Listening() bool { return s.state == listening }

// Join makes the socket one end of a pipe that the conductor keeps.
func (s *Socket) Join(pipe Endpoint) {
	s.Peer, s.remote, s.state, s.credit = pipe, Handle{Process: Conductor}, connected, Window
}

// Accept returns the oldest waiting connection.
func (s *Socket) Accept() (*Socket, Errno) {
	if s.state != listening {
		return nil, ErrInvalid
	}
	if len(s.backlog) == 0 {
		return nil, ErrAgain
	}
	accepted := s.backlog[0]
	s.backlog = s.backlog[1:]
	return accepted, 0
}

// Connect returns ErrInProgress. The socket becomes writable when Failure has the result.
func (s *Socket) Connect(peer Endpoint) Errno {
	if s.state != fresh {
		return ErrInvalid
	}
	if s.Local.Port == 0 {
		if err := s.Bind(Endpoint{}); err != 0 {
			return err
		}
	}
	if peer.IP == (IP{}) {
		peer.IP = IP{127, 0, 0, 1}
	}
	switch {
	case s.Local.IP != IP{}:
	case s.stack.isLocal(peer.IP):
		s.Local.IP = peer.IP
	default:
		s.Local.IP = s.stack.Address
	}
	s.Peer, s.state, s.credit = peer, connecting, Window
	s.send(Open, 0, nil)
	return ErrInProgress
}

// Failure is the option SO_ERROR.
func (s *Socket) Failure() Errno { return s.failure }

// HasPeer says whether the socket was ever connected.
func (s *Socket) HasPeer() bool {
	return s.state == connected || s.state == severed && s.failure != ErrRefused
}

// Read returns 0 and no error at the end of the stream.
func (s *Socket) Read(b []byte) (int, Errno) {
	n := copy(b, s.received[s.consumed:])
	switch {
	case n > 0:
		s.consume(n)
		return n, 0
	case s.readFinished || len(b) == 0:
		return 0, 0
	case s.state == severed:
		return 0, s.failure
	case s.state == connected || s.state == connecting:
		return 0, ErrAgain
	}
	return 0, ErrNotConnected
}

func (s *Socket) consume(n int) {
	s.consumed += n
	if s.consumed == len(s.received) || s.consumed >= Window {
		s.received, s.consumed = append(s.received[:0], s.received[s.consumed:]...), 0
	}
	// Credit goes back in large pieces, because each packet costs the peer a turn.
	if s.owed += n; s.owed >= Window/2 && s.state == connected {
		owed := s.owed
		s.owed = 0
		s.send(Credit, owed, nil)
	}
}

// Write sends as much as the window allows.
func (s *Socket) Write(b []byte) (int, Errno) {
	switch {
	case s.state == severed || s.sentFinished:
		return 0, ErrBrokenPipe
	case s.state == connecting || s.state == connected && s.credit == 0:
		return 0, ErrAgain
	case s.state != connected:
		return 0, ErrNotConnected
	}
	n := min(len(b), s.credit)
	s.credit -= n
	s.send(Data, n, b[:n])
	return n, 0
}

// Shutdown ends one direction of the connection, or both.
func (s *Socket) Shutdown(read, write bool) {
	s.readFinished = s.readFinished || read
	if write && s.state == connected && !s.sentFinished {
		s.sentFinished = true
		s.send(Finish, 0, nil)
	}
	s.stack.wake(s, read, write)
}

// Close frees the descriptor.
func (s *Socket) Close() {
	s.Shutdown(false, true)
	for _, waiting := range s.backlog {
		waiting.send(Reset, 0, nil)
		s.stack.remove(waiting)
	}
	s.stack.remove(s)
}

func (s *Socket) send(kind Kind, size int, data []byte) {
	own := Handle{Descriptor: uint32(s.Descriptor)}
	s.stack.send(Packet{Kind: kind, Size: uint32(size), From: s.Local, To: s.Peer, Sender: own, Receiver: s.remote}, data)
}

func (s *Socket) receive(p Packet, data []byte) {
	switch p.Kind {
	case Accept:
		s.state, s.remote = connected, p.Sender
		s.stack.wake(s, false, true)
	case Data:
		s.received = append(s.received, data...)
		s.stack.wake(s, true, false)
	case Credit:
		s.credit += int(p.Size)
		s.stack.wake(s, false, true)
	case Finish:
		s.readFinished = true
		s.stack.wake(s, true, false)
	case Reset, HostDown:
		s.failure = ErrReset
		if s.state == connecting {
			s.failure = ErrRefused
		} else if p.Kind == HostDown {
			s.readFinished = true // the kernel closes the sockets of a process that dies
		}
		s.state = severed
		s.stack.wake(s, true, true)
	}
}

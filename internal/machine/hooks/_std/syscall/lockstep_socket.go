package syscall

import (
	"internal/guest"
	"unsafe"
)

// simNewSocket makes simulated streams and nothing else, so nothing can leave the simulation.
//
//go:noinline
func simNewSocket(family, kind, protocol uintptr) (uintptr, Errno) {
	if family != AF_INET && family != AF_UNIX {
		return 0, EAFNOSUPPORT
	}
	if kind&^(SOCK_NONBLOCK|SOCK_CLOEXEC) != SOCK_STREAM || protocol != 0 && protocol != IPPROTO_TCP {
		return 0, EPROTONOSUPPORT
	}
	s := guest.Network.NewSocket()
	s.Unix = family == AF_UNIX
	return uintptr(s.Descriptor), 0
}

// onSocket turns the arguments into pointers, and hands the call to a simulated socket.
//
//go:nosplit
func (c *simCall) onSocket(s *guest.Socket) (result uintptr, err Errno, handled bool) {
	var n int
	var failure guest.Errno
	switch c.trap {
	case SYS_READ:
		n, failure = s.Read(simBytes(c.a2, c.a3))
	case SYS_WRITE:
		n, failure = s.Write(simBytes(c.a2, c.a3))
	case SYS_WRITEV:
		n, failure = simWritev(s, unsafe.Slice((*Iovec)(unsafe.Pointer(c.a2)), c.a3))
	case SYS_BIND, SYS_CONNECT:
		failure = simBindOrConnect(s, c.trap, unsafe.Pointer(c.a2), c.a3)
	case SYS_LISTEN:
		failure = simListen(s)
	case SYS_ACCEPT4, SYS_GETSOCKNAME, SYS_GETPEERNAME:
		n, failure = simAddressCall(s, c.trap, unsafe.Pointer(c.a2), (*_Socklen)(unsafe.Pointer(c.a3)))
	case SYS_GETSOCKOPT:
		simGetOption(s, c.a2, c.a3, (*int32)(unsafe.Pointer(c.a4)))
	case SYS_SETSOCKOPT:
		// Keep-alives, delays and buffer sizes mean nothing on this network.
	case SYS_SHUTDOWN:
		s.Shutdown(c.a2 != SHUT_WR, c.a2 != SHUT_RD)
	case SYS_CLOSE:
		simClose(s)
	case SYS_FCNTL:
		n, failure = simFcntl(c.a2)
	case SYS_FSTAT:
		(*Stat_t)(unsafe.Pointer(c.a2)).Mode = S_IFIFO
	case SYS_SENDFILE:
		failure = guest.ErrInvalid
	default:
		return 0, 0, false
	}
	return uintptr(n), Errno(failure), true
}

//go:noinline
func simWritev(s *guest.Socket, vectors []Iovec) (total int, failure guest.Errno) {
	for _, vector := range vectors {
		n, failure := s.Write(unsafe.Slice(vector.Base, vector.Len))
		if total += n; failure != 0 && total == 0 {
			return 0, failure
		}
		if n < int(vector.Len) {
			break
		}
	}
	return total, 0
}

// simBindOrConnect asks the conductor, which knows the ports of the host and the names of Unix sockets.
//
//go:noinline
func simBindOrConnect(s *guest.Socket, trap uintptr, address unsafe.Pointer, size uintptr) guest.Errno {
	var endpoint guest.Endpoint
	var name string
	if s.Unix {
		name = simUnixName((*RawSockaddrUnix)(address), size)
	} else {
		inet := (*RawSockaddrInet4)(address)
		endpoint = guest.Endpoint{IP: inet.Addr, Port: simSwapBytes(inet.Port)}
	}
	if s.Unix && name == "" {
		return guest.ErrInvalid
	}
	question := guest.AskBind
	if trap == SYS_CONNECT {
		if question = guest.AskLookup; !s.Unix {
			return s.Connect(endpoint)
		}
	}
	answer, _ := simAsk(question, &[7]uint64{endpoint.Word()}, name)
	switch {
	case answer.Result < 0:
		return guest.Errno(-answer.Result)
	case trap == SYS_CONNECT:
		s.PeerName = name
		return s.Connect(guest.EndpointOf(answer.Value))
	}
	s.LocalName = name
	return s.Bind(guest.EndpointOf(answer.Value))
}

// simUnixName begins with a zero byte if the name is abstract.
func simUnixName(address *RawSockaddrUnix, size uintptr) string {
	name := unsafe.Slice((*byte)(unsafe.Pointer(&address.Path)), size-unsafe.Offsetof(address.Path))
	if len(name) > 0 && name[0] != 0 {
		name = name[:clen(name)]
	}
	return string(name)
}

//go:noinline
func simListen(s *guest.Socket) guest.Errno {
	failure := s.Listen()
	if failure == 0 {
		simAsk(guest.AskListen, &[7]uint64{s.Local.Word(), uint64(s.Descriptor)}, "")
	}
	return failure
}

//go:noinline
func simClose(s *guest.Socket) {
	if s.Listening() {
		simAsk(guest.AskUnlisten, &[7]uint64{s.Local.Word(), uint64(s.Descriptor)}, "")
	}
	s.Close()
}

// simFcntl lets package os believe that it can choose whether a pipe blocks. It waits in the poller either way.
//
//go:noinline
func simFcntl(command uintptr) (int, guest.Errno) {
	switch command {
	case F_GETFL:
		return O_RDWR | O_NONBLOCK, 0
	case F_SETFL, F_GETFD, F_SETFD:
		return 0, 0
	}
	return 0, guest.ErrInvalid
}

// simAddressCall makes one of the calls that answer with an address.
//
//go:noinline
func simAddressCall(s *guest.Socket, trap uintptr, address unsafe.Pointer, size *_Socklen) (descriptor int, failure guest.Errno) {
	endpoint, name := s.Local, s.LocalName
	switch trap {
	case SYS_ACCEPT4:
		accepted, failure := s.Accept()
		if failure != 0 {
			return 0, failure
		}
		descriptor, endpoint, name = accepted.Descriptor, accepted.Peer, ""
	case SYS_GETPEERNAME:
		if !s.HasPeer() {
			return 0, guest.ErrNotConnected
		}
		endpoint, name = s.Peer, s.PeerName
	}
	switch {
	case address == nil:
	case s.Unix:
		unix := (*RawSockaddrUnix)(address)
		*unix = RawSockaddrUnix{Family: AF_UNIX}
		*size = _Socklen(int(unsafe.Offsetof(unix.Path)) + copy(unsafe.Slice((*byte)(unsafe.Pointer(&unix.Path)), len(unix.Path)), name))
	default:
		*(*RawSockaddrInet4)(address) = RawSockaddrInet4{Family: AF_INET, Port: simSwapBytes(endpoint.Port), Addr: endpoint.IP}
		*size = SizeofSockaddrInet4
	}
	return descriptor, 0
}

//go:noinline
func simGetOption(s *guest.Socket, level, option uintptr, value *int32) {
	switch {
	case level == SOL_SOCKET && option == SO_ERROR:
		*value = int32(s.Failure())
	case level == SOL_SOCKET && option == SO_TYPE:
		*value = SOCK_STREAM
	default:
		*value = 0
	}
}

// simSwapBytes converts a port to or from the byte order of the network.
func simSwapBytes(port uint16) uint16 { return port<<8 | port>>8 }

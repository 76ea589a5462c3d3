package syscall

import (
	"internal/guest"
	"unsafe"
)

// simNewSocket makes TCP over IPv4 and nothing else, so DNS, UDP and Unix sockets cannot leave the simulation.
//
//go:noinline
func simNewSocket(family, kind, protocol uintptr) (uintptr, Errno) {
	if family != AF_INET {
		return 0, EAFNOSUPPORT
	}
	if kind&^(SOCK_NONBLOCK|SOCK_CLOEXEC) != SOCK_STREAM || protocol != 0 && protocol != IPPROTO_TCP {
		return 0, EPROTONOSUPPORT
	}
	return uintptr(guest.Network.NewSocket().Descriptor), 0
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
	case SYS_BIND:
		failure = s.Bind(simEndpoint((*RawSockaddrInet4)(unsafe.Pointer(c.a2))))
	case SYS_CONNECT:
		failure = s.Connect(simEndpoint((*RawSockaddrInet4)(unsafe.Pointer(c.a2))))
	case SYS_LISTEN:
		failure = s.Listen()
	case SYS_ACCEPT4, SYS_GETSOCKNAME, SYS_GETPEERNAME:
		n, failure = simAddressCall(s, c.trap, (*RawSockaddrInet4)(unsafe.Pointer(c.a2)), (*_Socklen)(unsafe.Pointer(c.a3)))
	case SYS_GETSOCKOPT:
		simGetOption(s, c.a2, c.a3, (*int32)(unsafe.Pointer(c.a4)))
	case SYS_SETSOCKOPT:
		// Keep-alives, delays and buffer sizes mean nothing on this network.
	case SYS_SHUTDOWN:
		s.Shutdown(c.a2 != SHUT_WR, c.a2 != SHUT_RD)
	case SYS_CLOSE:
		s.Close()
	case SYS_SENDFILE, SYS_FCNTL:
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

// simAddressCall makes one of the calls that answer with an address.
//
//go:noinline
func simAddressCall(s *guest.Socket, trap uintptr, address *RawSockaddrInet4, size *_Socklen) (descriptor int, failure guest.Errno) {
	endpoint := s.Local
	switch trap {
	case SYS_ACCEPT4:
		accepted, failure := s.Accept()
		if failure != 0 {
			return 0, failure
		}
		descriptor, endpoint = accepted.Descriptor, accepted.Peer
	case SYS_GETPEERNAME:
		if !s.HasPeer() {
			return 0, guest.ErrNotConnected
		}
		endpoint = s.Peer
	}
	if address != nil {
		*address = RawSockaddrInet4{Family: AF_INET, Port: simSwapBytes(endpoint.Port), Addr: endpoint.IP}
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

func simEndpoint(address *RawSockaddrInet4) guest.Endpoint {
	return guest.Endpoint{IP: address.Addr, Port: simSwapBytes(address.Port)}
}

// simSwapBytes converts a port to or from the byte order of the network.
func simSwapBytes(port uint16) uint16 { return port<<8 | port>>8 }

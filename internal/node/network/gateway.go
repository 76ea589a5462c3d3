package network

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
)

// Gateway leads real programs to the simulated addresses.
type Gateway struct {
	Network *Network
	// Certificate is that of whoever is spoken to in TLS.
	Certificate tls.Certificate
	// Intercept, unless nil, returns what takes the place of an address for the API server, or nil.
	Intercept func(netip.AddrPort) func(net.Conn)
	// Called, unless nil, is told of each request that a program sends, as "POST /reload". What it says to another
	// real program is not read, so it is told of that connection, as "connect".
	Called func(from netip.Addr, dialled netip.AddrPort, command string)
}

// ServeHTTP is a proxy that takes CONNECT, as the API server's egress selector sends it.
func (g Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.Error(w, "only CONNECT is served", http.StatusMethodNotAllowed)
		return
	}
	host, port, _ := net.SplitHostPort(r.RequestURI) // what is no address is refused below
	var to netip.AddrPort
	if addresses, err := g.Network.SeenFrom("default", netip.Addr{}).LookupHost(r.Context(), host); err == nil {
		to, _ = netip.ParseAddrPort(net.JoinHostPort(addresses[0].String(), port))
	}
	var take func(net.Conn)
	if g.Intercept != nil {
		take = g.Intercept(to)
	}
	if take == nil {
		to = g.Network.Route(to)
		if _, listens := g.Network.listener(to); !listens {
			http.Error(w, "connection refused", http.StatusServiceUnavailable)
			return
		}
		take = func(conn net.Conn) { g.serve(conn, to, func(string) {}) }
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	take(conn)
}

// ServeRedirected takes connections whose own address is the one that was dialled, until ctx ends.
func (g Gateway) ServeRedirected(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { listener.Close() })
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		dialled, _ := netip.ParseAddrPort(conn.LocalAddr().String()) // it is TCP
		if dialled == NameServer {
			go g.Network.serveDNS(conn)
			continue
		}
		caller, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
		go g.serve(conn, g.Network.Route(dialled), func(command string) {
			if g.Called != nil {
				g.Called(caller.Addr(), dialled, command)
			}
		})
	}
}

// serve speaks HTTP, in TLS if the caller begins with that. The connection breaks once nobody listens.
func (g Gateway) serve(conn net.Conn, to netip.AddrPort, called func(command string)) {
	const handshake = 0x16
	listener, listens := g.Network.listener(to)
	if !listens {
		conn.Close()
		return
	}
	if program, isReal := listener.(Program); isReal {
		called("connect")
		program.join(conn)
		return
	}
	reader := bufio.NewReader(conn)
	first, _ := reader.Peek(1) // the server meets the same error
	conn = peeked{conn, reader}
	if len(first) > 0 && first[0] == handshake {
		conn = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{g.Certificate}})
	}
	ServeConnection(conn, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler, listens := g.Network.listener(to)
		if !listens {
			panic(http.ErrAbortHandler)
		}
		called(r.Method + " " + r.URL.Path)
		handler.ServeHTTP(w, r)
	}))
}

// ServeConnection returns at once, and leaves the connection to its own goroutine.
func ServeConnection(conn net.Conn, handler http.Handler) {
	server := http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: handler}
	_ = server.Serve(&oneConnection{conn: conn}) // it fails when it asks for a second
}

type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p peeked) Read(into []byte) (int, error) { return p.reader.Read(into) }

type oneConnection struct {
	conn  net.Conn
	taken bool
}

func (o *oneConnection) Accept() (net.Conn, error) {
	if o.taken {
		return nil, net.ErrClosed
	}
	o.taken = true
	return o.conn, nil
}

func (o *oneConnection) Addr() net.Addr { return o.conn.LocalAddr() }
func (*oneConnection) Close() error     { return nil }

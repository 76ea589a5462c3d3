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
	"regexp"
)

// Gateway leads real programs to the simulated addresses.
type Gateway struct {
	Network *Network
	// Certificate is that of whoever is spoken to in TLS, and has none of its own.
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
	if addresses, _ := g.Network.resolve(host); len(addresses) > 0 {
		host = addresses[0].String()
	} else if addresses, _ := g.Network.resolve(host + zone); len(addresses) > 0 {
		host = addresses[0].String()
	}
	to, _ := netip.ParseAddrPort(net.JoinHostPort(host, port))
	var take func(net.Conn)
	if g.Intercept != nil {
		take = g.Intercept(to)
	}
	if take == nil {
		to = g.Network.fromControlPlane(to)
		if _, listens := g.Network.hosts.Listener(to); !listens {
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
		caller, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
		go g.forward(ctx, conn, caller.Addr(), dialled)
	}
}

func (g Gateway) forward(ctx context.Context, conn net.Conn, from netip.Addr, dialled netip.AddrPort) {
	if dialled == NameServer {
		g.Network.serveDNS(cuttable(conn, func() bool { return g.Network.mayResolve(from) }))
		return
	}
	to, err := g.Network.open(ctx, from, dialled)
	if err != nil {
		conn.Close()
		return
	}
	g.serve(cuttable(conn, func() bool { return g.Network.linked(from, to.Addr()) }), to, func(command string) {
		if g.Called != nil {
			g.Called(from, dialled, command)
		}
	})
}

// StandIn is a port of a simulated container.
type StandIn struct {
	http.Handler
	// Certificates returns those in its Secrets.
	Certificates func() []tls.Certificate
	// Reply, unless nil, answers each message in place of HTTP.
	Reply func(message string) (reply string, scripted bool)
	// Unheard is told that a program has said something to which there is no answer.
	Unheard func()
}

// serve speaks in TLS if the caller begins with that. The connection breaks once nobody listens.
func (g Gateway) serve(conn net.Conn, to netip.AddrPort, called func(command string)) {
	const handshake = 0x16
	listener, listens := g.Network.hosts.Listener(to)
	if !listens {
		conn.Close()
		return
	}
	if program, isReal := listener.(Program); isReal {
		called("connect")
		program.join(conn)
		return
	}
	standIn, isStandIn := listener.(StandIn)
	conn, start := peek(conn)
	if len(start) > 0 && start[0] == handshake {
		var own []tls.Certificate
		if isStandIn {
			own = standIn.Certificates()
		}
		if len(own) == 0 {
			own = []tls.Certificate{g.Certificate}
		}
		conn, start = peek(tls.Server(conn, &tls.Config{Certificates: own}))
	}
	if isStandIn && len(start) > 0 && (standIn.Reply != nil || !requestLine.Match(start)) {
		called("connect")
		g.converse(conn, to)
		return
	}
	ServeConnection(conn, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler, listens := g.Network.hosts.Listener(to)
		if !listens {
			panic(http.ErrAbortHandler)
		}
		called(r.Method + " " + r.URL.Path)
		handler.ServeHTTP(w, r)
	}))
}

var requestLine = regexp.MustCompile(`^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) `)

// peek returns the first that the caller has written, without taking it.
func peek(conn net.Conn) (net.Conn, []byte) {
	reader := bufio.NewReader(conn)
	_, _ = reader.Peek(1) // the next reader meets the same error
	start, _ := reader.Peek(reader.Buffered())
	return peeked{conn, reader}, start
}

// converse gives scripted replies, until there is none.
func (g Gateway) converse(conn net.Conn, to netip.AddrPort) {
	defer conn.Close()
	message := make([]byte, 64<<10)
	for {
		n, err := conn.Read(message)
		listener, _ := g.Network.hosts.Listener(to)
		standIn, listens := listener.(StandIn)
		if err != nil || !listens {
			return
		}
		reply, scripted := "", false
		if standIn.Reply != nil {
			reply, scripted = standIn.Reply(string(message[:n]))
		}
		if !scripted {
			standIn.Unheard()
			return
		}
		if _, err := io.WriteString(conn, reply); err != nil {
			return
		}
	}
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

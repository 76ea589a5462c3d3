package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

const (
	// retransmission is how often what was lost is sent again.
	retransmission = time.Second
	// These are how long Linux tries to open a connection, and to deliver on one.
	connectTimeout, deliveryTimeout = 127 * time.Second, 924 * time.Second
)

// linked reports whether packets get from one address to the other.
func (n *Network) linked(a, b netip.Addr) bool {
	return n.hosts.Peer(a).Side() == n.hosts.Peer(b).Side()
}

// Side is the same for peers that reach each other, and empty for those that nothing has cut off.
func (p Peer) Side() string {
	switch {
	case p.Down:
		return fmt.Sprint(p.Partitions, p.Node)
	case len(p.Partitions) > 0:
		return fmt.Sprint(p.Partitions)
	}
	return ""
}

// awaitPath stands for packets that are dropped without a word, and sent again.
func awaitPath(ctx context.Context, limit time.Duration, isOpen func() bool) error {
	for waited := time.Duration(0); !isOpen(); waited += retransmission {
		if waited >= limit {
			return syscall.ETIMEDOUT
		}
		select {
		case <-time.After(retransmission):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// open returns where a new connection leads, once its first packet gets there.
func (n *Network) open(ctx context.Context, from netip.Addr, dialled netip.AddrPort) (netip.AddrPort, error) {
	to := n.Route(from, dialled)
	return to, awaitPath(ctx, connectTimeout, func() bool { return !to.IsValid() || n.linked(from, to.Addr()) && n.admits(from, to) })
}

// cutConn holds back all that is read and written while there is no path.
type cutConn struct {
	net.Conn
	isOpen func() bool
	// ctx ends when it is closed.
	ctx   context.Context
	close context.CancelFunc
}

func cuttable(conn net.Conn, isOpen func() bool) net.Conn {
	ctx, cancel := context.WithCancel(context.Background())
	return cutConn{conn, isOpen, ctx, cancel}
}

func (c cutConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if cut := awaitPath(c.ctx, deliveryTimeout, c.isOpen); cut != nil {
		return 0, cut
	}
	return n, err
}

func (c cutConn) Write(data []byte) (int, error) {
	if cut := awaitPath(c.ctx, deliveryTimeout, c.isOpen); cut != nil {
		return 0, cut
	}
	return c.Conn.Write(data)
}

func (c cutConn) Close() error {
	c.close()
	return c.Conn.Close()
}

// ToAPIServer makes a connection that the API server has accepted subject to its caller's node and policies.
func (n *Network) ToAPIServer(conn net.Conn) net.Conn {
	caller, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // it is TCP
	from := caller.Addr()
	if n.hosts.Peer(from).Node == "" {
		return conn
	}
	var admitted sync.Once
	var refusal error
	return cuttable(conn, func() bool {
		admitted.Do(func() {
			refusal = awaitPath(context.Background(), connectTimeout, func() bool { return n.mayAskAPIServer(from) })
		})
		return refusal == nil && !n.hosts.Peer(from).Down
	})
}

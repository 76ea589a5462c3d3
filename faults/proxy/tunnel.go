package proxy

import (
	"io"
	"net/http"

	"k8s.io/apiserver/pkg/util/flushwriter"
)

// relayBytes passes on a log as it grows.
func (a answer) relayBytes(w http.ResponseWriter) {
	a.writeHeader(w)
	_ = http.NewResponseController(w).Flush() // A reader that has gone ends the request's context too.
	if _, err := io.Copy(flushwriter.Wrap(w), a.stream); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// relayUpgraded joins the two connections of an exec, until either ends.
func (a answer) relayUpgraded(w http.ResponseWriter) {
	server, writable := a.stream.(io.ReadWriteCloser)
	caller, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer caller.Close()
	head := http.Response{StatusCode: a.code, ProtoMajor: 1, ProtoMinor: 1, Header: a.header}
	if !writable || head.Write(caller) != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, buffered)
		server.Close()
	}()
	_, _ = io.Copy(caller, server)
}

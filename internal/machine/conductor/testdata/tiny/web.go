package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"
)

func init() {
	parts["tls-server"] = tlsServer
	parts["tls-client"] = tlsClient
}

// tlsServer says who it is and which stack it was sent, and then what the URL in its last argument says, if it has one.
func tlsServer() {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, must(os.Hostname()), " at ", r.Context().Value(http.LocalAddrContextKey), " ", r.Header["Lockstep-Stack"])
		if len(os.Args) > 3 {
			fmt.Fprint(w, "; ", get(os.Args[3]))
		}
	}))
	server.Listener = must(net.Listen("tcp4", os.Args[2]))
	server.StartTLS()
	select {}
}

func tlsClient() {
	time.Sleep(time.Second)
	say(get(os.Args[2]))
}

func get(url string) string {
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	return string(must(io.ReadAll(must(client.Get(url)).Body)))
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"
)

func init() {
	parts["server"] = func() {
		check(http.ListenAndServe(":9443", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			size := must(io.Copy(io.Discard, r.Body))
			fmt.Fprint(w, must(os.Hostname()), " got ", size, " from ", r.RemoteAddr)
		})))
	}
	parts["client"] = func() {
		for _, address := range os.Args[2:] {
			time.Sleep(time.Second)
			response, err := http.Post("http://"+address, "", bytes.NewReader(make([]byte, 5<<20)))
			if err != nil {
				say(err)
				continue
			}
			say(string(must(io.ReadAll(response.Body))))
		}
	}
	parts["listener"] = func() {
		must(net.Listen("tcp", ":9443"))
		select {}
	}
	parts["flood"] = func() {
		time.Sleep(time.Second)
		conn := must(net.Dial("tcp", os.Args[2]))
		check(conn.SetWriteDeadline(time.Now().Add(time.Second)))
		written, _ := conn.Write(make([]byte, 8<<20))
		say(written)
		tell("flooded")
		_, err := conn.Read(make([]byte, 1))
		say(err)
	}
	parts["escape"] = func() {
		_, err := net.LookupHost("name.invalid")
		say("dns", err != nil)
		for _, target := range [][2]string{{"udp", os.Args[2]}, {"tcp", os.Args[2]}, {"unix", "@lockstep-test-" + os.Args[2]}} {
			_, err = net.Dial(target[0], target[1])
			say(err)
		}
	}
}

// tell writes to the mailbox.
func tell(text string) net.Conn {
	conn := must(net.Dial("tcp", "10.0.0.100:1"))
	must(conn.Write([]byte(text)))
	return conn
}

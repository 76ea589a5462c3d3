package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

func init() {
	parts["cat"] = func() {
		must(io.Copy(os.Stdout, os.Stdin))
		must(os.Stderr.WriteString(os.Getenv("WORD")))
		os.Exit(3)
	}
	parts["where"] = func() { say(must(os.Getwd()), must(os.Hostname()), os.Getpid(), os.Getppid()) }
	parts["crash"] = func() { panic("last words") }
	parts["echo-at"] = func() {
		b := make([]byte, 1)
		must(must(must(net.Listen("tcp", os.Args[2])).Accept()).Read(b))
		must(os.Stdout.Write(b))
	}
	parts["children"] = children
	parts["orphan"] = func() { check(self("listener").Start()); time.Sleep(time.Second) }
	parts["neighbour"] = neighbour
	parts["sockets"] = unixSockets
	parts["files"] = files
	parts["watcher"] = func() {
		events := watchFolder("/")
		tell("watching")
		say(nextEvent(events))
	}
	parts["toucher"] = func() { check(os.WriteFile("/touched", nil, 0o600)) }
	parts["gateway"] = gateway
	parts["stderr"] = func() {
		say("first")
		check(os.WriteFile("/dev/stderr", []byte("second\n"), 0o600))
	}
	parts["late-crash"] = func() { time.AfterFunc(time.Hour, parts["crash"]); select {} }
	parts["resolve"] = func() {
		time.Sleep(time.Second)
		check(os.Mkdir("/etc", 0o700))
		check(os.WriteFile("/etc/resolv.conf", []byte("nameserver 10.96.0.10\n"), 0o600))
		for _, address := range []string{"web.example:80", "10.96.0.7:443", "10.96.0.8:80"} {
			conn, err := net.Dial("tcp4", address)
			if err != nil {
				say(err)
				continue
			}
			say(string(must(io.ReadAll(conn))))
		}
	}
}

func self(args ...string) *exec.Cmd { return exec.Command("/proc/self/exe", args...) }

func children() {
	input := strings.Repeat("0123456789", 30_000)
	var out, errs bytes.Buffer
	cat := self("cat")
	cat.Stdin, cat.Stdout, cat.Stderr, cat.Env = strings.NewReader(input), &out, &errs, []string{"WORD=done"}
	say(cat.Run(), out.String() == input, errs.String())

	check(os.Mkdir("/inner", 0o700))
	where := self("where")
	where.Dir, where.Stdout = "inner", os.Stdout
	check(where.Run())

	last, err := self("crash").CombinedOutput()
	say(err, strings.HasPrefix(string(last), "panic: last words"))

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		server := self("listener")
		server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		check(server.Start())
		time.Sleep(time.Second)
		check(syscall.Kill(-server.Process.Pid, signal))
		say(server.Wait())
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	say(exec.CommandContext(ctx, "/proc/self/exe", "listener").Run())
}

// neighbour shares its host with a server on port 9443.
func neighbour() {
	time.Sleep(time.Second)
	_, err := net.Listen("tcp", "127.0.0.1:9443")
	say(err)
	_, err = net.Listen("tcp", "10.9.9.9:80")
	say(err)
	say(must(net.Listen("tcp", "127.0.0.1:0")).Addr(), must(net.InterfaceAddrs()))
	os.Args = []string{"", "client", "127.0.0.1:9443", "127.0.0.1:80"}
	main()
}

func unixSockets() {
	for _, name := range []string{"/socket", "@abstract"} {
		listener := must(net.Listen("unix", name))
		_, again := net.Listen("unix", name)
		client := must(net.Dial("unix", name))
		must(client.Write([]byte("hello")))
		check(client.Close())
		server := must(listener.Accept())
		say(string(must(io.ReadAll(server))), server.LocalAddr(), client.RemoteAddr(), again)
		check(listener.Close())
		_, err := net.Dial("unix", name)
		say(err)
	}
}

// files begins in /project/pkg, which is mounted from elsewhere.
func files() {
	_, source, _, _ := runtime.Caller(0)
	say(must(os.Getwd()), string(must(os.ReadFile("../data"))), source)
	before := must(os.Open("."))
	check(os.MkdirAll("/own/deep", 0o700))
	check(os.Symlink("/own/deep", "/link"))
	check(os.Chdir("/link"))
	check(os.WriteFile("../draft", []byte("written"), 0o600))
	check(os.Rename("../draft", "/own/final"))
	say(must(os.Getwd()), string(must(os.ReadFile("/link/../final"))), must(os.Lstat("/link")).Mode().Type(), must(filepath.EvalSymlinks("/link")))
	check(before.Chdir())
	say(must(os.Getwd()), os.Chdir("/missing"))
}

// gateway plays a name server, a Service and all the ports of a pod.
func gateway() {
	serve := func(address string, handle func(net.Conn)) {
		listener := must(net.Listen("tcp4", address))
		go func() {
			for {
				conn := must(listener.Accept())
				handle(conn)
				conn.Close()
			}
		}()
	}
	tellAddress := func(conn net.Conn) { must(io.WriteString(conn, conn.LocalAddr().String())) }
	serve("10.96.0.5:80", tellAddress)
	serve(":7", tellAddress)
	serve("10.96.0.10:53", func(conn net.Conn) {
		query := make([]byte, 512)
		query = query[2:must(conn.Read(query))]
		question := query[12 : 12+bytes.IndexByte(query[12:], 0)+5]
		answer := append(append([]byte{query[0], query[1], 0x85, 0x80, 0, 1, 0, 1, 0, 0, 0, 0}, question...), 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 5, 0, 4, 10, 96, 0, 5)
		must(conn.Write(append([]byte{0, byte(len(answer))}, answer...)))
	})
	select {}
}

package main

import (
	"io"
	"math/rand"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func init() {
	parts["clock"] = func() {
		say(time.Now().UTC().Truncate(time.Millisecond))
		time.Sleep(1000 * time.Hour)
		say(time.Now().UTC().Truncate(time.Millisecond))
	}
	parts["paths"] = func() {
		check(os.MkdirAll("/etc/lockstep-test", 0o700))
		events := watchFolder("/etc/lockstep-test")
		time.AfterFunc(time.Millisecond, func() { check(os.WriteFile("/etc/lockstep-test/cert", []byte("inside"), 0o600)) })
		say(nextEvent(events), must(os.Getwd()), must(os.Hostname()))
	}
	parts["identity"] = func() {
		// These come through assembly, which leaves the hooks the least stack.
		raw, _, _ := unix.RawSyscall(unix.SYS_GETPID, 0, 0, 0)
		long, _, _ := unix.Syscall6(unix.SYS_GETPID, 0, 0, 0, 0, 0, 0)
		say(os.Getpid(), raw, long, runtime.NumCPU(), runtime.GOMAXPROCS(8), runtime.GOMAXPROCS(0))
	}
	parts["graceful"] = func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		tell("listening")
		say(<-signals)
		time.Sleep(time.Second)
		os.Exit(7)
	}
	parts["ticker"] = func() {
		tell("ticking")
		start := time.Now()
		time.Sleep(time.Second)
		say(time.Since(start).Truncate(time.Millisecond))
	}
	parts["refused"] = func() {
		say(exec.Command("/bin/true").Run())
		say(exec.Command("/bin/missing").Run())
		say(pprof.StartCPUProfile(io.Discard))
	}
	parts["spin"] = spinOnTheClock
	parts["hurry"] = func() {
		for {
			time.Sleep(time.Nanosecond)
		}
	}
	parts["block"] = func() { check(syscall.Nanosleep(&syscall.Timespec{Sec: 1000}, nil)) }
	parts["hoard"] = func() {
		for {
			garbage = append(garbage, make([]byte, 1<<20))
		}
	}
	parts["poll"] = func() {
		for _, err := os.Stat("/ready"); err != nil; _, err = os.Stat("/ready") {
		}
	}
	parts["kernel-socket"] = func() {
		must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
		must(tell("booted").Read(make([]byte, 1)))
		say("went on")
	}
	parts["stateful"] = stateful
}

func spinOnTheClock() {
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
	}
}

// stateful holds all that a fork must not share: a file, a mapping, a watch, listeners, unread bytes,
// a deleted file, and a child with a pipe.
func stateful() {
	file := must(os.Create("/data"))
	must(file.WriteString("boot "))
	mapped := must(syscall.Mmap(int(file.Fd()), 0, 4096, syscall.PROT_READ, syscall.MAP_SHARED))
	check(os.Mkdir("/watched", 0o700))
	events := watchFolder("/watched")
	listener := must(net.Listen("tcp", ":80"))
	must(must(net.Dial("tcp", "127.0.0.1:80")).Write([]byte("unread")))

	deleted := must(os.Create("/deleted"))
	must(deleted.WriteString("gone "))
	check(os.Remove("/deleted"))
	named := must(net.Listen("unix", "/socket"))
	helper := self("echo-at", "127.0.0.1:81")
	helped := must(helper.StdoutPipe())
	check(helper.Start())
	time.Sleep(time.Second)

	name := make([]byte, 1)
	must(tell("booted").Read(name))

	must(file.Write(name))
	time.AfterFunc(time.Second, func() { check(os.WriteFile("/watched/"+string(name), nil, 0o600)) })
	unread := make([]byte, 6)
	must(must(listener.Accept()).Read(unread))
	say(nextEvent(events), string(mapped[:6]), string(unread), rand.Int())
	must(deleted.Write(name))
	must(must(net.Dial("unix", "/socket")).Write(name))
	must(must(named.Accept()).Read(name))
	must(must(net.Dial("tcp", "127.0.0.1:81")).Write(name))
	say(string(must(io.ReadAll(io.NewSectionReader(deleted, 0, 10)))), string(must(io.ReadAll(helped))), helper.Wait())
	os.Args[1] = "chance"
	main()
}

// watchFolder uses the second watch number, and raw system calls as fsnotify does.
func watchFolder(path string) *os.File {
	descriptor := must(syscall.InotifyInit1(syscall.IN_NONBLOCK))
	events := os.NewFile(uintptr(descriptor), "inotify")
	must(syscall.InotifyRmWatch(descriptor, uint32(must(syscall.InotifyAddWatch(descriptor, "/", syscall.IN_CREATE)))))
	nextEvent(events)
	must(syscall.InotifyAddWatch(descriptor, path, syscall.IN_CREATE))
	return events
}

// nextEvent is such as "2:name".
func nextEvent(events *os.File) string {
	event := make([]byte, 256)
	n := must(events.Read(event))
	return string('0'+event[0]) + ":" + strings.TrimRight(string(event[syscall.SizeofInotifyEvent:n]), "\x00")
}

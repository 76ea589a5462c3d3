package hooks

// hook is one line of code that goes into a file of the standard library.
type hook struct {
	// file is relative to GOROOT/src. ARCH in it stands for GOARCH.
	file string
	// anchor is how exactly one line of the file begins, leaving out its indentation.
	anchor string
	where  placement
	code   string
}

type placement int

const (
	before placement = iota
	after
)

// virtually guards code so that it runs in virtual time only.
func virtually(code string) string { return "if guest.Virtual { " + code + " }" }

const (
	atLock      = "if guest.AtLock != nil { guest.AtLock() }"
	saltPCG     = "if guest.Virtual { seed1, seed2 = simSalted(seed1), simSalted(seed2) }"
	saltChaCha8 = "if guest.Virtual { simSaltWords(&seed) }"
)

// allHooks is every change to an existing file. The functions named sim… are in _std.
var allHooks = []hook{
	// Switching on.
	{"runtime/proc.go", "ticks.init() // run as early", before, "simBoot()"},
	{"runtime/proc.go", "func runExitHooks(", after, virtually("defer simExit()")},
	{"runtime/panic.go", "fatalpanic(&p)", before, virtually("simExit()")},

	// Time is what the conductor says.
	{"runtime/time_nofake.go", "return nanotime1()", before, virtually("return faketime")},
	{"runtime/time.go", "return time_now()", before, virtually("return faketime / 1e9, int32(faketime % 1e9), faketime")},

	// Randomness comes from the seed.
	{"runtime/rand.go", "globalRand.state.Init(*seed)", before, virtually("guest.Random.Crypto.Fill(seed[:])")},
	{"runtime/rand.go", "func rand() uint64 {", after, virtually("return guest.Random.Ambient(faketime)")},
	{"runtime/rand.go", "func legacy_fastrand() ", after, virtually("return uint32(guest.Random.Math.Next())")},
	{"runtime/rand.go", "func legacy_fastrandn(", after, virtually("return uint32(guest.Random.Math.Below(int(n)))")},
	{"runtime/rand.go", "func legacy_fastrand64(", after, virtually("return guest.Random.Math.Next()")},
	{"runtime/select.go", "j := cheaprandn(uint32(norder + 1))", after, virtually("j = uint32(guest.Random.Schedule.Below(norder + 1))")},
	{"math/rand/rand.go", "return int64(runtime_rand() & rngMask)", before, virtually("return int64(guest.Random.Math.Next() & rngMask)")},
	{"math/rand/rand.go", "return runtime_rand()", before, virtually("return guest.Random.Math.Next()")},
	{"math/rand/rng.go", "type rngSource struct {", after, "simClockSeed"},
	{"math/rand/rng.go", "func (rng *rngSource) Seed(", after, virtually("seed = rng.simSalted(seed)")},
	{"math/rand/rng.go", "func (rng *rngSource) Uint64(", after, "if rng.clock != 0 { rng.simFollowSeed() }"},
	{"math/rand/rand.go", "func NewSource(", after, atLock},
	{"math/rand/v2/rand.go", "return runtime_rand()", before, virtually("return guest.Random.Math.Next()")},
	{"math/rand/v2/pcg.go", "func NewPCG(", after, saltPCG},
	{"math/rand/v2/pcg.go", "func (p *PCG) Seed(", after, saltPCG},
	{"math/rand/v2/chacha8.go", "func NewChaCha8(", after, saltChaCha8},
	{"math/rand/v2/chacha8.go", "func (c *ChaCha8) Seed(", after, saltChaCha8},
	{"os/tempfile.go", "func nextRandom() ", after, virtually("return strconv.FormatUint(guest.Random.Math.Next()>>32, 10)")},
	{"crypto/internal/sysrand/rand.go", "func Read(", after, virtually("guest.Random.Crypto.Fill(b); return")},

	// The order of a map depends neither on the CPU nor on addresses.
	{"runtime/proc.go", "cpuinit(godebug) // must run before", after, virtually("simToggleAES()")},
	{"runtime/proc.go", "mcommoninit(gp.m, -1)", before, virtually("simToggleAES()")},
	{"internal/runtime/maps/runtime.go", "func runtime_mapassign(", after, virtually("simStamp(typ, key)")},
	{"internal/runtime/maps/runtime_fast64.go", "func runtime_mapassign_fast64ptr(", after, virtually("k := key; simStamp(typ, unsafe.Pointer(&k))")},
	{"internal/runtime/maps/table.go", "it.clearSeq = m.clearSeq", after, virtually("it.simBeginWalk()")},
	{"internal/runtime/maps/table.go", "func (it *Iter) Next() {", after, "if guest.Virtual && it.dirIdx == simWalking { it.simNext(); return }"},

	// There is one thread, and the seed decides what it runs.
	{"runtime/proc.go", "func findRunnable() ", after, virtually("return simFindRunnable(), false, false")},
	{"runtime/select.go", "func selectgo(", after, "simPreempt()"},
	{"runtime/chan.go", "func chanrecv(", after, "simPreempt()"},
	{"runtime/chan.go", "func chansend(", after, "simCharge()"},
	{"runtime/proc.go", "func newproc(", after, "simCharge()"},
	{"sync/mutex.go", "func (m *Mutex) Lock() {", after, atLock},
	{"sync/rwmutex.go", "func (rw *RWMutex) RLock() {", after, atLock},
	{"runtime/proc.go", "func procresize(", after, virtually("nprocs = 1")},
	{"runtime/proc.go", "newm(sysmon, nil, -1)", before, virtually("return")},
	{"runtime/proc.go", "func newm(", after, virtually(`throw("lockstep: a second thread is not possible in virtual time")`)},
	{"runtime/proc.go", "func LockOSThread() {", after, virtually("return")},
	{"runtime/proc.go", "func UnlockOSThread() {", after, virtually("return")},
	{"runtime/proc.go", "func lockOSThread() {", after, virtually("return")},
	{"runtime/proc.go", "func unlockOSThread() {", after, virtually("return")},

	// The program cannot tell when garbage is collected.
	{"runtime/mgc.go", "func gcStart(", after, "if guest.Virtual && simCollector == nil { simCollect(); return }"},
	{"runtime/mgcscavenge.go", "func (s *scavengerState) wake() {", after, virtually("return")},
	{"runtime/mfinal.go", "func SetFinalizer(", after, virtually("return")},
	{"runtime/mcleanup.go", "func AddCleanup[", after, virtually("return Cleanup{}")},
	{"sync/pool.go", "func poolCleanup() {", after, virtually("return")},

	// For speed, the heap has large pages, and a new goroutine gets the stack that an ended one had grown.
	{"runtime/mem_linux.go", "if debug.disablethp != 0 {", before, virtually("sysHugePageOS(v, n)")},
	{"runtime/proc.go", "stksize := gp.stack.hi - gp.stack.lo", after, "if guest.Virtual && stksize <= 128<<10 { stksize = uintptr(startingStackSize) }"},
	{"runtime/proc.go", "if gp.stack.lo != 0 && gp.stack.hi-gp.stack.lo != ", before, "if guest.Virtual && gp.stack.lo != 0 { return gp }"},

	// Signals arrive inside a turn.
	{"runtime/signal_unix.go", "func sigenable(", after, virtually("return")},
	{"runtime/signal_unix.go", "func sigdisable(", after, virtually("return")},
	{"runtime/lock_futex.go", "func notetsleepg(", after, virtually("simAwaitSignal(); return true")},

	// System calls see a folder as their root and, in virtual time, a network of their own.
	{"syscall/syscall_linux.go", "func RawSyscall6(", after, "if guest.OwnRoot { return simSyscall(trap, a1, a2, a3, a4, a5, a6) }"},
	{"syscall/syscall_linux.go", "func Syscall(", after, virtually("return simSyscall(trap, a1, a2, a3, 0, 0, 0)")},
	{"syscall/syscall_linux.go", "func Syscall6(", after, virtually("return simSyscall(trap, a1, a2, a3, a4, a5, a6)")},
	{"runtime/netpoll_epoll.go", "func netpollinit() {", after, virtually("return")},
	{"runtime/netpoll_epoll.go", "func netpollBreak() {", after, virtually("return")},
	{"runtime/netpoll_epoll.go", "func netpollopen(", after, virtually("simPollOpen(pd); return 0")},
	{"runtime/netpoll_epoll.go", "func netpollclose(", after, virtually("simPollClose(fd); return 0")},
	{"internal/poll/splice_linux.go", "func Splice(", after, virtually("return 0, false, nil")},
	{"net/interface_linux.go", "func interfaceTable(", after, virtually("return simInterfaces(ifindex), nil")},
	{"net/interface_linux.go", "func interfaceAddrTable(", after, virtually("return simAddresses(ifi), nil")},
	{"net/dnsclient_unix.go", "func (r *Resolver) exchange(", after, virtually("useTCP = true")},

	// The conductor starts programs, and knows where sources are.
	{"syscall/zsyscall_linux_ARCH.go", "func Getpid() ", after, virtually("return simGetpid(SYS_GETPID)")},
	{"syscall/zsyscall_linux_ARCH.go", "func Getppid() ", after, virtually("return simGetpid(SYS_GETPPID)")},
	{"syscall/exec_unix.go", "func forkExec(", after, virtually("return simSpawn(argv0, argv, attr)")},
	{"syscall/syscall_linux.go", "func Wait4(", after, virtually("return simWait(pid, wstatus, options)")},
	{"runtime/symtab.go", "file, line := funcline1(frame.funcInfo, frame.PC, false)", after, "file = simSource(file)"},

	// A proxy can stand between a process and servers whose keys it does not have.
	{"crypto/x509/verify.go", "func (c *Certificate) Verify(", after, virtually("if simTrusted(c) { return [][]*Certificate{{c}}, nil }")},

	// A proxy learns which line made a request.
	{"net/http/client.go", "stopTimer, didTimeout := setRequestCancel(", before, "if simWantsStack(req) { forkReq(); simAddStack(req) }"},

	// The conductor learns which message fails a test. In the test's output it looks like any other.
	{"testing/testing.go", "type common struct {", after, "simLastLog string"},
	{"testing/testing.go", "func (c *common) log(", after, virtually("c.simLastLog = s")},
	{"testing/testing.go", "func (c *common) Fail() {", after, virtually("c.simTellFailure()")},

	// What would break the clock is refused.
	{"runtime/pprof/pprof.go", "func StartCPUProfile(", after, virtually(`return guest.Refusal("CPU profiling")`)},
	{"runtime/trace.go", "func StartTrace() ", after, virtually(`return guest.Refusal("execution tracing")`)},
}

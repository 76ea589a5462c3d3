package runtime

import "internal/guest"

var (
	// simCommand is the conductor's latest.
	simCommand guest.Command
	simReply   guest.Reply
	// simPayload holds what came with the command, and then the reply.
	simPayload []byte
	// simSettings are those of the latest turn.
	simSettings guest.Settings
	// simBusySince is when the process last woke.
	simBusySince int64
)

func simBeginTurn() {
	faketime, simBusySince, simSettings = simCommand.Now, simCommand.Now, simCommand.Settings
	guest.AllPaths = simSettings.AllPaths
	guest.UsedKernel = guest.UsedKernel || simCommand.FilesChanged
}

// simIdle returns when there may be something to run: the clock has moved, or the conductor has begun a
// new turn.
func simIdle(nextTimer int64) {
	quiet := len(guest.Network.Outbox) == 0
	if quiet && nextTimer != 0 && nextTimer < simCommand.Horizon && simReply.Wakeups < guest.MaxWakeups {
		faketime = max(faketime, nextTimer)
		simBusySince = faketime
		simReply.Wakeups++
		return
	}
	simEndTurn(nextTimer)
}

// simEndTurn serves the conductor until there may be something to run.
func simEndTurn(nextTimer int64) {
	simAnswer(nextTimer, 0)
	for {
		simReceive()
		switch simCommand.Op {
		case guest.OpTurn:
			simBeginTurn()
			guest.Network.Deliver(simPayload)
			if simCommand.ChildEnded {
				simWakeParents()
			}
			if simCommand.Signal != 0 {
				simRaise(simCommand.Signal)
			}
			return
		case guest.OpCollect:
			go simShrink()
			return
		case guest.OpExit:
			go simExitNow()
			return
		case guest.OpReseed:
			guest.Random.Seed(simCommand.Seed)
			simAnswer(nextTimer, 0)
		case guest.OpSyscall:
			simAnswer(nextTimer, simRemoteSyscall())
		case guest.OpFork:
			if child := simFork(); child != 0 {
				simAnswer(nextTimer, child)
			}
		default:
			throw("lockstep: unknown command")
		}
	}
}

// simExit sends what the program wrote just before it exits.
func simExit() { simAnswer(guest.Exiting, 0) }

func simExitNow() {
	runExitHooks(0)
	exit(0)
}

func simReceive() {
	simRead(simCommand.Bytes())
	size := int(simCommand.PayloadSize)
	if size > cap(simPayload) {
		simPayload = make([]byte, 2*size)
	}
	simPayload = simPayload[:size]
	simRead(simPayload)
}

func simAnswer(nextTimer, result int64) {
	outbox := guest.Network.Outbox
	simReply.PayloadSize, simReply.Now, simReply.NextTimer, simReply.Result = uint32(len(outbox)), faketime, nextTimer, result
	simPayload = append(append(simPayload[:0], simReply.Bytes()...), outbox...)
	simWrite(simPayload)
	simReply, guest.Network.Outbox = guest.Reply{}, outbox[:0]
}

package conductor

import (
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// pipe is made of two simulated sockets, so that it can be forked and never blocks a thread. Children may
// share its ends: see streams.
type pipe struct {
	// reader and writer are zero once the process that made the pipe has closed them.
	reader, writer guest.Handle
}

func (c *Conductor) makePipe(p *process, read, write uint32) answer {
	c.pipesMade++
	at := madeUp(c.pipesMade)
	made := pipe{guest.Handle{Process: p.serial, Descriptor: read}, guest.Handle{Process: p.serial, Descriptor: write}}
	c.pipes[at] = made
	c.fromPipe(at, made.writer, guest.Credit, math.MaxUint32, nil)
	return value(at.Word()).hurried()
}

func (c *Conductor) fromPipe(at guest.Endpoint, to guest.Handle, kind guest.Kind, size uint32, data []byte) {
	c.deliver(guest.Packet{Kind: kind, Size: size, From: at, Sender: ourSocket, Receiver: to}, data)
}

// toPipe takes a packet from either end.
func (c *Conductor) toPipe(packet guest.Packet, data []byte) {
	ends, open := c.pipes[packet.To]
	switch {
	case !open:
	case packet.Kind == guest.Data:
		c.writePipe(packet.To, data)
	case packet.Kind == guest.Finish:
		if packet.Sender == ends.reader {
			ends.reader = guest.Handle{}
		} else {
			ends.writer = guest.Handle{}
		}
		c.pipes[packet.To] = ends
		c.settlePipe(packet.To)
	}
}

// childReading returns nil if the pipe is no child's input.
func (c *Conductor) childReading(at guest.Endpoint) *process {
	for _, p := range c.processes {
		if p.streams.input != nil && p.streams.input.pipe == at {
			return p
		}
	}
	return nil
}

func (c *Conductor) writePipe(at guest.Endpoint, data []byte) {
	if p := c.childReading(at); p != nil {
		p.streams.input.unread = append(p.streams.input.unread, data...)
		p.feed()
		return
	}
	c.fromPipe(at, c.pipes[at].reader, guest.Data, uint32(len(data)), data)
}

// settlePipe tells one side if nobody is left on the other.
func (c *Conductor) settlePipe(at guest.Endpoint) {
	ends, reader := c.pipes[at], c.childReading(at)
	written := c.numbered(ends.writer.Process) != nil || slices.ContainsFunc(c.processes, func(p *process) bool { return p.streams.writesTo(at) })
	switch {
	case !written:
		c.fromPipe(at, ends.reader, guest.Finish, 0, nil)
		delete(c.pipes, at)
		if reader != nil {
			reader.streams.input.finished = true
			reader.feed()
		}
	case reader == nil && c.numbered(ends.reader.Process) == nil:
		c.fromPipe(at, ends.writer, guest.Reset, 0, nil)
		delete(c.pipes, at)
	}
}

// closeStreams follows the end of a process.
func (c *Conductor) closeStreams(p *process) error {
	err := c.serveStreams(p)
	for _, at := range slices.SortedFunc(maps.Keys(c.pipes), func(a, b guest.Endpoint) int { return int(a.Word()) - int(b.Word()) }) {
		c.settlePipe(at)
	}
	return err
}

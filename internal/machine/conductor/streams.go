package conductor

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// streams are those standard files of a child that its parent took for ends of pipes. They are real files,
// because the runtime writes its last words past all hooks.
type streams struct {
	input   *input
	outputs []output
}

// input is a real pipe that does not block.
type input struct {
	pipe     guest.Endpoint
	ours     int
	unread   []byte
	finished bool
}

// output is a file whose growth goes to a pipe after each turn.
type output struct {
	pipe guest.Endpoint
	file string
	sent int64
}

// openStreams returns the child's three descriptors, which the caller closes. What the parent would throw
// away goes to the log.
func openStreams(parent *process, log string, files []uint64) (s streams, descriptors []int, err error) {
	for i := range 3 {
		path, flags := log, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND
		if i == 0 {
			path, flags = os.DevNull, unix.O_RDONLY
		}
		var descriptor int
		switch {
		case i >= len(files):
		case int64(files[i]) > 0 && files[i]&guest.PipeBit != 0:
			at := guest.EndpointOf(files[i])
			if i == 0 {
				if s.input, descriptor, err = newInput(at); err != nil {
					return s, descriptors, err
				}
				descriptors = append(descriptors, descriptor)
				continue
			}
			if !s.writesTo(at) {
				s.outputs = append(s.outputs, output{pipe: at, file: strings.TrimSuffix(log, "log") + []string{1: "out", 2: "err"}[i]})
			}
			path = s.outputs[len(s.outputs)-1].file
		default:
			if target, err := os.Readlink(parent.descriptorPath(files[i])); err == nil && target != os.DevNull {
				path = parent.descriptorPath(files[i])
			}
		}
		if descriptor, err = unix.Open(path, flags|unix.O_CLOEXEC, 0o600); err != nil {
			s.closeInput()
			return s, descriptors, err
		}
		descriptors = append(descriptors, descriptor)
	}
	return s, descriptors, nil
}

func newInput(at guest.Endpoint) (in *input, theirs int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return nil, 0, err
	}
	for _, end := range ends {
		unix.CloseOnExec(end)
		if err := unix.SetNonblock(end, true); err != nil {
			closeAll(ends[:])
			return nil, 0, err
		}
	}
	return &input{pipe: at, ours: ends[1]}, ends[0], nil
}

func closeAll(descriptors []int) {
	for _, descriptor := range descriptors {
		unix.Close(descriptor)
	}
}

func (s *streams) writesTo(at guest.Endpoint) bool {
	return slices.ContainsFunc(s.outputs, func(o output) bool { return o.pipe == at })
}

func (s *streams) closeInput() {
	if s.input != nil {
		unix.Close(s.input.ours)
		s.input = nil
	}
}

// feed writes what fits into the process's input, one page at a time: the kernel may give a pipe no more.
func (p *process) feed() {
	const page = 4096
	in := p.streams.input
	if in == nil {
		return
	}
	if waiting, err := unix.IoctlGetInt(in.ours, bytesInPipe); err == nil && waiting == 0 && len(in.unread) > 0 {
		if n, err := unix.Write(in.ours, in.unread[:min(len(in.unread), page)]); err == nil {
			in.unread, p.nudged = in.unread[n:], true
		}
	}
	if in.finished && len(in.unread) == 0 {
		p.streams.closeInput()
		p.nudged = true
	}
}

// serveStreams follows each turn.
func (c *Conductor) serveStreams(p *process) error {
	p.feed()
	for i := range p.streams.outputs {
		o := &p.streams.outputs[i]
		data, err := readFrom(o.file, o.sent)
		if err != nil {
			return err
		}
		if o.sent += int64(len(data)); len(data) > 0 {
			c.writePipe(o.pipe, data)
		}
	}
	return nil
}

func readFrom(path string, offset int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() <= offset {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, offset, info.Size()-offset))
}

package shell

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"sync"
	"syscall"

	"github.com/lockstep/lockstep/internal/filetree"
)

// stream is what a descriptor refers to. Only ctx and virtual time block it, never the real kernel.
type stream interface {
	read(ctx context.Context, p []byte) (int, error)
	write(ctx context.Context, p []byte) error
}

// streams are open descriptors. The map is shared, so a change takes a copy.
type streams map[int]stream

// handle is a stream as one task uses it, at the cost of work.
type handle struct {
	task   *task
	stream stream
}

func (h handle) Read(p []byte) (int, error) {
	if h.stream == nil {
		return 0, syscall.EBADF
	}
	n, err := h.stream.read(h.task.ctx, p)
	if ended := h.task.charge(work(n) + lineWork/8); ended != nil {
		return 0, ended
	}
	return n, err
}

func (h handle) Write(p []byte) (int, error) {
	if h.stream == nil {
		return 0, syscall.EBADF
	}
	if err := h.task.charge(work(len(p)) + lineWork); err != nil {
		return 0, err
	}
	if err := h.stream.write(h.task.ctx, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// device is /dev/null or one of its kin.
type device string

const nullDevice device = "null"

func (device) write(context.Context, []byte) error { return nil }

func (d device) read(_ context.Context, p []byte) (int, error) {
	switch d {
	case nullDevice:
		return 0, io.EOF
	case "zero":
		clear(p)
	default:
		bits := rand.NewPCG(rand.Uint64(), 0)
		for i := range p {
			p[i] = byte(bits.Uint64())
		}
	}
	return len(p), nil
}

type output struct{ to io.Writer }

func callerOutput(w io.Writer) stream {
	if w == nil {
		return nullDevice
	}
	return output{w}
}

func (output) read(context.Context, []byte) (int, error) { return 0, io.EOF }

func (o output) write(_ context.Context, p []byte) error {
	_, err := o.to.Write(p)
	return err
}

// openFile is a file and a position in it.
type openFile struct {
	inode  *filetree.Inode
	access access

	mu     sync.Mutex
	offset int
}

func (f *openFile) read(_ context.Context, p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.inode.ReadAt(p, f.offset)
	if f.offset += n; n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (f *openFile) write(_ context.Context, p []byte) error {
	switch f.access {
	case reading:
		return syscall.EBADF
	case appending:
		return f.inode.Write(p, -1)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.offset += len(p)
	return f.inode.Write(p, f.offset-len(p))
}

// pipe is a buffer between tasks. Either end may close it.
type pipe struct {
	capacity int

	mu      sync.Mutex
	buffer  bytes.Buffer
	closed  bool
	changed chan struct{}
	// Once the reader has ended, a bufferful is still taken. On a real system that is a race, which the writer mostly wins.
	abandoned bool
	discarded int
	wasRead   bool
}

func newPipe(capacity int) *pipe { return &pipe{capacity: capacity, changed: make(chan struct{})} }

func textStream(text string) stream {
	p := newPipe(0)
	p.buffer.WriteString(text)
	p.close()
	return p
}

func hasUnread(s stream) bool {
	p, isPipe := s.(*pipe)
	if !isPipe {
		return s != nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.buffer.Len() > 0
}

// when runs act under the lock, once ready or closed.
func (p *pipe) when(ctx context.Context, ready func() bool, act func() error) error {
	for {
		p.mu.Lock()
		if p.closed || ready() {
			defer p.mu.Unlock()
			close(p.changed)
			p.changed = make(chan struct{})
			return act()
		}
		changed := p.changed
		p.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *pipe) read(ctx context.Context, into []byte) (n int, err error) {
	err = p.when(ctx, func() bool { return p.buffer.Len() > 0 }, func() (err error) {
		p.wasRead = true
		n, err = p.buffer.Read(into)
		return err
	})
	return n, err
}

func (p *pipe) write(ctx context.Context, data []byte) error {
	return p.when(ctx, func() bool { return p.buffer.Len() < p.capacity }, func() error {
		if p.closed {
			return sigPipe
		}
		if p.abandoned {
			p.discarded += max(len(data), p.capacity/64)
			if p.discarded > p.capacity {
				return sigPipe
			}
			return nil
		}
		p.buffer.Write(data)
		return nil
	})
}

// wasIgnored reports whether the reader ended without a look at what was written.
func (p *pipe) wasIgnored() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.wasRead && p.discarded > 0
}

func (p *pipe) abandon() {
	_ = p.when(context.Background(), func() bool { return true }, func() error {
		p.abandoned, p.discarded = true, p.buffer.Len()
		p.buffer.Reset()
		return nil
	})
}

func (p *pipe) close() {
	_ = p.when(context.Background(), func() bool { return true }, func() error {
		p.closed = true
		return nil
	})
}

// connection is one to a host whose answers a script cannot be given.
type connection struct{ to string }

func (connection) write(context.Context, []byte) error { return nil }

func (c connection) read(context.Context, []byte) (int, error) {
	return 0, NotModelled("what " + c.to + " answers")
}

// callerInput goes through a pipe, so that a reader that blocks cannot hold up Kill.
type callerInput struct {
	*pipe
	from io.Reader
	once sync.Once
}

func newCallerInput(r io.Reader) *callerInput {
	in := &callerInput{pipe: newPipe(1), from: r}
	if r == nil {
		in.close()
	}
	return in
}

func (*callerInput) write(context.Context, []byte) error { return syscall.EBADF }

func (in *callerInput) read(ctx context.Context, p []byte) (int, error) {
	if in.from != nil {
		in.once.Do(func() { go in.pump() })
	}
	return in.pipe.read(ctx, p)
}

func (in *callerInput) pump() {
	defer in.close()
	_, _ = io.Copy(writerFunc(func(p []byte) error { return in.pipe.write(context.Background(), p) }), in.from)
}

type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) {
	if err := w(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// capture takes the output of a command substitution.
type capture struct {
	task *task
	mu   sync.Mutex
	text []byte
}

func (*capture) read(context.Context, []byte) (int, error) { return 0, io.EOF }

func (c *capture) write(_ context.Context, p []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.text)+len(p) > maxWordBytes {
		return c.task.outOfMemory()
	}
	c.text = append(c.text, p...)
	return nil
}

func (c *capture) bytes() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text
}

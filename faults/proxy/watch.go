package proxy

import (
	"bufio"
	"errors"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// relayWatch passes the events of an open watch to its watcher, until either end or a fault ends it.
func (c *apiCall) relayWatch(w http.ResponseWriter) {
	watcher := watcherOf(c.in, c.request)
	// The stream opens before the watcher learns of it, so a fault injected after that finds it.
	stream := c.Faults.OpenWatch(c.id, watcher)
	control := http.NewResponseController(w)
	c.answer.writeHeader(w)
	_ = control.Flush() // A watcher that has gone ends the request's context too.

	deliver := func(event frame) error {
		recorded := &trace.Watch{
			Request: c.id, Type: string(event.Type), Namespace: event.Object.Metadata.Namespace,
			Name: event.Object.Metadata.Name, ResourceVersion: event.Object.Metadata.ResourceVersion,
			Digest: digest(event.wire),
		}
		if recorded.Name != "" && watcher.By == trace.ByController {
			recorded.To, recorded.Resource = watcher.From, watcher.Resource
		}
		c.Recorder.Record(trace.Event{Watch: recorded})
		if _, err := w.Write(event.wire); err != nil {
			return err
		}
		return control.Flush()
	}
	framing := framingOf(c.answer.mediaType())
	go c.readEvents(framing, stream, watcher, deliver)

	cause := stream.Run(c.in.Context())
	if errors.Is(cause, faults.ErrExpired) {
		_ = deliver(frame{Type: watch.Error, wire: framing.encodeError(faults.ExpiredStatus())})
	}
	c.Recorder.Record(trace.Event{Watch: &trace.Watch{Request: c.id, Type: "CLOSED"}})
	if errors.Is(cause, errUnreachable) {
		panic(http.ErrAbortHandler)
	}
}

// readEvents ends when the server's stream does, which ServeHTTP closes on its way out.
func (c *apiCall) readEvents(framing framing, stream *faults.Stream, watcher faults.Watcher, deliver func(frame) error) {
	kindOfChange := faults.Change
	if c.in.URL.Query().Get("sendInitialEvents") == "true" {
		kindOfChange = faults.Initial
	}
	reader := bufio.NewReader(c.answer.stream)
	for {
		event, err := framing.read(reader)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				err = errUnreachable
			}
			stream.End(err)
			return
		}
		kind := kindOfChange
		if event.Type == watch.Bookmark || event.Type == watch.Error {
			// The first bookmark of a streaming list marks its end.
			kind, kindOfChange = faults.Notice, faults.Change
		}
		stream.Push(kind, c.Faults.Latency(watcher), func() error { return deliver(event) })
	}
}

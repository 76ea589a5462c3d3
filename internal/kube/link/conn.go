package link

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

// Conn is one end of the link.
type Conn struct {
	decoder *json.Decoder

	sending sync.Mutex
	encoder *json.Encoder
}

// NewConn speaks the protocol over a stream, which the caller closes.
func NewConn(stream io.ReadWriter) *Conn {
	return &Conn{decoder: json.NewDecoder(stream), encoder: json.NewEncoder(stream)}
}

// Send writes one message. It is safe for concurrent use.
func (c *Conn) Send(message Message) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.encoder.Encode(message); err != nil {
		return fmt.Errorf("writing to the link: %w", err)
	}
	return nil
}

// Receive waits for the next message. The error wraps io.EOF when the other end has closed the link.
func (c *Conn) Receive() (Message, error) {
	var message Message
	if err := c.decoder.Decode(&message); err != nil {
		return Message{}, fmt.Errorf("reading from the link: %w", err)
	}
	return message, nil
}

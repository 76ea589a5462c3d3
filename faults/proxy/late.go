package proxy

import (
	"cmp"
	"context"
	"errors"
)

var errLandedLate = errors.New("it reached the server after its caller had gone")

// lateSender returns what sends the call again by itself, as a request of its own in the trace.
func (c *apiCall) lateSender() func() {
	late := *c
	late.in = c.in.Clone(context.WithoutCancel(c.in.Context()))
	// The checks have counted it once.
	options := c.APIOptions
	options.Writing, late.answered = nil, nil
	late.api = &api{options}
	return func() {
		late.id, late.arrived = c.Faults.NextCall(), c.Faults.Clock().Now()
		late.record(cmp.Or(late.send(), errLandedLate))
	}
}

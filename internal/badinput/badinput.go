// Package badinput tells an error in what the user wrote from one of Lockstep or of the machine.
package badinput

import (
	"errors"
	"fmt"
)

// Err is wrapped by every such error, and is not part of its text.
var Err = errors.New("bad input")

type marked struct{ error }

func (e marked) Unwrap() []error { return []error{e.error, Err} }

// Mark blames the user's input for err, unless that is nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// Errorf is [fmt.Errorf] and [Mark].
func Errorf(format string, args ...any) error { return marked{fmt.Errorf(format, args...)} }

// Is reports whether the user's input is to blame for err.
func Is(err error) bool { return errors.Is(err, Err) }

// Package guest keeps the names of an earlier release.
//
// Deprecated: it is a part of the runtime hooks, and of no use outside them.
package guest

import (
	moved "github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// Deprecated: see the package.
type (
	Command   = moved.Command
	Endpoint  = moved.Endpoint
	Errno     = moved.Errno
	IP        = moved.IP
	Kind      = moved.Kind
	Op        = moved.Op
	Packet    = moved.Packet
	Readiness = moved.Readiness
	Refusal   = moved.Refusal
	Reply     = moved.Reply
	Socket    = moved.Socket
	Stack     = moved.Stack
	Stamps    = moved.Stamps
	Stream    = moved.Stream
	Streams   = moved.Streams
)

// Deprecated: see the package.
const (
	HostVariable      = moved.HostVariable
	VirtualVariable   = moved.VirtualVariable
	Window            = moved.Window
	Backlog           = moved.Backlog
	ControlDescriptor = moved.ControlDescriptor
	Exiting           = moved.Exiting
	FirstSocket       = moved.FirstSocket
	MaxWakeups        = moved.MaxWakeups
	PayloadPointer    = moved.PayloadPointer
	ErrAgain          = moved.ErrAgain
	ErrInvalid        = moved.ErrInvalid
	ErrBrokenPipe     = moved.ErrBrokenPipe
	ErrAddressInUse   = moved.ErrAddressInUse
	ErrForeignAddress = moved.ErrForeignAddress
	ErrReset          = moved.ErrReset
	ErrNotConnected   = moved.ErrNotConnected
	ErrRefused        = moved.ErrRefused
	ErrInProgress     = moved.ErrInProgress
	Open              = moved.Open
	Accept            = moved.Accept
	Reset             = moved.Reset
	Data              = moved.Data
	Credit            = moved.Credit
	Finish            = moved.Finish
	HostDown          = moved.HostDown
	OpBoot            = moved.OpBoot
	OpTurn            = moved.OpTurn
	OpReseed          = moved.OpReseed
	OpCollect         = moved.OpCollect
	OpSyscall         = moved.OpSyscall
	OpFork            = moved.OpFork
)

// Deprecated: see the package.
var (
	Hostname   = moved.Hostname
	OwnRoot    = moved.OwnRoot
	Virtual    = moved.Virtual
	Random     = moved.Random
	Network    = moved.Network
	MapKeys    = moved.MapKeys
	UsedKernel = moved.UsedKernel
)

// Deprecated: see the package.
func NextPacket(payload []byte) (p Packet, data, rest []byte) {
	return moved.NextPacket(payload)
}

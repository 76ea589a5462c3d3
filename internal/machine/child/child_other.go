//go:build !linux

package child

import (
	"runtime"
	"slices"
	"syscall"
)

// Only Linux can kill a child when its parent is killed.
func tiedToParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Cores has an AnyCore for each core.
func Cores() []int { return slices.Repeat([]int{AnyCore}, runtime.NumCPU()) }

// Pin does nothing here.
func (Process) Pin(int) {}

// PinSelf does nothing here.
func PinSelf(int) (release func()) { return func() {} }

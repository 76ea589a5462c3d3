package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// The shim is a symlink to the director, in the folder of the program that it stands for.
const (
	shimName       = "lockstep-shim"
	shimTargetFile = "shim.json"
)

type shimTarget struct {
	Executable string   `json:"executable"`
	Env        []string `json:"env"`
	// Parent is the director's pid.
	Parent int `json:"parent"`
}

// IsShim reports whether envtest started this process in place of etcd or the API server.
func IsShim(args []string) bool { return filepath.Base(args[0]) == shimName }

// RunShim ties this process's life to the director's, prints its pid, and becomes the real program.
func RunShim(args []string) error {
	// envtest reads the help only to choose default flags, which are not used.
	if slices.Equal(args[1:], []string{"--help"}) {
		return nil
	}
	if err := os.Chdir(filepath.Dir(args[0])); err != nil {
		return err
	}
	data, err := os.ReadFile(shimTargetFile)
	if err != nil {
		return err
	}
	var target shimTarget
	if err := json.Unmarshal(data, &target); err != nil {
		return fmt.Errorf("reading %s: %w", shimTargetFile, err)
	}
	// The death signal belongs to a thread, and only the thread that calls exec survives it.
	runtime.LockOSThread()
	if err := dieWith(target.Parent); err != nil {
		return fmt.Errorf("tying %s to the director: %w", target.Executable, err)
	}
	if os.Getppid() != target.Parent {
		return errors.New("the director has ended")
	}
	fmt.Println(os.Getpid())
	err = syscall.Exec(target.Executable, append([]string{target.Executable}, args[1:]...), target.Env)
	return fmt.Errorf("starting %s: %w", target.Executable, err)
}

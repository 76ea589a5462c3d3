package conductor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// family places a process among those that one Spec has led to. They see each other and nobody else.
type family struct {
	// first is the serial of the process of the Spec, which has no parent.
	first, parent uint32
	// group is the ID of its process group.
	group int
}

// Child is a process that another has started.
type Child struct {
	// Path is that of the executable on the machine.
	Name, Path string
	Args       []string
	Ended      bool
}

type endedChild struct {
	parent uint32
	id     int
	status unix.WaitStatus
}

// id is what the process takes for its ID. The first one's is 1, as in a container.
func (p *process) id() int { return int(p.serial-p.first) + 1 }

func (c *Conductor) parentID(p *process) int {
	if parent := c.numbered(p.parent); parent != nil {
		return parent.id()
	}
	return min(p.id()-1, 1)
}

// Refused lists the programs that processes have tried to start, and that are not hooked.
func (c *Conductor) Refused() []string { return c.refused }

// spawn starts a process on its parent's host, with the same files.
func (c *Conductor) spawn(parent *process, call [7]uint64, text string) answer {
	const firstFile, standardFiles = 3, 3
	argCount, fileCount, leadsGroup := call[0], call[1], call[2] == 1
	items := strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
	path, dir, args, env := items[0], items[1], items[2:2+argCount], items[2+argCount:]
	if fileCount > standardFiles {
		return refusal("a program can inherit only its three standard files in virtual time")
	}
	spec := parent.Spec
	var err error
	if spec.WorkDir, err = parent.folder(dir); err != nil {
		return failure(err)
	}
	executable := (&process{Spec: spec, copies: parent.copies}).resolve(path, true)
	if spec.Path = parent.outside(executable); executable == "/proc/self/exe" {
		spec.Path = parent.Path
	}
	switch hooked, err := c.isHooked(parent, spec.Path); {
	case err != nil:
		return failure(err)
	case !hooked:
		if !slices.Contains(c.refused, path) {
			c.refused = append(slices.Clip(c.refused), path)
		}
		return refusal("only programs that Lockstep has built can run in virtual time")
	}
	spec.Name = fmt.Sprintf("%s.%d", filepath.Base(path), c.started+1)
	spec.Args, spec.Env, spec.Log = args, env, filepath.Join(filepath.Dir(parent.Log), spec.Name+".log")
	spec.Env = append(slices.Clip(spec.Env), inherited(parent.Env)...)
	if spec.Path != parent.Path {
		spec.FullPath = nil
	}
	standard, descriptors, err := openStreams(parent, spec.Log, call[firstFile:firstFile+fileCount])
	defer closeAll(descriptors)
	if err != nil {
		return failure(err)
	}
	p, err := c.start(spec, func(program child.Spec, extra ...int) (child.Process, error) {
		return child.StartWith(program, slices.Concat(descriptors, extra))
	})
	if err != nil {
		standard.closeInput()
		return failure(err)
	}
	p.family, p.streams = family{parent.first, parent.serial, parent.group}, standard
	p.copies = parent.copies
	if leadsGroup {
		p.group = p.id()
	}
	c.events = append(c.events, Event{Child: &Child{Name: p.Name, Path: p.Path, Args: p.Args}})
	return result(p.id()).hurried()
}

// inherited returns the variables that a child has whatever environment its parent gives it.
func inherited(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return !strings.HasPrefix(variable, guest.TrustVariable+"=") })
}

func refusal(reason string) answer {
	a := failure(unix.ENOEXEC)
	a.text = "lockstep: " + reason
	return a
}

func (c *Conductor) isHooked(parent *process, executable string) (bool, error) {
	wanted, err := os.Stat(executable)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(append([]string{parent.Path}, c.options.Programs...), func(program string) bool {
		known, err := os.Stat(program)
		return err == nil && os.SameFile(known, wanted)
	}), nil
}

func (c *Conductor) tellParent(p *process, status unix.WaitStatus) {
	if parent := c.numbered(p.parent); parent != nil {
		c.ended, parent.childEnded = append(c.ended, endedChild{p.parent, p.id(), status}), true
	}
}

// wait answers with 0 while the child runs. An ID below 1 stands for any child.
func (c *Conductor) wait(parent *process, id int) answer {
	for i, ended := range c.ended {
		if ended.parent == parent.serial && (id < 1 || ended.id == id) {
			c.ended = slices.Delete(c.ended, i, i+1)
			return answer{Answer: guest.Answer{Result: int64(ended.id), Value: uint64(ended.status)}}
		}
	}
	if slices.ContainsFunc(c.processes, func(p *process) bool { return p.parent == parent.serial && (id < 1 || p.id() == id) }) {
		return answer{}
	}
	return failure(unix.ECHILD)
}

// signal is kill(2).
func (c *Conductor) signal(sender *process, id int, signal syscall.Signal) answer {
	if id == 0 {
		id = -sender.group
	}
	a := failure(unix.ESRCH)
	if slices.ContainsFunc(c.ended, func(e endedChild) bool { return e.parent == sender.serial && e.id == id }) {
		a = answer{}
	}
	for _, p := range slices.Clone(c.processes) {
		if p.first != sender.first || p.id() != id && p.group != -id {
			continue
		}
		a.Result, a.Hurry = 0, true
		switch {
		case signal == 0:
		case p == sender:
			a.Signal = uint32(signal)
		case signal == syscall.SIGKILL && p.parent != 0:
			c.kill(p)
		default:
			p.raise(signal) // the end of the first process would be that of the sender, whose turn it is
		}
	}
	return a
}

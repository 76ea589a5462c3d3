package shell

import (
	"io"
	"slices"
	"strings"
)

// Launch is a call of a real program.
type Launch struct {
	Program   string
	Args, Env []string
	Dir       string
	// Stdout is nil if the output goes where that of the container's first process does.
	Stdout io.Writer
	// IsFirst says that the program is the container's first process.
	IsFirst bool
	// Terminated is closed on SIGTERM.
	Terminated <-chan struct{}
}

// realProgram returns the name of the one that a file stands for, or "".
func (c *call) realProgram(file string) string {
	if c.container().Launch == nil {
		return ""
	}
	content, _ := c.files().ReadFile(file) // what cannot be read is refused as a script
	if name, isProgram := strings.CutPrefix(string(content), c.container().ProgramMark); isProgram {
		return name
	}
	return ""
}

func (c *call) launch(program string) status {
	t, terminated := c.task, make(chan struct{})
	t.setTrap(sigTerm, "the program's own")
	go func() {
		for {
			select {
			case <-t.wake:
			case <-t.ctx.Done():
				return
			}
			if _, caught := t.nextCaught(true); caught {
				close(terminated)
				return
			}
		}
	}()
	launch := Launch{
		Program: program, Args: slices.Clone(c.args), Env: c.env.pairs(), Dir: c.dir, Stdout: c.stdout(),
		IsFirst: t.process.isInit && t == t.process.first, Terminated: terminated,
	}
	if t.process.isInit && c.streams[1] == t.process.output {
		launch.Stdout = nil
	}
	return status(c.container().Launch(t.ctx, launch))
}

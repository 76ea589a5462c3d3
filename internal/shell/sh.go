package shell

import (
	"bufio"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/filetree"
)

var shellNames = []string{"sh", "bash", "ash", "dash"}

// invocation is how a shell was called.
type invocation struct {
	options   map[string]bool
	inline    bool // -c
	fromStdin bool // -s
	operands  []string
}

func parseInvocation(c *call) (invocation, error) {
	options := map[string]bool{}
	operands, _, err := readOptions(c.args[1:], c.name() == "bash", "csl", options)
	return invocation{options: options, inline: options["c"], fromStdin: options["s"], operands: operands}, err
}

func sh(c *call) error {
	in, err := parseInvocation(c)
	if err != nil {
		return err
	}
	var source string
	params := append([]string{c.args[0]}, in.operands...)
	switch {
	case in.inline && len(in.operands) == 0:
		return statusUsage
	case in.inline:
		source, params = in.operands[0], in.operands[1:]
		if len(params) == 0 {
			params = c.args[:1]
		}
	case in.fromStdin || len(in.operands) == 0:
		source, err = c.readAll(c.stdin())
	default:
		source, err = c.readScript(in.operands[0])
		params = in.operands
	}
	if err != nil {
		return err
	}
	if err := c.task.charge(forkWork); err != nil {
		return err
	}
	c.task.depth = c.depth
	return c.runShell(in, source, params)
}

// readScript leaves a script that is not there to the image.
func (c *call) readScript(name string) (string, error) {
	if at, err := c.locate(name, true); err != nil || at.Inode == nil || at.Inode == filetree.ProgramFile {
		return "", NotModelled("the script " + name)
	}
	return c.readFile(name)
}

func (c *call) runScriptFile(file string) error {
	r, err := c.reader(file)
	if err != nil {
		return err
	}
	head, _ := bufio.NewReaderSize(r, filetree.MaxNameBytes).ReadSlice('\n')
	interpreter := []string{"/bin/sh"}
	if c.shell != nil && c.shell.bash {
		interpreter = []string{"/bin/bash"}
	}
	if line, ok := strings.CutPrefix(string(head), "#!"); ok {
		interpreter = strings.Fields(line)
	}
	if len(interpreter) > 1 && path.Base(interpreter[0]) == "env" {
		interpreter = interpreter[1:]
	}
	if len(interpreter) == 0 || !slices.Contains(shellNames, path.Base(interpreter[0])) || slices.Contains(head, 0) {
		return NotModelled("the program " + file)
	}
	if strings.Contains(c.args[0], "/") {
		file = c.args[0]
	}
	return c.then(slices.Concat([]string{"/bin/" + path.Base(interpreter[0])}, interpreter[1:], []string{file}, c.args[1:]))
}

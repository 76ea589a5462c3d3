package shell

import (
	"bufio"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/filetree"
)

var (
	shellNames   = []string{"sh", "bash", "ash", "dash"}
	shellOptions = []string{"allexport", "errexit", "noglob", "nounset", "pipefail", "xtrace"}
)

// invocation is how a shell was called.
type invocation struct {
	settings  []string // as the set builtin takes them
	inline    bool     // -c
	fromStdin bool     // -s
	operands  []string
}

func parseInvocation(args []string) (in invocation, err error) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		if option == "--" || option == "-" {
			break
		}
		if option == "--login" || option == "--noprofile" || option == "--norc" {
			continue
		}
		for _, letter := range option[1:] {
			switch {
			case letter == 'c':
				in.inline = true
			case letter == 's':
				in.fromStdin = true
			case letter == 'l' || letter == 'v':
			case strings.ContainsRune("aefux", letter):
				in.settings = append(in.settings, option[:1]+string(letter))
			case letter == 'o' && len(args) > 0 && slices.Contains(shellOptions, args[0]):
				in.settings = append(in.settings, option[:1]+"o", args[0])
				args = args[1:]
			default:
				return in, errNotModelled
			}
		}
	}
	in.operands = args
	return in, nil
}

func sh(c *call) error {
	in, err := parseInvocation(c.args[1:])
	if err != nil {
		return err
	}
	var source string
	params := append([]string{c.args[0]}, in.operands...)
	switch {
	case in.inline && len(in.operands) == 0:
		return statusUsage
	case in.inline:
		if source, params = in.operands[0], in.operands[1:]; len(params) == 0 {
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
	run := func(t *task) status { return c.runShell(t, in, source, params) }
	if c.ownsTask {
		return run(c.task)
	}
	child := c.task.child()
	return child.run(func() status { return run(child) })
}

// readScript leaves a script that is not there to the image.
func (c *call) readScript(name string) (string, error) {
	if at, err := c.locate(name, true); err != nil || at.Inode == nil || at.Inode == filetree.ProgramFile {
		return "", errNotModelled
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
	if line, ok := strings.CutPrefix(string(head), "#!"); ok {
		interpreter = strings.Fields(line)
	}
	if len(interpreter) > 1 && path.Base(interpreter[0]) == "env" {
		interpreter = interpreter[1:]
	}
	if len(interpreter) == 0 || !slices.Contains(shellNames, path.Base(interpreter[0])) || slices.Contains(head, 0) {
		return errNotModelled
	}
	if strings.Contains(c.args[0], "/") {
		file = c.args[0]
	}
	return c.then(slices.Concat([]string{"/bin/" + path.Base(interpreter[0])}, interpreter[1:], []string{file}, c.args[1:]))
}

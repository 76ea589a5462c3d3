package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/lockstep/lockstep/internal/filetree"
)

// environment is the exported variables.
type environment map[string]string

func (e environment) pairs() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// call is one run of a program.
type call struct {
	task     *task
	shell    *shell // that has started it, or nil
	args     []string
	env      environment
	dir      string
	streams  streams
	ownsTask bool // nothing else will run in the task, as after exec
	umask    uint32
	depth    int
	inLoop   bool
	rest     *continuation
	failed   bool
	// failure, unless 0, is the status after a complaint, in place of 1.
	failure status
}

// program returns nil, a status, a [NotModelled], or an error to print.
type program func(*call) error

func (s status) Error() string { return fmt.Sprintf("exit status %d", uint8(s)) }

// start runs the program that the arguments name.
func (c *call) start() status {
	c.depth++
	if c.depth > maxCallDepth {
		return c.conclude(c.task.outOfMemory())
	}
	if !c.ownsTask {
		c.task, c.ownsTask = c.task.child(), true
		return c.task.run(c.start)
	}
	c.task.rename(c.args)
	_ = c.task.charge(programWork) // A task that has ended fails at its first use of anything.
	file, found := c.lookPath(c.args[0])
	switch {
	case !found:
		return c.unknown(NotModelled("the program " + c.args[0]))
	case file.Inode == filetree.ProgramFile:
		return c.conclude(programs[path.Base(file.Path)](c))
	case file.Inode.Perm()&0o111 == 0:
		return c.conclude(c.fail(statusNotExecutable, syscall.EACCES))
	}
	if name := c.realProgram(file.Path); name != "" {
		return c.launch(name)
	}
	return c.conclude(c.runScriptFile(file.Path))
}

// then runs another program in c's place.
func (c *call) then(args []string) error {
	next := *c
	next.args = args
	return next.start()
}

func (c *call) lookPath(name string) (filetree.Place, bool) {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		// The image's own PATH is unknown, so its usual folders always count.
		for dir := range strings.SplitSeq(c.env["PATH"]+":/bin", ":") {
			if c.task.charge(lineWork) != nil {
				break
			}
			candidates = append(candidates, path.Join(dir, name))
		}
	}
	for _, candidate := range candidates {
		if at, err := c.files().Find(c.abs(candidate), true); err == nil && at.Inode.Mode.IsRegular() {
			return at, true
		}
	}
	return filetree.Place{}, false
}

func (c *call) conclude(err error) status {
	if exit, ok := errors.AsType[status](err); ok {
		return exit
	}
	if sig, ok := errors.AsType[signal](err); ok {
		return sig.status()
	}
	if what, unknown := errors.AsType[NotModelled](err); unknown {
		return c.unknown(what)
	}
	c.complain(err)
	if c.failed {
		return max(c.failure, 1)
	}
	return 0
}

// complain reports an error, if there is one, and lets the program go on to its next operand.
func (c *call) complain(err error) {
	if what, unknown := errors.AsType[NotModelled](err); unknown {
		c.giveUp(string(cmp.Or(what, c.unknownArguments())))
	}
	if err != nil {
		c.failed = true
		fmt.Fprintf(c.stderr(), "%s: %v\n", c.name(), err)
	}
}

// fail reports an error and returns the status to end with.
func (c *call) fail(exit status, err error) error {
	c.complain(err)
	return exit
}

func (c *call) name() string           { return path.Base(c.args[0]) }
func (c *call) container() *Container  { return c.task.process.container }
func (c *call) files() *filetree.Files { return c.container().Files }
func (c *call) busyBox() bool          { return c.container().BusyBox }
func (c *call) stdin() io.Reader       { return handle{c.task, c.streams[0]} }
func (c *call) stdout() io.Writer      { return handle{c.task, c.streams[1]} }
func (c *call) stderr() io.Writer      { return handle{c.task, c.streams[2]} }

func (c *call) print(text string) error {
	_, err := io.WriteString(c.stdout(), text)
	return err
}

func (c *call) printLines(lines ...string) error {
	if len(lines) == 0 {
		return nil
	}
	return c.print(strings.Join(lines, "\n") + "\n")
}

// options are a program's parsed flags and operands.
type options struct {
	set      *pflag.FlagSet
	operands []string
}

// parse reads flags by a list such as "f,force n,lines= ,silent": a letter, a long name, and "=" if it takes a value.
// A leading "+" stops at the first operand.
func (c *call) parse(spec string) (options, error) {
	set := pflag.NewFlagSet(c.name(), pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.Usage = func() {}
	spec, stopsAtOperand := strings.CutPrefix(spec, "+")
	set.SetInterspersed(!stopsAtOperand)
	for flag := range strings.FieldsSeq(spec) {
		flag, takesValue := strings.CutSuffix(flag, "=")
		letter, long, _ := strings.Cut(flag, ",")
		if takesValue {
			set.StringArrayP(cmp.Or(long, letter), letter, nil, "")
		} else {
			set.BoolP(cmp.Or(long, letter), letter, false, "")
		}
	}
	if err := set.Parse(c.args[1:]); err != nil {
		return options{}, c.unknownFlag(err)
	}
	return options{set: set, operands: set.Args()}, nil
}

func (c *call) unknownFlag(err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	switch {
	case !isUnknown:
		return errNotModelled
	case unknown.GetSpecifiedShortnames() != "":
		return NotModelled("the flag -" + unknown.GetSpecifiedName() + " of " + c.name())
	}
	return NotModelled("the flag --" + unknown.GetSpecifiedName() + " of " + c.name())
}

// withFlags makes a program that has flags as parse takes them.
func withFlags(spec string, run func(*call, options) error) program {
	return func(c *call) error {
		o, err := c.parse(spec)
		if err != nil {
			return err
		}
		return run(c, o)
	}
}

func (o options) flag(name string) *pflag.Flag {
	if len(name) == 1 {
		return o.set.ShorthandLookup(name)
	}
	return o.set.Lookup(name)
}

// has reports whether any of the flags was given.
func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o.flag(name).Changed })
}

func (o options) values(name string) []string {
	return o.flag(name).Value.(pflag.SliceValue).GetSlice()
}

func (o options) value(name, fallback string) string {
	if values := o.values(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return fallback
}

package shell

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/benhoyt/goawk/interp"
	"github.com/benhoyt/goawk/parser"
)

// These match a program as GoAWK prints it, with a statement on each line.
var (
	awkRepeats = regexp.MustCompile(`(?m)^\s*(?:while \(|for \(|do |function ).*\{$`)
	awkAssigns = regexp.MustCompile(`(?m)^\s*([a-zA-Z_]\w*) = `)
	// The order of keys, the random numbers and the names of files are not the real awk's.
	awkDiffers = regexp.MustCompile(`for \(\w+ in |\bs?rand\(|\bFILENAME\b|\bARG[CV]\b|%[-+ 0#]*(?:\d{6}|\*)`)
)

func awk(c *call, o options) error {
	if len(o.operands) == 0 || len(o.operands) > 2 || len(o.operands) == 2 && strings.Contains(o.operands[1], "=") {
		return errNotModelled
	}
	functions := map[string]any{"_round": func(bytes int) (bool, error) {
		if bytes > maxValueBytes {
			return false, c.task.outOfMemory()
		}
		return true, c.task.charge(lineWork + work(bytes))
	}}
	program, err := parseAwk(o.operands[0], functions)
	if err != nil {
		return err
	}
	config := &interp.Config{
		Stdin: c.stdin(), Output: c.stdout(), Error: c.stderr(), Funcs: functions, Environ: []string{},
		NoExec: true, NoFileReads: true, NoFileWrites: true,
	}
	settings := o.values("v")
	if o.has("F") {
		settings = slices.Concat(settings, []string{"FS=" + o.value("F", "")})
	}
	for _, setting := range settings {
		name, written, _ := strings.Cut(setting, "=")
		value, err := unescape(written)
		if err != nil || strings.Contains(value, `\`) {
			return errNotModelled
		}
		config.Vars = append(config.Vars, name, value)
	}
	for name, value := range c.env {
		config.Environ = append(config.Environ, name, value)
	}
	if len(o.operands) == 2 {
		var file io.Reader
		if file, err = c.reader(o.operands[1]); err != nil {
			return NotModelled("what awk does about a missing file")
		}
		config.Stdin = file
	}
	exit, err := interp.ExecProgram(program, config)
	if err != nil {
		return NotModelled("awk's " + err.Error())
	}
	return status(exit)
}

// parseAwk makes each round of a loop and each call of a function cost work, and tell how large its texts have become.
func parseAwk(source string, functions map[string]any) (*parser.Program, error) {
	config := &parser.ParserConfig{Funcs: functions}
	program, err := parser.ParseProgram([]byte(source), config)
	if err != nil {
		return nil, NotModelled("awk's " + err.Error())
	}
	printed := program.String()
	if found := awkDiffers.FindString(printed); found != "" {
		return nil, NotModelled("awk's " + found)
	}
	if !awkRepeats.MatchString(printed) {
		return program, nil
	}
	size := "length($$0)"
	for _, match := range awkAssigns.FindAllStringSubmatch(printed, -1) {
		size += " + length(" + match[1] + ")"
	}
	program, err = parser.ParseProgram([]byte(awkRepeats.ReplaceAllString(printed, "${0} _round("+size+");")), config)
	if err != nil {
		return nil, NotModelled("awk's " + err.Error())
	}
	return program, nil
}

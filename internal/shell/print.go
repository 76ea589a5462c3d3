package shell

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
)

var (
	echoFlags  = regexp.MustCompile(`^-[neE]+$`)
	fieldWidth = regexp.MustCompile(`%[-+ ]?(\d+)`)
	dateField  = regexp.MustCompile(`%(?:[369]N|.?)`)
)

func echo(c *call) error {
	args, flags := c.args[1:], ""
	for len(args) > 0 && echoFlags.MatchString(args[0]) {
		args, flags = args[1:], flags+args[0]
	}
	text := strings.Join(args, " ")
	if strings.LastIndex(flags, "e") > strings.LastIndex(flags, "E") {
		text, _, _ = expand.Format(new(expand.Config), text, nil) // Without arguments it only reads escapes.
	}
	if !strings.Contains(flags, "n") {
		text += "\n"
	}
	return c.print(text)
}

func printf(c *call) error {
	args := c.args[1:]
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return c.fail(statusUsage, errOperands)
	}
	format, args := args[0], args[1:]
	padding := 0
	for _, match := range fieldWidth.FindAllStringSubmatch(format, -1) {
		width, _ := strconv.Atoi(match[1])
		if padding += min(width, maxWordBytes); padding >= maxWordBytes {
			return c.task.outOfMemory()
		}
	}
	for {
		text, used, err := expand.Format(new(expand.Config), format, args)
		if err != nil {
			return errNotModelled
		}
		if err := c.print(text); err != nil {
			return err
		}
		if args = args[used:]; used == 0 || len(args) == 0 {
			return nil
		}
	}
}

func yes(c *call) error {
	line := cmp.Or(strings.Join(c.args[1:], " "), "y") + "\n"
	block := []byte(strings.Repeat(line, 1+int(commandWork)/len(line)))
	for out := c.stdout(); ; {
		if _, err := out.Write(block); err != nil {
			return err
		}
	}
}

func seq(c *call) error {
	var numbers []int64
	for _, arg := range c.args[1:] {
		n, err := strconv.ParseInt(arg, 10, 62)
		if err != nil {
			return errNotModelled
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 0 || len(numbers) > 3 {
		return errOperands
	}
	first, step, last := int64(1), int64(1), numbers[len(numbers)-1]
	if len(numbers) > 1 {
		first = numbers[0]
	}
	if len(numbers) > 2 {
		step = numbers[1]
	}
	for n := first; step > 0 && n <= last || step < 0 && n >= last; n += step {
		if err := c.printLines(strconv.FormatInt(n, 10)); err != nil {
			return err
		}
	}
	return nil
}

var dateLayouts = map[string]string{
	"%Y": "2006", "%y": "06", "%m": "01", "%d": "02", "%e": "_2", "%j": "002", "%H": "15", "%I": "03", "%M": "04", "%S": "05", "%p": "PM",
	"%a": "Mon", "%A": "Monday", "%b": "Jan", "%B": "January", "%Z": "MST", "%z": "-0700",
	"%F": time.DateOnly, "%T": time.TimeOnly, "%D": "01/02/06", "%R": "15:04", "%%": "%", "%n": "\n", "%t": "\t",
}

func date(c *call, o options) (err error) {
	now := time.Now().UTC()
	switch {
	case len(o.operands) == 0 && o.has("R"):
		return c.printLines(now.Format(time.RFC1123Z))
	case len(o.operands) == 0:
		return c.printLines(now.Format(time.UnixDate))
	case len(o.operands) > 1 || !strings.HasPrefix(o.operands[0], "+"):
		return errNotModelled
	}
	text := dateField.ReplaceAllStringFunc(o.operands[0][1:], func(field string) string {
		switch field {
		case "%s":
			return strconv.FormatInt(now.Unix(), 10)
		case "%N":
			return fmt.Sprintf("%09d", now.Nanosecond())
		case "%3N", "%6N", "%9N":
			return fmt.Sprintf("%09d", now.Nanosecond())[:field[1]-'0']
		}
		if dateLayouts[field] == "" {
			err = errNotModelled
		}
		return now.Format(dateLayouts[field])
	})
	if err != nil {
		return err
	}
	return c.printLines(text)
}

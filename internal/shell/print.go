package shell

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
)

var (
	echoFlags = regexp.MustCompile(`^-[neE]+$`)
	// The shells agree on these, and on what is no escape at all.
	plainEscapes = regexp.MustCompile(`(?s)^(?:[^\\]|\\[abefnrtv\\]|\\033[^0-7\\]|\\x[0-9a-fA-F]{2}|\\[^0-9cxuUE"'?])*$`)
	formatPiece  = regexp.MustCompile(`(?s)%([-+ 0#]*)(\d*)(\.\d*)?(.?)|(?:\\[^%]|[^%])+`)
	dateField    = regexp.MustCompile(`%(?:[369]N|.?)`)
)

func unescape(text string) (string, error) {
	if !plainEscapes.MatchString(text) {
		return "", NotModelled("an escape in " + text)
	}
	text, _, err := expand.Format(nil, text, nil) // Without arguments it only reads escapes.
	return text, err
}

// echoAs is bash's, or else BusyBox's.
func echoAs(c *call, bash bool) (err error) {
	args, flags := c.args[1:], ""
	for len(args) > 0 && echoFlags.MatchString(args[0]) {
		args, flags = args[1:], flags+args[0]
	}
	text := strings.Join(args, " ")
	escapes := strings.Contains(flags, "e")
	switch {
	case escapes && strings.Contains(flags, "E"):
		return errNotModelled
	// Dash knows no -e, and always reads escapes.
	case !bash && !c.busyBox() && (escapes || strings.Contains(text, `\`)):
		err = c.printsRoughly("whether the echo of its sh reads escapes")
	}
	if err == nil && escapes {
		text, err = unescape(text)
	}
	if err != nil {
		return err
	}
	if !strings.Contains(flags, "n") {
		text += "\n"
	}
	return c.print(text)
}

// printfAs is bash's, or else BusyBox's.
func printfAs(c *call, bash bool) error {
	args := c.args[1:]
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		return errNotModelled
	}
	if len(args) == 0 {
		return errNotModelled
	}
	pieces, args := formatPiece.FindAllStringSubmatch(args[0], -1), args[1:]
	for {
		before := len(args)
		for _, piece := range pieces {
			arg := ""
			if piece[0][0] == '%' && piece[4] != "%" && len(args) > 0 {
				arg, args = args[0], args[1:]
			}
			text, err := c.format(piece, arg, bash)
			if err != nil {
				return err
			}
			if err := c.print(text); err != nil {
				return err
			}
		}
		if len(args) == 0 || len(args) == before {
			return nil
		}
	}
}

var (
	wholeNumber = regexp.MustCompile(`^-?(?:0[xX][0-9a-fA-F]{1,15}|0[0-7]{0,18}|[1-9]\d{0,17})$`)
	noNumber    = regexp.MustCompile(`^[g-hj-mo-zG-HJ-MO-Za-fA-F]`)
	fraction    = regexp.MustCompile(`^-?\d{1,9}(?:\.\d{1,6})?$`)
)

// format renders one match of formatPiece.
func (c *call) format(piece []string, arg string, bash bool) (text string, err error) {
	if piece[0][0] != '%' {
		return unescape(piece[0])
	}
	flags, verb := piece[1], piece[4]
	width, _ := strconv.Atoi(piece[2])
	precision, _ := strconv.Atoi(strings.TrimPrefix(piece[3], "."))
	if max(width, precision) >= maxWordBytes {
		return "", c.task.outOfMemory()
	}
	layout := strings.TrimSuffix(piece[0], verb)
	isPlain := layout == "%"
	switch {
	case verb == "%" && isPlain:
		return "%", nil
	case verb == "b" && isPlain:
		return unescape(arg)
	case verb == "c" && isPlain && arg != "":
		return arg[:1], nil
	case verb == "s" && strings.Trim(flags, "-") == "" && (isPlain || len([]rune(arg)) == len(arg)):
		return fmt.Sprintf(piece[0], arg), nil
	case verb == "f" && fraction.MatchString(arg) && (!bash || !strings.HasSuffix(strings.TrimRight(arg, "0"), "5")):
		// Bash has more bits, which decide a tie otherwise.
		number, _ := strconv.ParseFloat(arg, 64)
		return fmt.Sprintf(piece[0], number), nil
	case !slices.Contains([]string{"d", "i", "u", "x", "X", "o"}, verb):
	case verb != "d" && verb != "i" && (strings.ContainsAny(flags, "+ #") || strings.HasPrefix(arg, "-")):
	case wholeNumber.MatchString(arg) || noNumber.MatchString(arg) || arg == "" && bash:
		number, err := strconv.ParseInt(arg, 0, 64)
		if err != nil && arg != "" {
			c.complain(fmt.Errorf("%s: invalid number", arg))
		}
		return fmt.Sprintf(layout+strings.NewReplacer("i", "d", "u", "d").Replace(verb), number), nil
	}
	return "", NotModelled(fmt.Sprintf("printf's %s of %q", piece[0], arg))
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
	args := c.args[1:]
	pads := len(args) > 0 && args[0] == "-w"
	if pads {
		args = args[1:]
	}
	var numbers []int64
	width := 0
	for _, arg := range args {
		n, err := strconv.ParseInt(arg, 10, 62)
		if err != nil || n < 0 && len(numbers) == 0 && c.busyBox() || pads && (n < 0 || len(args) > 2) || arg != strconv.FormatInt(n, 10) {
			return errNotModelled
		}
		if pads {
			width = max(width, len(arg))
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 0 || len(numbers) > 3 {
		return errOperands
	}
	first, step := int64(1), int64(1)
	last := numbers[len(numbers)-1]
	if len(numbers) > 1 {
		first = numbers[0]
	}
	if len(numbers) > 2 {
		step = numbers[1]
	}
	if step == 0 {
		return errNotModelled
	}
	for n := first; step > 0 && n <= last || step < 0 && n >= last; n += step {
		if err := c.printLines(fmt.Sprintf("%0*d", width, n)); err != nil {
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
	if zone := c.env["TZ"]; zone != "" && zone != "UTC" && !o.has("u") && !slices.Equal(o.operands, []string{"+%s"}) {
		if err := c.printsRoughly("the time zone " + zone); err != nil {
			return err
		}
	}
	switch {
	case len(o.operands) == 0 && o.has("R"):
		return c.printLines(now.Format(time.RFC1123Z))
	case len(o.operands) == 0:
		return c.printLines(now.Format(time.UnixDate))
	case len(o.operands) > 1 || !strings.HasPrefix(o.operands[0], "+"):
		return errNotModelled
	}
	text := dateField.ReplaceAllStringFunc(o.operands[0][1:], func(field string) string {
		if strings.HasSuffix(field, "N") && c.busyBox() {
			err = NotModelled("whether this BusyBox has date's " + field)
		}
		switch field {
		case "%s":
			return strconv.FormatInt(now.Unix(), 10)
		case "%N":
			return fmt.Sprintf("%09d", now.Nanosecond())
		case "%3N", "%6N", "%9N":
			return fmt.Sprintf("%09d", now.Nanosecond())[:field[1]-'0']
		}
		if dateLayouts[field] == "" {
			err = NotModelled("date's " + field)
		}
		return now.Format(dateLayouts[field])
	})
	if err != nil {
		return err
	}
	return c.printLines(text)
}

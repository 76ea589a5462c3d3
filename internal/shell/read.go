package shell

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func readBuiltin(sh *shell, c *call) error {
	o, err := c.parse("+r s p= t= d= a= u=")
	if err != nil {
		return err
	}
	names := slices.Concat(o.operands, o.values("a"))
	limit, limitErr := parseDuration(o.value("t", "infinity"))
	fd, fdErr := strconv.Atoi(o.value("u", "0"))
	if limitErr != nil || fdErr != nil || limit == 0 || o.has("a") && !sh.bash || slices.ContainsFunc(names, func(name string) bool { return !syntax.ValidName(name) }) {
		return errNotModelled
	}
	line, err := c.readLine(c.streams[fd], (o.value("d", "\n") + "\x00")[0], o.has("r"), limit)
	if isNotModelled(err) {
		return err
	}
	config := &expand.Config{Env: sh}
	switch {
	case o.has("a"):
		sh.setOrFail(o.value("a", ""), listVariable(expand.ReadFields(config, line, -1, o.has("r"))))
	case len(names) == 0:
		sh.setText("REPLY", expand.ReadFields(&expand.Config{Env: keepsBlanks{}}, line, 1, o.has("r"))[0])
	default:
		for i, value := range expand.ReadFields(config, line, len(names), o.has("r")) {
			sh.setText(names[i], value)
		}
	}
	switch {
	case errors.Is(err, sigAlarm) && sh.bash:
		return sigAlarm
	case err != nil:
		return status(1)
	}
	return nil
}

// keepsBlanks is an environment whose IFS is empty.
type keepsBlanks struct{ expand.Environ }

func (keepsBlanks) Get(string) expand.Variable { return textVariable("") }

// readLine takes a byte at a time, since the rest of the input belongs to later commands.
func (c *call) readLine(from stream, delimiter byte, raw bool, limit time.Duration) (string, error) {
	reader := c.task
	if limit < forever {
		reader = c.task.child()
		defer reader.leave()
		defer time.AfterFunc(limit, func() { reader.cancel(sigAlarm) }).Stop()
	}
	var line []byte
	next := make([]byte, 1)
	escaped := false
	for {
		_, err := io.ReadFull(handle{reader, from}, next)
		switch {
		case err != nil && reader.ctx.Err() != nil:
			return string(line), sigAlarm
		case err != nil || next[0] == delimiter && !escaped:
			return string(line), err
		case len(line) > maxScriptBytes:
			return "", c.task.outOfMemory()
		case escaped && next[0] == '\n':
			line = line[:len(line)-1]
		default:
			line = append(line, next[0])
		}
		escaped = !raw && !escaped && next[0] == '\\'
	}
}

func getoptsBuiltin(sh *shell, c *call) error {
	if len(c.args) < 3 || !syntax.ValidName(c.args[2]) {
		return errNotModelled
	}
	letters, args := c.args[1], sh.params
	if len(c.args) > 3 {
		args = c.args[3:]
	}
	index, err := strconv.Atoi(sh.Get("OPTIND").String())
	if err != nil || index < 1 || index > len(args)+1 || index > 1 && sh.newParams && !sh.bash {
		return errNotModelled
	}
	sh.newParams = false
	at := max(sh.optionAt, 1)
	if index > len(args) || args[index-1] == "--" || len(args[index-1]) <= at || args[index-1][0] != '-' {
		if index <= len(args) && args[index-1] == "--" {
			sh.setText("OPTIND", strconv.Itoa(index+1))
		}
		sh.setText(c.args[2], "?")
		return status(1)
	}
	letter, rest := args[index-1][at:at+1], args[index-1][at+1:]
	takesValue := strings.Contains(letters, letter+":")
	if !strings.Contains(strings.ReplaceAll(letters, ":", ""), letter) || takesValue && rest == "" && index == len(args) {
		return NotModelled("what getopts does about a bad option")
	}
	value := ""
	switch {
	case takesValue && rest == "":
		value = args[index]
		index += 2
	case takesValue || rest == "":
		value = rest
		index++
	}
	sh.setText(c.args[2], letter)
	sh.setText("OPTARG", value)
	sh.setText("OPTIND", strconv.Itoa(index))
	if !takesValue && rest != "" {
		sh.optionAt = at + 1
	}
	return nil
}

package shell

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/filetree"
)

func cat(c *call, o options) error {
	return c.eachInput(o.operands, func(_ string, r io.Reader) error { return copyStream(c.stdout(), r) })
}

func tee(c *call, o options) error {
	how, outputs := truncating, []io.Writer{c.stdout()}
	if o.has("a") {
		how = appending
	}
	for _, name := range o.operands {
		w, err := c.writer(name, how)
		if c.complain(err); err == nil {
			outputs = append(outputs, w)
		}
	}
	return copyStream(io.MultiWriter(outputs...), c.stdin())
}

var (
	sizePattern  = regexp.MustCompile(`^(\d{1,9})([kKMG]?)$`)
	sizeShifts   = map[string]int{"k": 10, "K": 10, "M": 20, "G": 30}
	countPattern = regexp.MustCompile(`^-\d+$`)
)

func parseSize(text string) (int64, error) {
	match := sizePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, errNotModelled
	}
	n, err := strconv.ParseInt(match[1], 10, 64)
	return n << sizeShifts[match[2]], err
}

func dd(c *call) error {
	settings := map[string]string{"if": "-", "of": "/dev/fd/1", "bs": "512", "count": "", "conv": "fsync", "status": ""}
	for _, arg := range c.args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		if _, known := settings[name]; !known {
			return errNotModelled
		}
		settings[name] = value
	}
	how := truncating
	for conversion := range strings.SplitSeq(settings["conv"], ",") {
		if conversion == "notrunc" {
			how = updating
		} else if conversion != "fsync" && conversion != "fdatasync" {
			return errNotModelled
		}
	}
	limit := int64(math.MaxInt64)
	if settings["count"] != "" {
		size, sizeErr := parseSize(settings["bs"])
		count, countErr := parseSize(settings["count"])
		if sizeErr != nil || countErr != nil {
			return errNotModelled
		}
		limit = size * min(count, limit/max(size, 1))
	}
	r, err := c.reader(settings["if"])
	if err != nil {
		return err
	}
	w, err := c.writer(settings["of"], how)
	if err != nil {
		return err
	}
	return copyStream(w, io.LimitReader(r, limit))
}

// extent is how much head or tail is asked for.
type extent struct {
	count   int64
	inBytes bool
	// sign is "+" for a count from the start, and "-" for one from the end.
	sign string
}

// withCount reads the flags of head and tail, which take "-5" for "-n 5".
func withCount(spec string, run func(*call, options, extent) error) program {
	return func(c *call) error {
		spelled := *c
		if len(c.args) > 1 && countPattern.MatchString(c.args[1]) {
			spelled.args = slices.Concat([]string{c.args[0], "-n", c.args[1][1:]}, c.args[2:])
		}
		o, err := spelled.parse(spec)
		if err != nil || len(o.operands) > 1 {
			return cmp.Or(err, error(errNotModelled))
		}
		text := o.value("c", o.value("n", "10"))
		digits := strings.TrimLeft(text, "+-")
		count, err := parseSize(digits)
		if err != nil {
			return err
		}
		return run(c, o, extent{count: count, inBytes: o.has("c"), sign: strings.TrimSuffix(text, digits)})
	}
}

func head(c *call, o options, e extent) error {
	return c.eachInput(o.operands, func(_ string, r io.Reader) error {
		if e.sign != "" {
			return c.printAllBut(r, e)
		}
		if e.inBytes || e.count == 0 {
			return copyStream(c.stdout(), io.LimitReader(r, e.count))
		}
		return c.eachLine(r, func(line string) error {
			if err := c.print(line); err != nil {
				return err
			}
			e.count--
			if e.count == 0 {
				return errEnough
			}
			return nil
		})
	})
}

func (c *call) printAllBut(r io.Reader, e extent) error {
	if e.sign != "-" || e.inBytes || e.count == 0 {
		return errNotModelled
	}
	text, err := c.readAll(r)
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(text))
	return c.print(strings.Join(lines[:max(0, len(lines)-int(e.count))], ""))
}

func tail(c *call, o options, e extent) error {
	if len(o.operands) == 0 || o.operands[0] == "-" || !o.has("f", "F") {
		return c.eachInput(o.operands, func(_ string, r io.Reader) error { return c.printEnd(r, e) })
	}
	name := o.operands[0]
	s, err := c.open(name, reading)
	if err == nil {
		err = c.printEnd(handle{c.task, s}, e)
	} else if o.has("F") && errors.Is(err, fs.ErrNotExist) {
		s, err = &openFile{}, nil
	}
	if err != nil {
		return err
	}
	if file, ok := s.(*openFile); ok {
		return c.follow(name, file, o.has("F"))
	}
	c.task.sleep(forever)
	return nil
}

func (c *call) printEnd(r io.Reader, e extent) error {
	if e.inBytes {
		text, err := c.readAll(r)
		if err != nil {
			return err
		}
		start := int64(len(text)) - e.count
		if e.sign == "+" {
			start = e.count - 1
		}
		return c.print(text[min(max(0, start), int64(len(text))):])
	}
	var kept []string
	size := 0
	err := c.eachLine(r, func(line string) error {
		if e.sign == "+" {
			e.count--
			if e.count > 0 {
				return nil
			}
			return c.print(line)
		}
		if kept, size = append(kept, line), size+len(line)+wordBytes; int64(len(kept)) > e.count {
			kept, size = kept[1:], size-len(kept[0])-wordBytes
		}
		if size > maxValueBytes {
			return c.task.outOfMemory()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.print(strings.Join(kept, ""))
}

// follow prints what is added to a file. With byName it moves on to a file that takes the name.
func (c *call) follow(name string, file *openFile, byName bool) error {
	for c.task.charge(commandWork) == nil {
		changed := c.diskOf(name).NextChange()
		if at, err := c.locate(name, true); byName && err == nil && at.Inode != nil && at.Inode != file.inode {
			file = &openFile{inode: at.Inode}
		}
		if file.inode != nil {
			if file.inode.Size() < file.offset {
				file.offset = 0
			}
			if err := copyStream(c.stdout(), handle{c.task, file}); err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-c.task.ctx.Done():
		}
	}
	return nil
}

// diskOf returns the disk that has the file, or would have it.
func (c *call) diskOf(name string) *filetree.Disk {
	at, _ := c.files().Locate(c.abs(name), true)
	return at.Disk()
}

func base64Program(c *call, o options) error {
	width, err := strconv.Atoi(o.value("w", "76"))
	if err != nil || width < 0 {
		return errNotModelled
	}
	return c.eachInput(o.operands, func(_ string, r io.Reader) error {
		if o.has("d") {
			err := copyStream(c.stdout(), base64.NewDecoder(base64.StdEncoding, r))
			if _, corrupt := errors.AsType[base64.CorruptInputError](err); corrupt || errors.Is(err, io.ErrUnexpectedEOF) {
				return NotModelled("what base64 makes of text that is not base64")
			}
			return err
		}
		text, err := c.readAll(r)
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		if err == nil && width == 0 {
			return c.print(encoded)
		}
		for ; err == nil && encoded != ""; encoded = encoded[min(width, len(encoded)):] {
			err = c.printLines(encoded[:min(width, len(encoded))])
		}
		return err
	})
}

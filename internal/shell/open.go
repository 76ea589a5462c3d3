package shell

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/lockstep/lockstep/internal/filetree"
)

type access uint8

const (
	reading access = iota
	truncating
	appending
	updating
)

var (
	descriptorPath = regexp.MustCompile(`^/(?:dev|proc/(?:self|1))/fd/(\d+)$`)
	tcpPath        = regexp.MustCompile(`^/dev/tcp/([^/]+)/([^/]+)$`)
	standardStream = map[string]int{"stdin": 0, "stdout": 1, "stderr": 2}
)

func (c *call) abs(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(c.dir, "/") + "/" + name
}

// locate is Files.Locate from the working folder, at the cost of work.
func (c *call) locate(name string, followLink bool) (filetree.Place, error) {
	if name == "" {
		return filetree.Place{}, syscall.ENOENT
	}
	at, err := c.files().Locate(c.abs(name), followLink)
	if ended := c.task.charge(lineWork * work(1+strings.Count(at.Path, "/"))); ended != nil {
		return filetree.Place{}, ended
	}
	return at, err
}

// find is locate for what must exist.
func (c *call) find(name string, followLink bool) (filetree.Place, error) {
	at, err := c.locate(name, followLink)
	if err == nil && at.Inode == nil {
		err = syscall.ENOENT
	}
	return at, c.fileError("access", name, err)
}

func (c *call) fileError(op, name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) && name != "" {
		if missing := path.Clean(c.abs(name)); c.mayHave(missing) {
			c.giveUp("the file " + missing + ", which the real container may have")
		}
	}
	return filetree.PathError(op, name, err)
}

func (c *call) mayHave(name string) bool {
	return c.container().MayHave != nil && c.container().MayHave(name)
}

// needsListing gives up if the real folder may have more than this one.
func (c *call) needsListing(dir string) {
	dir = path.Clean(c.abs(dir))
	if c.mayHave(path.Join(dir, "*")) {
		c.giveUp("all the files in " + dir)
	}
}

func (c *call) open(name string, how access) (stream, error) {
	if match := descriptorPath.FindStringSubmatch(name); match != nil {
		fd, _ := strconv.Atoi(match[1])
		return c.streams[fd], nil
	}
	if match := tcpPath.FindStringSubmatch(name); match != nil {
		if c.shell != nil && c.shell.bash {
			return connection{match[1]}, c.network().Connect(c.task.ctx, match[1], match[2])
		}
		if !c.busyBox() {
			return nil, NotModelled("whether its sh has /dev/tcp")
		}
	}
	file, err := c.openInode(name, how)
	switch {
	case err != nil:
		return nil, err
	case file.Mode == filetree.DeviceMode:
		if fd, ok := standardStream[file.Target]; ok {
			return c.streams[fd], nil
		}
		return device(file.Target), nil
	case file.Mode.IsDir() && how == reading && len(c.args) == 0:
		return nil, NotModelled("a folder as input")
	case file.Mode.IsDir():
		return nil, filetree.PathError("open", name, syscall.EISDIR)
	case how == truncating:
		err = file.Replace(nil)
	}
	return &openFile{inode: file, access: how}, err
}

func (c *call) openInode(name string, how access) (*filetree.Inode, error) {
	if how == reading {
		at, err := c.find(name, true)
		if err == nil {
			c.needsPermission(name, at.Inode, mayRead)
		}
		return at.Inode, err
	}
	at, err := c.locate(name, true)
	if err != nil {
		return nil, c.fileError("create", name, err)
	}
	if at.Inode == nil {
		return c.createAt(at, name, filetree.FileMode, "")
	}
	c.needsPermission(name, at.Inode, mayWrite)
	file, err := c.files().Writable(c.abs(name))
	return file, c.fileError("create", name, err)
}

// reader opens a file, or the standard input for "-".
func (c *call) reader(name string) (io.Reader, error) {
	if name == "-" {
		return c.stdin(), nil
	}
	s, err := c.open(name, reading)
	return handle{c.task, s}, err
}

func (c *call) writer(name string, how access) (io.Writer, error) {
	s, err := c.open(name, how)
	return handle{c.task, s}, err
}

// eachInput reads the named files, or the standard input if there are none. It goes on past those it cannot open.
func (c *call) eachInput(names []string, use func(name string, r io.Reader) error) error {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		r, err := c.reader(name)
		if err != nil {
			c.complain(err)
		} else if err := use(name, r); err != nil {
			return err
		}
	}
	return nil
}

// errEnough stops eachLine without a failure.
var errEnough = errors.New("enough")

// eachLine passes on lines with their newline, which the last one may lack.
func (c *call) eachLine(r io.Reader, use func(line string) error) error {
	buffered := bufio.NewReader(r)
	var line []byte
	for {
		part, err := buffered.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxValueBytes {
			return c.task.outOfMemory()
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > 0 {
			if err := c.task.charge(lineWork + 4*work(len(line))); err != nil {
				return err
			}
			if err := use(string(line)); err != nil {
				return unless(err, errEnough)
			}
		}
		if err != nil {
			return unless(err, io.EOF)
		}
		line = line[:0]
	}
}

func (c *call) readAll(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxValueBytes+1))
	if len(data) > maxValueBytes {
		return "", c.task.outOfMemory()
	}
	return string(data), err
}

func (c *call) readFile(name string) (string, error) {
	r, err := c.reader(name)
	if err != nil {
		return "", err
	}
	return c.readAll(r)
}

func unless(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// copyStream is io.Copy with a small buffer, since a thousand may be waiting.
func copyStream(to io.Writer, from io.Reader) error {
	_, err := io.CopyBuffer(to, from, make([]byte, 4<<10))
	return err
}

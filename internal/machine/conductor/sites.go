package conductor

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A site's stack reaches from a wait deep in an HTTP client up to the reconciler that called it. Sites are
// told apart by more frames than that, since those include the wrappers that a stack leaves out.
const stackDepth, siteDepth = 64, 128

// Site is where a goroutine can be stalled: when it is about to run after a wait, or to take a lock.
type Site struct {
	// Created is the go statement. It is zero for the main goroutine.
	Created *Frame
	// Stack begins with the innermost call.
	Stack  []*Frame
	AtLock bool

	id uint64
}

// Frame is a line of a function. File is as -trimpath leaves it.
type Frame struct {
	Function, File string
	Line           int
}

// Standard says whether the frame is in the standard library. A module's path need not have a dot.
func (f *Frame) Standard() bool {
	first, _, _ := strings.Cut(f.File, "/")
	return standardRoots[first]
}

var standardRoots = func() map[string]bool {
	roots := map[string]bool{}
	for root := range strings.FieldsSeq(`archive bufio bytes cmp compress container context crypto database debug embed encoding
		errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path reflect regexp runtime
		slices sort strconv strings sync syscall testing text time unicode unique vendor weak`) {
		roots[root] = true
	}
	return roots
}()

var loggers = []string{
	"log.", "log/slog.", "k8s.io/klog", "go.uber.org/zap", "github.com/go-logr/", "github.com/sirupsen/logrus",
	"github.com/rs/zerolog", "github.com/go-kit/log", "sigs.k8s.io/controller-runtime/pkg/log",
	"k8s.io/utils/trace.", // it takes a lock only from log level 2 on
	"github.com/onsi/ginkgo/v2/internal.(*Writer)", "github.com/onsi/ginkgo/v2/reporters.",
}

// Logs says whether the goroutine is inside a logger.
func (s *Site) Logs() bool {
	return slices.ContainsFunc(s.Stack, func(f *Frame) bool {
		return slices.ContainsFunc(loggers, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
	})
}

func (s *Site) locksForLibrary() bool {
	for _, f := range s.Stack {
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "sync.(*Mutex)") && !strings.HasPrefix(f.Function, "sync.(*RWMutex)") {
			return f.Standard()
		}
	}
	return true
}

// siteBook has the sites of one process and all its forks, so that each is described once.
type siteBook struct{ sites, frames sync.Map }

// find returns nil if the site is new and there is no description.
func (b *siteBook) find(id uint64, atLock bool, description string) *Site {
	if known, ok := b.sites.Load(id); ok {
		return known.(*Site)
	}
	if description == "" {
		return nil
	}
	var frames []*Frame
	for line := range strings.Lines(description) {
		frames = append(frames, b.frame(line))
	}
	site := &Site{Created: frames[0], Stack: frames[1:min(len(frames), stackDepth)], AtLock: atLock, id: id}
	b.sites.Store(id, site)
	return site
}

func (b *siteBook) frame(line string) *Frame {
	if known, ok := b.frames.Load(line); ok {
		return known.(*Frame)
	}
	line = strings.Clone(line)
	f := new(Frame)
	if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(fields) == 3 {
		f.Function, f.File = fields[0], fields[1]
		f.Line, _ = strconv.Atoi(fields[2])
	}
	b.frames.Store(line, f)
	return f
}

package steps

import (
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/judge/checks"
)

// answerTimeout bounds the wait for the answer to a write that has been stored, which is on its way.
const answerTimeout = time.Second

// RequestFeed hands the requests that are made during a run to its checks. The zero value is ready, and
// it is safe for concurrent use.
type RequestFeed struct {
	mu    sync.Mutex
	clock clock.PassiveClock
	// inbox is nil while no check is about requests.
	inbox *inbox
	// underWay has the writes that the API server has been sent, and whose callers have no answer yet.
	underWay []*write
}

type write struct {
	request *faults.Request
	sent    time.Time
	held    bool
	// counted says that the checks have heard of it without its answer.
	counted  bool
	answered chan struct{}
}

// Add reports a request, which must not change afterwards, when its caller gets the answer. The code is 0
// if there was none. Add does not block, and does nothing before the run or after it.
func (f *RequestFeed) Add(request *faults.Request, code int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tell(checks.Call{Request: request, Code: code})
}

// Writing reports a write as the API server is sent it, and returns what takes the place of Add.
func (f *RequestFeed) Writing(request *faults.Request, held bool) (answered func(*faults.Request, int)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inbox == nil {
		return f.Add
	}
	w := &write{request: request, sent: f.clock.Now(), held: held, answered: make(chan struct{})}
	f.underWay = append(f.underWay, w)
	return func(request *faults.Request, code int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.underWay = slices.DeleteFunc(f.underWay, func(other *write) bool { return other == w })
		f.tell(checks.Call{Request: request, Code: code, Repeat: w.counted})
		close(w.answered)
	}
}

func (f *RequestFeed) tell(call checks.Call) {
	if f.inbox != nil {
		f.inbox.add(event{at: f.clock.Now(), call: call})
	}
}

func (f *RequestFeed) follow(into *inbox, clock clock.PassiveClock) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inbox, f.clock = into, clock
}

func (f *RequestFeed) writesUnderWay() []*write {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.underWay)
}

// countEarly does nothing for a write that has been answered meanwhile.
func (f *RequestFeed) countEarly(w *write) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !w.counted && slices.Contains(f.underWay, w) {
		w.counted = true
		f.tell(checks.Call{Request: w.request, Early: true})
	}
}

// seeRequests brings checks up to the requests made so far. A version reaches them before the answer to the
// write that made it, so those answers are waited for, and a write whose answer is held counts without one.
func (p *player) seeRequests(watches ...*checks.Watch) error {
	for _, w := range p.Requests.writesUnderWay() {
		counts := slices.ContainsFunc(watches, func(watch *checks.Watch) bool { return watch.Counts(w.request) })
		if !counts || !p.world.ChangedSince(w.request, w.sent) {
			continue
		}
		if !w.held {
			timer := p.Clock.NewTimer(answerTimeout)
			select {
			case <-w.answered:
			case <-timer.C():
			}
			timer.Stop()
		}
		p.Requests.countEarly(w)
	}
	for _, e := range p.inbox.takeRequests() {
		if err := p.see(e); err != nil {
			return err
		}
	}
	return nil
}

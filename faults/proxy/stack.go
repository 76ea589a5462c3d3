package proxy

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// StackHeader is where a program that Lockstep has built says which code makes a request. Its values are frames:
// those of the program's own module from the innermost on, and last the one with which the goroutine began.
const StackHeader = "Lockstep-Stack"

type stackFrame struct{ function, file, line string }

type stack struct {
	calls []stackFrame
	root  stackFrame
}

func stackOf(header http.Header) stack {
	var frames []stackFrame
	for _, value := range header[StackHeader] {
		if fields := strings.Split(value, "\t"); len(fields) == 3 {
			frames = append(frames, stackFrame{fields[0], fields[1], fields[2]})
		}
	}
	if len(frames) == 0 {
		return stack{}
	}
	last := len(frames) - 1
	return stack{frames[:last], frames[last]}
}

// describe fills in who makes a request, and from which line.
func (s stack) describe(r *faults.Request) {
	r.Site = s.site()
	switch r.From {
	case faults.Scenario:
		r.By = trace.BySpec
	case faults.Test:
		r.Controller = s.reconciler()
		r.By = s.roleInTest(r.Controller != "")
	case Rival, "kubelet":
	default:
		r.By = trace.ByController
	}
}

// clientMethod is a generated client or a wrapper around one, whose line would be the same for all requests.
var clientMethod = regexp.MustCompile(`/typed/|(?i:client)[\w\[\].]*\)?\.(Get|List|Watch|Create|Update|Patch|Apply|Delete)\w*$`)

func (s stack) site() string {
	if len(s.calls) == 0 {
		return ""
	}
	calls := s.calls
	for len(calls) > 1 && clientMethod.MatchString(calls[0].function) {
		calls = calls[1:]
	}
	return calls[0].file + ":" + calls[0].line
}

// reconciler returns the type whose Reconcile is on the stack, or "". One that is just called Reconciler keeps its package.
func (s stack) reconciler() string {
	for _, f := range s.calls {
		receiver, found := strings.CutSuffix(f.function, ".Reconcile")
		if !found {
			continue
		}
		receiver, _, _ = strings.Cut(receiver, "[")
		pkg, name, _ := strings.Cut(path.Base(receiver), ".")
		name = strings.Trim(name, "(*)")
		if name == "" || strings.EqualFold(name, "reconciler") {
			return strings.TrimSuffix(pkg+"."+name, ".")
		}
		return name
	}
	return ""
}

var (
	// runsTests has the functions with which the goroutines of tests, of Ginkgo's nodes and of TestMain begin.
	runsTests = regexp.MustCompile(`^(testing\.|github\.com/onsi/ginkgo|main\.main$)`)
	testCode  = regexp.MustCompile(`_test\.go$|/(tests?|testing|testutils?|e2e)/`)
)

// roleInTest tells the specs of a test binary from the controllers that run in it, even if they share a client.
func (s stack) roleInTest(reconciles bool) trace.Role {
	inTest := runsTests.MatchString(s.root.function)
	inWorker := strings.HasPrefix(s.root.function, "sigs.k8s.io/controller-runtime/") || strings.HasPrefix(s.root.function, "k8s.io/")
	onlyTestCode := !slices.ContainsFunc(s.calls, func(f stackFrame) bool { return !testCode.MatchString(f.file) })
	switch {
	case inTest && reconciles:
		return trace.ByDirectReconcile
	case inTest, onlyTestCode && !inWorker && !reconciles:
		return trace.BySpec
	}
	return trace.ByController
}

package suite

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/reports/trace"
)

// FocusOf returns nil for a run of all specs. Earlier has starts of specs before the focus, for runs to share.
func (s *Suite) FocusOf(header trace.Suite, earlier []time.Time) *host.Focus {
	if header.Focus == nil {
		return nil
	}
	focus := &host.Focus{
		Starts: append(slices.Clone(earlier), header.Focus.At),
		Focus:  link.Focus{Faults: header.Focus.Faults, Holds: header.Holds},
		EndsWith: func(note conductor.Note) bool {
			found := testEnds.FindStringSubmatch(note.Text[1:])
			return found != nil && redact.Text(found[2]) == header.Focus.Spec
		},
	}
	if s.usesGinkgo() {
		focus.EndsAt = beginsSpec
	}
	return focus
}

// beginsSpec is the lock under which Ginkgo moves on to the next spec.
func beginsSpec(site *conductor.Site) bool {
	i := slices.IndexFunc(site.Stack, func(f *conductor.Frame) bool { return !f.Standard() })
	return site.AtLock && i >= 0 && site.Stack[i].Function == "github.com/onsi/ginkgo/v2/internal.(*group).run"
}

// narrow keeps the moments of the focus and its subtests. A test binary that has crashed may not have told of it.
func narrow(moments []moment, focus *trace.Focus, ended time.Time) []moment {
	var focused *spec
	var lastWords string
	for _, m := range moments {
		if focused == nil && m.state == trace.SpecStarted && m.at.Equal(focus.At) && redact.Text(m.spec.Name) == focus.Spec {
			focused = m.spec
		}
		if m.state == trace.SpecFailed && !m.at.Before(focus.At) {
			lastWords = m.spec.Message
		}
	}
	if focused == nil {
		focused = &spec{Spec: trace.Spec{Name: focus.Spec, State: trace.SpecFailed, Message: lastWords}}
		moments = append(moments, moment{focus.At, focused, trace.SpecStarted}, moment{ended, focused, trace.SpecFailed})
	}
	return slices.DeleteFunc(moments, func(m moment) bool {
		return m.spec != focused && (m.at.Before(focus.At) || !strings.HasPrefix(m.spec.Name, focused.Name+"/"))
	})
}

// logOutputOf adds what a spec has written to GinkgoWriter to the log. Ginkgo prints that only if the spec fails.
func logOutputOf(focus *trace.Focus, ginkgo *ginkgoSuite, simulation *host.Simulation) error {
	i := slices.IndexFunc(ginkgo.SpecReports, func(s ginkgoSpec) bool { return s.StartTime.Equal(focus.At) && s.State == "passed" })
	if i < 0 {
		return nil
	}
	log, err := os.OpenFile(filepath.Join(simulation.LogDir(), logs.File(host.TestProcess)), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = simulation.Masker().WriteString(log, ginkgo.SpecReports[i].CapturedGinkgoWriterOutput)
	return errors.Join(err, log.Close())
}

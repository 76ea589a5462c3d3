package kube

import (
	"encoding/json"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

func TestCluster(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(time.Millisecond)
	RunSpecs(t, "Cluster")
}

// bench is a cluster whose host is the test.
type bench struct {
	*Cluster
	time     *testingclock.FakeClock
	sent     chan link.Message
	failures chan error

	recording sync.Mutex
	recorded  []string
}

func (b *bench) Send(message link.Message) error {
	b.sent <- message
	return nil
}

func (b *bench) Record(event trace.Event) {
	b.recording.Lock()
	defer b.recording.Unlock()
	b.recorded = append(b.recorded, event.Process.Name+" "+string(event.Process.State))
}

func (b *bench) events() []string {
	b.recording.Lock()
	defer b.recording.Unlock()
	return b.recorded
}

func newBench(programs ...link.Program) *bench {
	GinkgoHelper()
	b, err := tryBench(programs...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(b.Close)
	return b
}

func tryBench(programs ...link.Program) (*bench, error) {
	var plan link.Plan
	for _, name := range controlPlane {
		controller, err := reconcilers.Lookup(name)
		Expect(err).NotTo(HaveOccurred())
		plan.Programs = append(plan.Programs, link.Program{Controller: controller, Replicas: 1})
	}
	plan.Programs = append(plan.Programs, programs...)
	b := &bench{time: testingclock.NewFakeClock(time.Now()), sent: make(chan link.Message, 100), failures: make(chan error, 100)}
	var err error
	b.Cluster, err = New(plan, Options{Host: b, Network: NewNetwork(true), RealClock: true, Clock: b.time, Recorder: b, Fail: func(err error) { b.failures <- err }})
	return b, err
}

func planned(name string, replicas int, manifests ...string) link.Program {
	GinkgoHelper()
	return link.Program{
		Controller: reconcilers.Controller{Name: name, Source: reconcilers.Source{Module: "example.com/" + name, Version: "v1.0.0"}},
		Replicas:   replicas, Manifests: documents(manifests...),
	}
}

func documents(manifests ...string) []json.RawMessage {
	GinkgoHelper()
	var converted []json.RawMessage
	for _, manifest := range manifests {
		document, err := yaml.YAMLToJSON([]byte(manifest))
		Expect(err).NotTo(HaveOccurred())
		converted = append(converted, document)
	}
	return converted
}

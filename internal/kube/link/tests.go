package link

import (
	"encoding/json"

	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Tests asks the director to get ready for a test binary.
type Tests struct {
	// Run has the pod rules and the date.
	Run scenarios.Run `json:"run"`
}

// Focus is as in [trace.Suite].
type Focus struct {
	Faults json.RawMessage `json:"faults,omitempty"`
	Holds  []trace.Hold    `json:"holds,omitempty"`
}

// EnvtestIndexHost is where envtest looks up the versions that it can download. The director answers in its place.
const EnvtestIndexHost = "raw.githubusercontent.com"

// Server is an API server that a test binary has started on its host, or that has now ended.
type Server struct {
	Process string `json:"process"`
	Ended   bool   `json:"ended,omitempty"`
	Port    uint16 `json:"port,omitempty"`
	// EtcdPort is 0 if the director cannot read its etcd.
	EtcdPort uint16 `json:"etcdPort,omitempty"`
	// Certificate and Key are its own, and ClientCAs those whose certificates it accepts, all in PEM.
	Certificate []byte `json:"certificate,omitempty"`
	Key         []byte `json:"key,omitempty"`
	ClientCAs   []byte `json:"clientCAs,omitempty"`
}

// Tap lets the director reach a port of the test binary's host, or with Off no longer.
type Tap struct {
	Port uint16 `json:"port"`
	Off  bool   `json:"off,omitempty"`
	// Proxy, unless 0, is the director's port to which the connections of other processes lead instead.
	Proxy uint16 `json:"proxy,omitempty"`
	// API says that the port is an API server's.
	API bool `json:"api,omitempty"`
}

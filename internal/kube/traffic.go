package kube

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// Saw takes note of a request that the API proxy has answered, with the code 0 for no answer. Requests
// show which replica leads, whatever it calls itself in the Lease, and when a program is at work.
func (c *Cluster) Saw(request *faults.Request, code int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.replicas[request.From]
	if r == nil || r.process == nil {
		return
	}
	r.process.spoke = true
	election := r.isElection(request)
	if !election {
		c.lastRequest = c.clock.Now()
	}
	p := r.program
	starts := !r.process.working && (election || request.Verb == "watch")
	wins := election && p.leader != r && (request.Verb == "create" || request.Verb == "update") &&
		code >= http.StatusOK && code < http.StatusMultipleChoices
	if starts {
		r.process.working = true
	}
	if wins {
		p.leader = r
	}
	p.campaigned = p.campaigned || election
	if starts || wins {
		c.announceLocked()
	}
}

// isElection reports whether a request is about the Controller's Lease, or any single one if it names none.
func (r *replica) isElection(request *faults.Request) bool {
	if request.Group != "coordination.k8s.io" || request.Resource != "leases" || request.Name == "" {
		return false
	}
	return r.controller.Lease == "" || r.controller.Lease == request.Namespace+"/"+request.Name
}

// recordCall puts a program's call to a pod or a Service among the requests, where checks and searches can see it.
func (c *Cluster) recordCall(from netip.Addr, dialled netip.AddrPort, command string) {
	caller := c.replicaAt(from)
	if caller == "" {
		return
	}
	callee, isService := c.Kubelets.Network.ServiceAt(dialled.Addr())
	if !isService {
		callee = c.Kubelets.PodAt(dialled.Addr())
	}
	resource, subresource, _ := strings.Cut(faults.PodCalls, "/")
	c.options.Recorder.Record(trace.Event{Request: &trace.Request{
		ID: c.options.Faults.NextCall(), From: caller, By: trace.ByController, Verb: "get", Resource: faults.PodCalls,
		Namespace: callee.Namespace, Name: callee.Name, Command: command, Code: http.StatusOK,
	}})
	c.options.Requests.Add(&faults.Request{
		From: caller, By: trace.ByController, Verb: "get", Resource: resource, Subresource: subresource,
		Namespace: callee.Namespace, Name: callee.Name, Command: command,
	}, http.StatusOK)
}

// replicaAt returns "" for an address that is no replica's.
func (c *Cluster) replicaAt(address netip.Addr) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.replicas {
		if r.host == address {
			return r.name
		}
	}
	return ""
}

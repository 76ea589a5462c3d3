package kube

import (
	"net/http"

	"github.com/lockstep/lockstep/faults"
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

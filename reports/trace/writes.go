package trace

import (
	"slices"
	"strings"
)

// IsWrite says whether the request asks for a change.
func (r *Request) IsWrite() bool {
	switch r.Verb {
	case "create", "update", "patch", "apply", "delete", "deletecollection":
		return true
	}
	return false
}

// Succeeded says whether the caller was told that it worked.
func (r *Request) Succeeded() bool {
	const switchingProtocols = 101 // as exec does
	return r.Code >= 200 && r.Code < 300 || r.Code == switchingProtocols
}

// Caller is who made the request, whichever replica it was: "kueue", "job-controller" or "the spec".
func (r *Request) Caller() string {
	switch {
	case r.Controller != "":
		return r.Controller
	case r.From == "test" && r.By != "":
		return "the " + string(r.By)
	}
	process, _, _ := strings.Cut(r.From, "/")
	return process
}

// StepWrites says whether a step with this [Step.Action] sends a change to the API server.
func StepWrites(action string) bool {
	return slices.Contains([]string{"apply", "create", "patch", "replace", "delete", "evict"}, action)
}

// StepActs says whether a step with this [Step.Action] does more than look and wait.
func StepActs(action string) bool {
	return !slices.Contains([]string{"await", "expect", "keep", "get", "sleep"}, action)
}

// Label is the object as kubectl prints it, such as "job/train".
func (o *Object) Label() string {
	return strings.ToLower(o.Kind) + "/" + o.Name
}

// Authors maps each resourceVersion to the write that made it. A write that changes nothing is answered
// with the version that was there, so only the first to name a version counts.
func Authors(events []Event) map[string]*Request {
	authors := map[string]*Request{}
	for _, event := range events {
		if r := event.Request; r != nil && r.IsWrite() && r.ResourceVersion != "" && authors[r.ResourceVersion] == nil {
			authors[r.ResourceVersion] = r
		}
	}
	return authors
}

// FaultsBehind maps the ID of each request to the fault that took it, or that took a webhook call which the
// API server made for it. Such a call is known by its object, and by overlapping the request.
func FaultsBehind(events []Event) map[int]string {
	behind := map[int]string{}
	var faultedCalls []Event
	for _, event := range events {
		if event.Webhook != nil && event.Webhook.Fault != "" {
			faultedCalls = append(faultedCalls, event)
		}
	}
	begun := 0
	for _, event := range events {
		request := event.Request
		if request == nil {
			continue
		}
		if request.Fault != "" {
			behind[request.ID] = request.Fault
			continue
		}
		// A call that timed out may be recorded just after the request that gave up on it.
		for begun < len(faultedCalls) && faultedCalls[begun].At-faultedCalls[begun].Webhook.Took <= event.At {
			begun++
		}
		for i := begun - 1; i >= 0 && faultedCalls[i].At >= event.At-request.Took; i-- {
			if call := faultedCalls[i].Webhook; call.MadeFor(request) {
				behind[request.ID] = call.Fault
				break
			}
		}
	}
	return behind
}

// MadeFor says whether a call that overlaps a request is about the same object.
func (w *Webhook) MadeFor(request *Request) bool {
	resource, _, _ := strings.Cut(request.Resource, "/")
	if resource == "" || w.ID < request.ID {
		return false
	}
	if w.Operation == "CONVERT" {
		return strings.HasPrefix(w.Name, resource+".")
	}
	hooked, _, _ := strings.Cut(w.Resource, "/")
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return request.IsWrite() && agree(hooked, resource) && agree(w.Namespace, request.Namespace) && agree(w.Object, request.Name)
}

package faults

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/reports/trace"
)

// Request describes a call to the API server.
type Request struct {
	// From is the replica that called, such as "kueue/0", or "kubelet".
	From string
	// Controller is the controller inside kube-controller-manager, such as "job-controller".
	Controller string
	// By, Site and Command are as in [trace.Request].
	By      trace.Role
	Site    string
	Command string
	// Verb is as in RBAC: get, list, watch, create, update, patch, delete or deletecollection.
	Verb        string
	Group       string
	Resource    string
	Subresource string
	Namespace   string
	// Name is the object's name. A create that leaves the name to the server has its generateName here.
	Name string
	// Path is set instead of Resource for requests such as discovery.
	Path         string
	FieldManager string
	// ContentType is the body's media type, without parameters.
	ContentType string
	// Body is nil when the request has none.
	Body *Body
}

// PodCalls is the resource of a call that a program makes straight to a pod or a Service. Only a matcher that names
// it selects one.
const PodCalls = "pods/http"

func (r *Request) isPodCall() bool { return r.Resource == "pods" && r.Subresource == "http" }

// isTestsOwn finds what a spec asks for itself, or through a Reconcile that nothing would call again.
func isTestsOwn(from string, by trace.Role) bool { return from == Test && by != trace.ByController }

// String describes the request in one line, without its body.
func (r *Request) String() string {
	return words(r.From, bracketed(r.Controller), r.Verb,
		cmp.Or(r.Path, resourceText(r.Group, r.Resource, r.Subresource)), objectText(r.Namespace, r.Name), bracketed(r.Command))
}

// WebhookCall describes a call from the API server to a webhook.
type WebhookCall struct {
	// Controller serves the webhook. Name is the webhook's, or for a conversion the CRD's.
	Controller string
	Name       string
	Conversion bool
	// Operation is CREATE, UPDATE, DELETE, CONNECT or CONVERT.
	Operation string
	// Resource includes the subresource.
	Resource  string
	Namespace string
	Object    string
	// FieldManager is that of the request under admission.
	FieldManager string
}

// String describes the call in one line.
func (c *WebhookCall) String() string {
	return words(c.Controller+"/"+c.Name, c.Operation, c.Resource, objectText(c.Namespace, c.Object))
}

// Watcher describes who watches what. It stays the same when an informer reconnects or relists.
type Watcher struct {
	// From, Controller and By are as in [Request].
	From       string
	Controller string
	By         trace.Role
	Group      string
	Resource   string
	Namespace  string
	// Selector stands for the label and field selectors.
	Selector     string
	MetadataOnly bool
}

// isSpared finds the watches of a scenario or a spec.
func (w Watcher) isSpared() bool { return w.From == Scenario || isTestsOwn(w.From, w.By) }

// String describes the watcher in one line.
func (w Watcher) String() string {
	form := ""
	if w.MetadataOnly {
		form = "metadata only"
	}
	return words(w.From, "watch", resourceText(w.Group, w.Resource, ""), objectText(w.Namespace, ""), bracketed(form))
}

func resourceText(group, resource, subresource string) string {
	if group != "" {
		resource += "." + group
	}
	if subresource != "" {
		resource += "/" + subresource
	}
	return resource
}

func objectText(namespace, name string) string {
	switch {
	case namespace == "":
		return name
	case name == "":
		return "in " + namespace
	}
	return namespace + "/" + name
}

func bracketed(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

// words joins the parts into one line without control characters.
func words(parts ...string) string {
	isGap := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(strings.Join(parts, " "), isGap), " ")
}

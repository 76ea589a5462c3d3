package proxy

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/lockstep/lockstep/faults"
)

// requestInfo is the API server's own parser, so verbs and resources are what RBAC would see.
var requestInfo = request.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

// parseRequest describes any request. What is not about a resource gets a Path.
func parseRequest(r *http.Request, from string, body []byte) *faults.Request {
	parsed := &faults.Request{From: from, Controller: controllerOf(from, r.UserAgent())}
	stackOf(r.Header).describe(parsed)
	if len(body) > 0 {
		parsed.ContentType = mediaType(r.Header)
		parsed.Body = faults.NewBody(parsed.ContentType, body)
	}
	info, err := requestInfo.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest || info.Resource == "" || info.Verb == "" {
		parsed.Verb, parsed.Path = strings.ToLower(r.Method), cmp.Or(r.URL.Path, "/")
		return parsed
	}
	parsed.Verb, parsed.Group = info.Verb, info.APIGroup
	parsed.Resource, parsed.Subresource = info.Resource, info.Subresource
	parsed.Namespace, parsed.Name = info.Namespace, info.Name
	if parsed.Resource == "namespaces" {
		// The parser puts a Namespace inside itself.
		parsed.Namespace = ""
	}
	if len(body) > 0 {
		parsed.FieldManager = r.URL.Query().Get("fieldManager")
	}
	if parsed.Subresource == "exec" {
		parsed.Command = commandOf(r.URL.Query()["command"])
	}
	if parsed.Verb == "create" && parsed.Name == "" {
		metadata := summarize(parsed.ContentType, body).Metadata
		parsed.Name = cmp.Or(metadata.Name, metadata.GenerateName)
	}
	return parsed
}

var subcommand = regexp.MustCompile(`^[a-z][a-z_-]*$`)

// commandOf returns the program of an exec, and its subcommand if it has one. Other arguments often hold a password.
func commandOf(args []string) string {
	if len(args) > 2 && strings.HasSuffix(args[0], "sh") && args[1] == "-c" {
		// A script that begins with an assignment or a quote is known by its shell.
		if words := strings.Fields(args[2]); len(words) > 0 && !strings.ContainsAny(words[0], `="'`) {
			args = words
		}
	}
	if len(args) == 0 {
		return ""
	}
	program := path.Base(args[0])
	// What echo and printf are given is data.
	if len(args) > 1 && subcommand.MatchString(args[1]) && program != "echo" && program != "printf" {
		return program + " " + args[1]
	}
	return program
}

// controllerOf reads the end of a User-Agent such as
// "kube-controller-manager/v1.35.12 (linux/amd64) kubernetes/abc1234/job-controller". With service
// account credentials, that end is "system:serviceaccount:kube-system:job-controller".
func controllerOf(from, userAgent string) string {
	if process, _, _ := strings.Cut(from, "/"); process != "kube-controller-manager" {
		return ""
	}
	_, afterProduct, _ := strings.Cut(userAgent, " kubernetes/")
	_, name, _ := strings.Cut(afterProduct, "/")
	return name[strings.LastIndexAny(name, ":/")+1:]
}

// watcherOf gives a watch, and the list that goes with it, the same identity.
func watcherOf(r *http.Request, parsed *faults.Request) faults.Watcher {
	query := r.URL.Query()
	return faults.Watcher{
		From: parsed.From, Controller: parsed.Controller, By: parsed.By,
		Group: parsed.Group, Resource: parsed.Resource, Namespace: parsed.Namespace,
		Selector:     query.Get("labelSelector") + ";" + query.Get("fieldSelector"),
		MetadataOnly: strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata"),
	}
}

func withSubresource(resource, subresource string) string {
	if subresource == "" {
		return resource
	}
	return resource + "/" + subresource
}

package proxy

import (
	"bufio"
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lockstep/lockstep/faults"
)

var requestCases = []struct{ method, uri, contentType, body, want string }{
	{"GET", "/version", "", "", "get /version"},
	{"GET", "/apis/batch/v1", "", "", "get /apis/batch/v1"},
	{"GET", "/api/v1/watch", "", "", "get /api/v1/watch"},
	{"GET", "/api/v1/namespaces/team", "", "", "get namespaces team"},
	{"PUT", "/api/v1/namespaces/team/finalize", "", "", "update namespaces/finalize team"},
	{"GET", "/api/v1/pods?watch=1", "", "", "watch pods"},
	{"GET", "/api/v1/nodes?fieldSelector=metadata.name%3Dn", "", "", "list nodes n"},
	{"DELETE", "/apis/batch/v1/namespaces/a/jobs", "", "", "deletecollection jobs.batch in a"},
	{"PATCH", "/apis/batch/v1/namespaces/a/jobs/j/status", "application/json-patch+json", "[]", "patch jobs.batch/status a/j"},
	{"POST", "/api/v1/namespaces/a/pods/p/binding", "application/json", "{}", "create pods/binding a/p"},
	{"POST", "/api/v1/nodes", "application/json; charset=utf-8", `{"metadata":{"generateName":"n-"}}`, "create nodes n-"},
	{"POST", "/api/v1/nodes", runtime.ContentTypeYAML, "metadata: {name: big}", "create nodes big"},
	{"POST", "/api/v1/nodes", runtime.ContentTypeProtobuf, "k8s\x00\x12\x05\x0a\x03\x0a\x01n", "create nodes n"},
	{"POST", "/api/v1/nodes", runtime.ContentTypeProtobuf, "k8s\x00\x12\x7f", "create nodes"},
}

func parse(method, uri, contentType string, body []byte) (*faults.Request, error) {
	target, err := url.ParseRequestURI(uri)
	if err != nil {
		return nil, err
	}
	r := &http.Request{Method: method, URL: target, Header: http.Header{"Content-Type": {contentType}}}
	return parseRequest(r, "", body), nil
}

func TestParseRequest(t *testing.T) {
	for _, c := range requestCases {
		got, err := parse(c.method, c.uri, c.contentType, []byte(c.body))
		if err != nil || got.String() != c.want {
			t.Errorf("%s %s: got %q, %v; want %q", c.method, c.uri, got, err, c.want)
		}
	}
}

func FuzzParseRequest(f *testing.F) {
	for _, c := range requestCases {
		f.Add(c.method, c.uri, c.contentType, []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, method, uri, contentType string, body []byte) {
		r, err := parse(method, uri, contentType, body)
		if err != nil {
			return
		}
		if (r.Path == "") == (r.Resource == "") {
			t.Errorf("want either a path or a resource, got %+v", r)
		}
		// The API server's parser still knows the verb of /api/v1/proxy/….
		if r.Resource != "" && r.Verb != "proxy" && !slices.Contains(faults.Verbs(), r.Verb) {
			t.Errorf("unknown verb %q", r.Verb)
		}
		if strings.ContainsFunc(r.String(), unicode.IsControl) {
			t.Errorf("a control character in %q", r)
		}
		_, _ = r.Body.JSON()
		parseReview(body)
	})
}

func FuzzFraming(f *testing.F) {
	for _, framing := range []framing{jsonFraming{}, protobufFraming{}} {
		f.Add(bytes.Repeat(framing.encodeError(faults.ExpiredStatus()), 2))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, framing := range []framing{jsonFraming{}, protobufFraming{}} {
			reader, rest := bufio.NewReader(bytes.NewReader(stream)), stream
			for event, err := framing.read(reader); err == nil; event, err = framing.read(reader) {
				var unchanged bool
				if rest, unchanged = bytes.CutPrefix(rest, event.wire); !unchanged || len(event.wire) == 0 {
					t.Fatalf("%T changed the stream: %q", framing, event.wire)
				}
			}
		}
	})
}

package proxy

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// refuseStreamingList answers as an API server without the WatchList feature, if a fault wants the list to be stale.
// A streaming list never is, and client-go falls back to a plain one at resourceVersion 0.
func (c *apiCall) refuseStreamingList() bool {
	if c.request.Verb != "watch" {
		return false
	}
	query := c.in.URL.Query()
	if query.Get("sendInitialEvents") != "true" || query.Get("resourceVersion") != "" || !c.Faults.AwaitsFirstList(watcherOf(c.in, c.request)) {
		return false
	}
	forbidden := field.Forbidden(field.NewPath("sendInitialEvents"), "a stale fault has this informer begin with a list")
	c.answer = statusAnswer(apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", field.ErrorList{forbidden}))
	return true
}

// ageList has the API server itself answer as of an earlier version, if a fault says so.
func (c *apiCall) ageList() {
	query := c.in.URL.Query()
	if query.Get("resourceVersion") != "0" {
		return
	}
	version := c.Faults.TakeFirstList(c.id, watcherOf(c.in, c.request))
	if version == "" {
		return
	}
	query.Set("resourceVersion", version)
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	// A cache ignores the limit too.
	query.Del("limit")
	c.in = c.in.Clone(c.in.Context())
	c.in.URL.RawQuery = query.Encode()
}

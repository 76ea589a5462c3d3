package proxy

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// WebhookOptions configures [NewWebhook]. All but Route are required.
type WebhookOptions struct {
	Faults   *faults.Set
	Recorder trace.Recorder
	// Backend gives the scheme and host of a replica that serves a controller's webhooks now. If none
	// does, the call is refused.
	Backend func(controller string) (*url.URL, bool)
	// Transport reaches the backends.
	Transport http.RoundTripper
	// Route finds the webhook for a URL that does not come from [Route.ProxyPath], as when a controller
	// insists on the paths in its webhook configurations. converts is set for a conversion, whose CRDs
	// often share one path.
	Route func(r *http.Request, converts schema.GroupKind) (Route, bool)
}

// Route names a webhook, and says where its controller serves it.
type Route struct {
	Controller string
	// Name is the admission webhook's, or for a conversion the CRD's.
	Name string
	// Path is the path on the controller's server, such as "/convert".
	Path string
}

const routePrefix = "/lockstep/"

// ProxyPath returns the path on the proxy that leads to the webhook: the one to tell the API server.
func (r Route) ProxyPath() string {
	return routePrefix + r.Controller + "/" + r.Name + "/" + strings.TrimLeft(r.Path, "/")
}

// NewWebhook returns the proxy for admission and conversion webhooks.
func NewWebhook(options WebhookOptions) http.Handler { return &webhooks{options} }

type webhooks struct{ WebhookOptions }

var errNoReplica = errors.New("no replica serves the webhook")

func (p *webhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	call, converts := parseReview(body)
	route, ok := p.route(r, converts)
	if !ok {
		statusAnswer(apierrors.NewNotFound(schema.GroupResource{Resource: "webhooks"}, r.URL.Path)).write(w)
		return
	}
	call.Controller, call.Name = route.Controller, route.Name
	id, arrived := p.Faults.NextCall(), p.Faults.Clock().Now()

	var hit *faults.Hit
	var got answer
	err := p.Faults.Sleep(r.Context(), p.Faults.Latency(call))
	if err == nil {
		hit = p.Faults.TakeWebhook(id, call)
		err = hit.Apply(r.Context(), faults.Transport{Send: func() (err error) {
			got, err = p.send(r, route, body)
			return err
		}})
	}
	if failure, ok := errors.AsType[*faults.Failure](err); ok {
		got, err = statusAnswer(failure.StatusError(&faults.Request{Resource: "webhooks", Name: call.Name})), nil
	}

	recorded := &trace.Webhook{
		ID: id, Controller: call.Controller, Name: call.Name, Operation: call.Operation, Resource: call.Resource,
		Namespace: call.Namespace, Object: call.Object, Took: p.Faults.Clock().Since(arrived), Fault: hit.Fault(),
		Digest: digest([]byte(r.URL.RequestURI()), body, got.body),
	}
	if err == nil {
		recorded.Code, recorded.Denied = got.code, denies(got.body)
	}
	p.Recorder.Record(trace.Event{Webhook: recorded})
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	got.write(w)
}

func (p *webhooks) route(r *http.Request, converts schema.GroupKind) (Route, bool) {
	if rest, ok := strings.CutPrefix(r.URL.Path, routePrefix); ok {
		controller, rest, _ := strings.Cut(rest, "/")
		name, path, _ := strings.Cut(rest, "/")
		return Route{Controller: controller, Name: name, Path: "/" + path}, controller != "" && name != ""
	}
	if p.Route == nil {
		return Route{}, false
	}
	return p.Route(r, converts)
}

// send chooses the backend only now, since replicas may have come and gone while the call was held.
func (p *webhooks) send(r *http.Request, route Route, body []byte) (answer, error) {
	backend, ok := p.Backend(route.Controller)
	if !ok {
		return answer{}, errNoReplica
	}
	target := &url.URL{Scheme: backend.Scheme, Host: backend.Host, Path: route.Path, RawQuery: r.URL.RawQuery}
	return forward(p.Transport, r, target, body, false)
}

// review has the fields that the proxy reads of an AdmissionReview or a ConversionReview.
type review struct {
	Kind    string `json:"kind"`
	Request struct {
		Operation string `json:"operation"`
		Resource  struct {
			Resource string `json:"resource"`
		} `json:"resource"`
		SubResource string  `json:"subResource"`
		Namespace   string  `json:"namespace"`
		Name        string  `json:"name"`
		Object      summary `json:"object"`
		Options     struct {
			FieldManager string `json:"fieldManager"`
		} `json:"options"`
		Objects []struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			summary
		} `json:"objects"`
	} `json:"request"`
}

func parseReview(body []byte) (call *faults.WebhookCall, converts schema.GroupKind) {
	var parsed review
	_ = json.Unmarshal(body, &parsed) // Whether a review makes sense is for the webhook to say.
	r := parsed.Request
	if parsed.Kind != "ConversionReview" {
		call = &faults.WebhookCall{
			Operation: r.Operation, Resource: withSubresource(r.Resource.Resource, r.SubResource),
			Namespace: r.Namespace, Object: r.Name, FieldManager: r.Options.FieldManager,
		}
		if call.Object == "" {
			call.Object = r.Object.Metadata.GenerateName
		}
		return call, converts
	}
	call = &faults.WebhookCall{Conversion: true, Operation: "CONVERT"}
	if len(r.Objects) > 0 {
		converts = schema.FromAPIVersionAndKind(r.Objects[0].APIVersion, r.Objects[0].Kind).GroupKind()
	}
	if len(r.Objects) == 1 {
		call.Namespace, call.Object = r.Objects[0].Metadata.Namespace, r.Objects[0].Metadata.Name
	}
	return call, converts
}

// denies reports whether a webhook's answer rejects the request, or fails the conversion.
func denies(body []byte) bool {
	var parsed struct {
		Response struct {
			Allowed *bool `json:"allowed"`
			Result  struct {
				Status string `json:"status"`
			} `json:"result"`
		} `json:"response"`
	}
	_ = json.Unmarshal(body, &parsed)
	if allowed := parsed.Response.Allowed; allowed != nil {
		return !*allowed
	}
	return parsed.Response.Result.Status == "Failure"
}

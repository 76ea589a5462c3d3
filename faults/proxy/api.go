package proxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// APIOptions configures [NewAPI]. Those from Answered on are optional.
type APIOptions struct {
	Faults   *faults.Set
	Recorder trace.Recorder
	// Upstream is the API server, and Transport reaches it. Transport must add no credentials, since each
	// request goes on with its caller's own token.
	Upstream  *url.URL
	Transport http.RoundTripper
	// Identify names the owner of a bearer token: a replica such as "kueue/0", "kubelet", or
	// [faults.Scenario]. A request with any other token gets 401 and goes no further.
	Identify func(token string) (from string, ok bool)
	// Crash kills a replica and has it restarted. It must not return while the replica can still run,
	// and need not wait for the restart.
	Crash func(from string)
	// Answered is told of each request as it is recorded, with the body that the trace leaves out. The
	// code is 0 if the caller got no answer. It must not block.
	Answered func(request *faults.Request, code int)
	// Writing is told of each write as it is passed to the server. What it returns is called in place of
	// Answered. Held says that a fault will keep the answer from the caller for a while. Neither may block.
	Writing func(request *faults.Request, held bool) (answered func(request *faults.Request, code int))
	// RivalToken is the bearer token of the rival in a conflict. The default is the caller's own.
	RivalToken string
	// Issued is told of each token that the server gives out, before the caller has it. It must not block.
	Issued func(to, token string)
	// UpgradeTransport carries exec and its kin, and must speak HTTP/1.1. The default is Transport.
	UpgradeTransport http.RoundTripper
}

// NewAPI returns the proxy for the API server.
func NewAPI(options APIOptions) http.Handler { return &api{options} }

type api struct{ APIOptions }

// apiCall is one request on its way through the proxy.
type apiCall struct {
	*api
	id       int
	arrived  time.Time
	in       *http.Request
	body     []byte
	request  *faults.Request
	hit      *faults.Hit
	answer   answer
	answered func(*faults.Request, int)
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	from, known := a.Identify(bearerToken(r))
	if !known {
		statusAnswer(apierrors.NewUnauthorized("Unauthorized")).write(w)
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	call := a.newCall(r, from, body)
	defer call.answer.close()

	err := call.carry(r.Context())
	if failure, ok := errors.AsType[*faults.Failure](err); ok {
		call.answer.close()
		call.answer, err = statusAnswer(failure.StatusError(call.request)), nil
	}
	call.record(err)
	switch {
	case err != nil:
		panic(http.ErrAbortHandler)
	case call.answer.code == http.StatusSwitchingProtocols:
		call.answer.relayUpgraded(w)
	case call.answer.stream != nil && call.request.Verb == "watch":
		call.relayWatch(w)
	case call.answer.stream != nil:
		call.answer.relayBytes(w)
	default:
		call.answer.write(w)
	}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

func (a *api) newCall(r *http.Request, from string, body []byte) *apiCall {
	return &apiCall{
		api: a, id: a.Faults.NextCall(), arrived: a.Faults.Clock().Now(),
		in: r, body: body, request: parseRequest(r, from, body), answered: a.Answered,
	}
}

func (c *apiCall) carry(ctx context.Context) error {
	// The latency comes first, so that even a caller who retries a refusal at once lets time pass.
	if err := c.Faults.Sleep(ctx, c.Faults.Latency(c.request)); err != nil {
		return err
	}
	if c.request.Verb == "list" {
		hasVersion := c.in.URL.Query().Get("resourceVersion") != ""
		if err := c.Faults.WaitToList(ctx, watcherOf(c.in, c.request), hasVersion); err != nil {
			return err
		}
		c.ageList()
	}
	if c.refuseStreamingList() {
		return nil
	}
	c.hit = c.Faults.TakeRequest(c.id, c.request)
	if c.hit == nil {
		var err error
		held := c.Faults.CarryForSpec(ctx, c.request, func() bool {
			err = c.send()
			return err == nil && !c.answer.failed()
		})
		return cmp.Or(err, held)
	}
	return c.hit.Apply(ctx, faults.Transport{
		Send:     c.send,
		Rival:    c.writeAsRival,
		SendLate: c.lateSender(),
		Crash:    func() { c.Crash(c.request.From) },
	})
}

func (c *apiCall) send() (err error) {
	if c.Writing != nil && c.in.Method != http.MethodGet {
		c.answered = c.Writing(c.request, c.hit.Effect() == faults.HoldResponse)
	}
	target := *c.in.URL
	target.Scheme, target.Host = c.Upstream.Scheme, c.Upstream.Host
	transport := c.Transport
	if httpstream.IsUpgradeRequest(c.in) && c.UpgradeTransport != nil {
		transport = c.UpgradeTransport
	}
	c.answer, err = forward(transport, c.in, &target, c.body, c.request.Verb == "watch" || c.followsLog())
	c.tellOfToken()
	return err
}

func (c *apiCall) followsLog() bool {
	follow, _ := strconv.ParseBool(c.in.URL.Query().Get("follow"))
	return follow && c.request.Subresource == "log"
}

func (c *apiCall) tellOfToken() {
	if c.Issued == nil || c.request.Resource != "serviceaccounts" || c.request.Subresource != "token" || c.answer.code != http.StatusCreated {
		return
	}
	var issued authenticationv1.TokenRequest
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(c.answer.body, nil, &issued); err == nil {
		c.Issued(c.request.From, issued.Status.Token)
	}
}

// record records the call as ended with its answer or, given a cause, without one.
func (c *apiCall) record(cause error) *trace.Request {
	r := c.request
	recorded := &trace.Request{
		ID: c.id, From: r.From, Controller: r.Controller, By: r.By, Site: r.Site, Command: r.Command, Verb: r.Verb, Group: r.Group,
		Resource: withSubresource(r.Resource, r.Subresource), Namespace: r.Namespace, Name: r.Name, Path: r.Path,
		FieldManager: r.FieldManager, Took: c.Faults.Clock().Since(c.arrived), Fault: c.hit.Fault(),
		Digest: digest([]byte(c.in.Method), []byte(c.in.URL.RequestURI()), c.body, c.answer.body),
	}
	var object summary
	if r.Path == "" || c.answer.failed() {
		object = summarize(c.answer.mediaType(), c.answer.body)
	}
	// A write whose answer is lost still made this version.
	if recorded.ResourceVersion = object.Metadata.ResourceVersion; recorded.IsWrite() {
		c.Faults.SawVersion(recorded.ResourceVersion)
	}
	if r.Verb == "create" && r.Subresource == "" && object.Metadata.Name != "" {
		recorded.Name = object.Metadata.Name
	}
	if cause != nil {
		recorded.Error = causeText(cause)
	} else if recorded.Code = c.answer.code; c.answer.failed() {
		recorded.Error = failureText(r, c.answer.code, object)
	}
	c.Recorder.Record(trace.Event{Request: recorded})
	if c.answered != nil {
		named := *r
		named.Name = recorded.Name
		c.answered(&named, recorded.Code)
	}
	return recorded
}

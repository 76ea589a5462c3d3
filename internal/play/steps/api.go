package steps

import (
	"context"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/lockstep/lockstep/internal/judge/checks"
)

const (
	fieldManager = "lockstep"
	// requestTimeout is longer than the API server's own minute, whose error says more.
	requestTimeout = 90 * time.Second
)

// api makes the scenario's own requests: each once, at once, and in JSON.
type api struct {
	client    *rest.RESTClient
	discovery *discovery.DiscoveryClient
}

func newAPI(base *rest.Config) (*api, error) {
	config := dynamic.ConfigFor(base)
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making the scenario's client: %w", err)
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the scenario's discovery client: %w", err)
	}
	return &api{client: client, discovery: discoveryClient}, nil
}

func (a *api) discover(context.Context) ([]*restmapper.APIGroupResources, error) {
	return restmapper.GetAPIGroupResources(a.discovery)
}

// call is one request.
type call struct {
	method string
	checks.Scope
	subresource string
	// labels narrow a call that names no object.
	labels map[string]string
	// container, unless empty, is the one whose log is read.
	container string
	// contentType is JSON when left out.
	contentType string
	body        []byte
}

func scopeOf(target checks.Target) checks.Scope {
	return checks.Scope{Kind: target.API, Namespace: target.Namespace, Name: target.Name}
}

// refusal is the failure of a call, be it the API server's answer or the lack of one.
type refusal struct{ error }

func (r *refusal) Unwrap() error { return r.error }

// do returns the body of the answer, or a *refusal.
func (a *api) do(ctx context.Context, c call) ([]byte, error) {
	resource := c.Kind.Resource
	prefix := []string{"apis", resource.Group, resource.Version}
	if resource.Group == "" {
		prefix = []string{"api", resource.Version}
	}
	// client-go would retry an answer with Retry-After, such as that to an eviction which a budget forbids.
	request := a.client.Verb(c.method).MaxRetries(0).AbsPath(prefix...).
		NamespaceIfScoped(c.Namespace, c.Namespace != "").Resource(resource.Resource)
	if c.Name != "" {
		request.Name(c.Name)
	} else if len(c.labels) > 0 {
		request.Param("labelSelector", labels.Set(c.labels).String())
	}
	if c.subresource != "" {
		request.SubResource(c.subresource)
	}
	if c.container != "" {
		request.Param("container", c.container)
	}
	if c.body != nil {
		if c.contentType == "" {
			c.contentType = runtime.ContentTypeJSON
		}
		request.SetHeader("Content-Type", c.contentType).Body(c.body)
	}
	if c.body != nil && c.method != http.MethodDelete {
		// Without strict validation a misspelt field is dropped in silence.
		request.Param("fieldManager", fieldManager).Param("fieldValidation", metav1.FieldValidationStrict)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, &refusal{err}
	}
	return result.Raw()
}

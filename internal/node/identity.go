package node

import (
	"context"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/transport"
)

type nodeKey struct{}

// asNode marks the requests that one kubelet makes for itself.
func asNode(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, nodeKey{}, name)
}

// Impersonation has an administrator's client make each kubelet's own requests as system:node:NAME, in the
// group of nodes and any further ones. So the kubelets can share a connection and their watches.
func Impersonation(groups ...string) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return impersonator{next, append(groups, user.NodesGroup)}
	}
}

type impersonator struct {
	next   http.RoundTripper
	groups []string
}

func (i impersonator) RoundTrip(r *http.Request) (*http.Response, error) {
	if name, marked := r.Context().Value(nodeKey{}).(string); marked {
		r = r.Clone(r.Context())
		r.Header.Set(authenticationv1.ImpersonateUserHeader, "system:node:"+name)
		r.Header[authenticationv1.ImpersonateGroupHeader] = i.groups
	}
	return i.next.RoundTrip(r)
}

package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// ProbeClient is like a kubelet's: it keeps no connection, sends no credentials and trusts any certificate.
var ProbeClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (t *task) portOf(port intstr.IntOrString) (int32, error) {
	if port.Type == intstr.Int {
		return port.IntVal, nil
	}
	i := slices.IndexFunc(t.spec.Ports, func(p corev1.ContainerPort) bool { return p.Name == port.StrVal })
	if i < 0 {
		return 0, fmt.Errorf("port %s not found", port.StrVal)
	}
	return t.spec.Ports[i].ContainerPort, nil
}

func (t *task) programAt(port int32) netip.AddrPort {
	return netip.AddrPortFrom(t.worker.programAddress(), uint16(port))
}

func (t *task) getFromProgram(ctx context.Context, action *corev1.HTTPGetAction, target url.URL, port int32) (status int, err error) {
	target.Scheme, target.Host = cmp.Or(strings.ToLower(string(action.Scheme)), "http"), t.programAt(port).String()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return 0, err
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	response, err := ProbeClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func (t *task) askProgramsHealth(ctx context.Context, action *corev1.GRPCAction) error {
	connection, err := grpc.NewClient("passthrough:"+t.programAt(action.Port).String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer connection.Close()
	answer, err := healthv1.NewHealthClient(connection).Check(ctx, &healthv1.HealthCheckRequest{Service: ptr.Deref(action.Service, "")})
	if err == nil && answer.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		return fmt.Errorf("service unhealthy (responded with %q)", answer.GetStatus())
	}
	return err
}

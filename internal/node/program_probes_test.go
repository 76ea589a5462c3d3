package node

import (
	"context"
	"net"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var _ = It("asks a real program's gRPC health service, and connects to its port", func(ctx context.Context) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	server, services := grpc.NewServer(), health.NewServer()
	defer server.Stop()
	healthv1.RegisterHealthServer(server, services)
	services.SetServingStatus("store", healthv1.HealthCheckResponse_NOT_SERVING)
	go func() { _ = server.Serve(listener) }()

	t := &task{ctx: ctx, worker: &worker{kubelets: &Kubelets{}, addresses: addresses{pod: "127.0.0.1"}}}
	t.opaque.Store(true)
	t.real.Store(true)
	port := int32(listener.Addr().(*net.TCPAddr).Port)
	try := func(handler corev1.ProbeHandler) error {
		return t.try(&corev1.Probe{ProbeHandler: handler, TimeoutSeconds: 60})
	}
	Expect(try(corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: port}})).To(Succeed())
	Expect(try(corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: port, Service: new("store")}})).To(MatchError(ContainSubstring("NOT_SERVING")))
	Expect(try(corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}})).To(Succeed())
})

// Package cluster uses a cluster as a test would use kind's.
package cluster

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
)

func TestAPod(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	g.Expect(err).NotTo(HaveOccurred())
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	pods, labels := core.Pods("default"), map[string]string{"app": "web"}
	service, err := core.Services("default").Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.ServiceSpec{Selector: labels, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	pod, err := pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: labels},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Image: "busybox", Command: []string{"sh", "-c", "echo begun; until cat /tmp/note; do sleep 1; done 2>/dev/null; sleep 1h"},
		}}},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())

	viaService := func() ([]byte, error) { return core.Services("default").ProxyGet("", "web", "80", "/", nil).DoRaw(ctx) }
	g.Eventually(viaService, time.Minute, time.Second).Should(BeEquivalentTo("hello"))
	g.Expect(pods.ProxyGet("", "web", "", "/", nil).DoRaw(ctx)).To(BeEquivalentTo("hello"))

	stream, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	defer stream.Close()
	log := bufio.NewReader(stream)
	g.Expect(log.ReadString('\n')).To(Equal("begun\n"))

	url := core.RESTClient().Post().Namespace("default").Resource("pods").Name("web").SubResource("exec").VersionedParams(&corev1.PodExecOptions{
		Command: []string{"sh", "-c", "read line; echo $line | tee -a /tmp/note; exit 3"}, Stdin: true, Stdout: true,
	}, scheme.ParameterCodec).URL()
	spdy, err := remotecommand.NewSPDYExecutor(config, http.MethodPost, url)
	g.Expect(err).NotTo(HaveOccurred())
	websocket, err := remotecommand.NewWebSocketExecutor(config, http.MethodGet, url.String())
	g.Expect(err).NotTo(HaveOccurred())
	for _, executor := range []remotecommand.Executor{spdy, websocket} {
		var output strings.Builder
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: strings.NewReader("noted\n"), Stdout: &output})
		exit, _ := errors.AsType[exec.CodeExitError](err)
		g.Expect(exit.Code).To(Equal(3), "%v", err)
		g.Expect(output.String()).To(Equal("noted\n"))
	}
	g.Expect(log.ReadString('\n')).To(Equal("noted\n"))

	token, err := core.ServiceAccounts("default").CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	asAccount := rest.AnonymousClientConfig(config)
	asAccount.BearerToken = token.Status.Token
	_, err = kubernetes.NewForConfigOrDie(asAccount).CoreV1().Pods("default").Get(ctx, "web", metav1.GetOptions{})
	g.Expect(err).To(MatchError(ContainSubstring(`User "system:serviceaccount:default:default" cannot get`)))

	if os.Getenv("REAL_CLOCK") != "" {
		pod, err = pods.Get(ctx, "web", metav1.GetOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]string{service.Spec.ClusterIP, pod.Status.PodIP, pod.Status.HostIP}).To(HaveEach(HavePrefix("240.")))
		return
	}
	g.Expect(net.LookupHost("web")).To(ConsistOf(service.Spec.ClusterIP))
	response, err := http.Get("http://web.default.svc")
	g.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	g.Expect(io.ReadAll(response.Body)).To(BeEquivalentTo("hello"))
}

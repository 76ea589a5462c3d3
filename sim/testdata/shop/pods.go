package shop

import (
	"context"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (v visit) pod(role string) *corev1.Pod {
	container := corev1.Container{Name: "main", Image: role, Ports: []corev1.ContainerPort{{ContainerPort: 80}}}
	return &corev1.Pod{ObjectMeta: v.child(role), Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

// migrate starts one pod for that.
func (v visit) migrate(ctx context.Context) error {
	if !v.site.Spec.Server {
		return nil
	}
	pod := v.pod("migration")
	var pods corev1.PodList
	if err := v.List(ctx, &pods, client.InNamespace(pod.Namespace), client.MatchingLabels(pod.Labels)); err != nil || len(pods.Items) > 0 {
		return err
	}
	if v.has("creates-again") {
		pod.Name, pod.GenerateName = "", pod.Name+"-"
	}
	return client.IgnoreAlreadyExists(v.Create(ctx, pod))
}

// serve returns the server once it runs.
func (v visit) serve(ctx context.Context) (*corev1.Pod, error) {
	if !v.site.Spec.Server {
		return nil, nil
	}
	pod := v.pod("server")
	err := v.Get(ctx, client.ObjectKeyFromObject(pod), pod)
	if apierrors.IsNotFound(err) {
		return nil, client.IgnoreAlreadyExists(v.Create(ctx, pod))
	}
	if err != nil || pod.Status.Phase != corev1.PodRunning {
		return nil, err
	}
	return pod, nil
}

func (v visit) reload(ctx context.Context, server *corev1.Pod) error {
	if server == nil {
		return nil
	}
	command := &corev1.PodExecOptions{Command: []string{"shopctl", "reload", "--password=made-up"}, Stdout: true}
	request := kubernetes.NewForConfigOrDie(v.Config).CoreV1().RESTClient().Post().
		Resource("pods").Namespace(server.Namespace).Name(server.Name).SubResource("exec").VersionedParams(command, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(v.Config, http.MethodPost, request.URL())
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: io.Discard})
}

// announce tells the server that the site is open.
func (v visit) announce(ctx context.Context, server *corev1.Pod) error {
	if server == nil || v.site.Status.Announced {
		return nil
	}
	mark := func() error { return v.setStatus(ctx, func(s *SiteStatus) { s.Announced = true }) }
	if v.has("marks-before-telling") {
		if err := mark(); err != nil {
			return err
		}
	}
	response, err := http.Post("http://"+server.Status.PodIP+"/open", "", nil)
	if err != nil {
		return err
	}
	response.Body.Close()
	return mark()
}

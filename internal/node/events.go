package node

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// eventSink writes each Event as the node that it comes from, unless that is cut off.
type eventSink struct {
	ctx      context.Context
	kubelets *Kubelets
}

func (s eventSink) send(event *corev1.Event, write func(context.Context, typedcorev1.EventInterface) (*corev1.Event, error)) (*corev1.Event, error) {
	k, host := s.kubelets, event.Source.Host
	k.mu.Lock()
	connected := k.node(host).connected()
	k.mu.Unlock()
	if !connected {
		return event, nil
	}
	return write(asNode(s.ctx, host), k.client.CoreV1().Events(event.Namespace))
}

func (s eventSink) Create(event *corev1.Event) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, events typedcorev1.EventInterface) (*corev1.Event, error) {
		return events.CreateWithEventNamespaceWithContext(ctx, event)
	})
}

func (s eventSink) Update(event *corev1.Event) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, events typedcorev1.EventInterface) (*corev1.Event, error) {
		return events.UpdateWithEventNamespaceWithContext(ctx, event)
	})
}

func (s eventSink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, events typedcorev1.EventInterface) (*corev1.Event, error) {
		return events.PatchWithEventNamespaceWithContext(ctx, event, patch)
	})
}

// warn sends an Event about a pod or, given its name, about one of its containers.
func (k *Kubelets) warn(pod *corev1.Pod, role role, container, reason, message string) {
	about := &corev1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
	}
	if role != regular {
		about.FieldPath = fmt.Sprintf("spec.initContainers{%s}", container)
	} else if container != "" {
		about.FieldPath = fmt.Sprintf("spec.containers{%s}", container)
	}
	k.events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName}).Event(about, corev1.EventTypeWarning, reason, message)
}

func (w *worker) warn(c *container, reason, message string) {
	w.kubelets.warn(w.pod, c.role, c.spec.Name, reason, message)
}

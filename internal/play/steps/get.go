package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/scenarios"
)

// get judges the API server's own answer.
func (p *player) get(ctx context.Context, step *scenarios.Step) error {
	get := step.Get
	watch, err := p.world.Prepare(ctx, get.Check)
	if err != nil {
		return err
	}
	p.watches[&get.Check] = watch
	scope, bound := watch.Scope()
	if !bound {
		return p.mustHold(&get.Check, watch)
	}
	if scope.Kind.Namespaced && scope.Namespace == "" {
		// A name in all namespaces takes a list.
		scope.Name = ""
	}
	if scope.Name == "" && get.Subresource != "" {
		return badinput.Errorf("a subresource can be read only from one object, named in one namespace")
	}
	body, err := p.api.do(ctx, call{method: http.MethodGet, Scope: scope, subresource: get.Subresource, labels: get.Labels, container: get.Container})
	if err == nil && get.Subresource == "log" {
		body, err = p.podWithLog(ctx, scope, string(body))
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return judgeRejection(step, err)
	}
	var answer []*observe.Version
	if err == nil {
		if answer, err = p.readAnswer(body, scope); err != nil {
			return fmt.Errorf("reading the API server's answer: %w", err)
		}
	}
	watch.Judge(answer, get.Subresource)
	err = p.mustHold(&get.Check, watch)
	if failed, isFailure := errors.AsType[*failure](err); isFailure && get.Subresource == "log" {
		failed.found = p.masked(ctx, scope.Namespace, failed.found)
	}
	return err
}

func (p *player) podWithLog(ctx context.Context, scope checks.Scope, log string) ([]byte, error) {
	body, err := p.api.do(ctx, call{method: http.MethodGet, Scope: scope})
	if err != nil {
		return nil, err
	}
	var pod unstructured.Unstructured
	if err := pod.UnmarshalJSON(body); err != nil {
		return nil, err
	}
	pod.Object["log"] = log
	return pod.MarshalJSON()
}

// masked takes the credentials of a namespace out of what a container has printed.
func (p *player) masked(ctx context.Context, namespace, text string) string {
	list, err := p.direct.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace).List(ctx, metav1.ListOptions{})
	var secrets corev1.SecretList
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &secrets) != nil {
		return "the log is left out, as it may quote a Secret"
	}
	var credentials []string
	for _, secret := range secrets.Items {
		credentials = append(credentials, redact.Credentials(secret.Data)...)
	}
	return redact.Text(redact.Masker(credentials).Replace(text))
}

func (p *player) readAnswer(body []byte, scope checks.Scope) ([]*observe.Version, error) {
	var list unstructured.UnstructuredList
	var err error
	if scope.Name == "" {
		// This also gives the items the kind that the API server leaves out.
		err = list.UnmarshalJSON(body)
	} else {
		list.Items = make([]unstructured.Unstructured, 1)
		err = list.Items[0].UnmarshalJSON(body)
	}
	if err != nil {
		return nil, err
	}
	var versions []*observe.Version
	for _, item := range list.Items {
		data, err := json.Marshal(item.Object)
		if err != nil {
			return nil, err
		}
		revision, _ := strconv.ParseInt(item.GetResourceVersion(), 10, 64)
		object, err := observe.Decode(data, revision, revision)
		if err != nil {
			return nil, err
		}
		if known := p.world.Get(object.Key()); known != nil && known.UID == object.UID {
			object.Created = known.Created
		}
		versions = append(versions, &observe.Version{Object: object, At: p.Clock.Now()})
	}
	return versions, nil
}

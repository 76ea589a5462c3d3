package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// maxRereads bounds how often a write starts again because the object changed after it was read.
	maxRereads = 20
	// defaultReason is there because most CRDs demand one.
	defaultReason = "SetByScenario"
)

func changeCall(method string, change *scenarios.Patch, target checks.Target) call {
	c := call{method: method, Scope: scopeOf(target), subresource: change.Subresource}
	if change.Condition != nil {
		c.subresource = cmp.Or(c.subresource, "status")
	}
	return c
}

func (p *player) patch(ctx context.Context, change *scenarios.Patch, target checks.Target, w *writes) error {
	c := changeCall(http.MethodPatch, change, target)
	switch c.contentType = string(types.MergePatchType); {
	case change.Condition != nil:
		return p.readAndWrite(ctx, c, w, func(current []byte) ([]byte, error) {
			return conditionPatch(current, change.Condition, p.Clock.Now())
		})
	case change.JSON != nil:
		c.contentType, c.body = string(types.JSONPatchType), change.JSON
	case change.Strategic != nil:
		c.contentType, c.body = string(types.StrategicMergePatchType), change.Strategic
	default:
		c.body = change.Merge
	}
	answer, err := p.api.do(ctx, c)
	w.add(answer)
	return err
}

func (p *player) replace(ctx context.Context, change *scenarios.Patch, target checks.Target, w *writes) error {
	return p.readAndWrite(ctx, changeCall(http.MethodPut, change, target), w, func(current []byte) ([]byte, error) {
		return changed(current, change, p.Clock.Now())
	})
}

// readAndWrite makes a call whose body depends on the object, and starts again if that has changed meanwhile.
func (p *player) readAndWrite(ctx context.Context, c call, w *writes, body func(current []byte) ([]byte, error)) error {
	for rereads := 0; ; rereads++ {
		current, err := p.api.do(ctx, call{method: http.MethodGet, Scope: c.Scope, subresource: c.subresource})
		if err != nil {
			return err
		}
		if c.body, err = body(current); err != nil {
			return badinput.Errorf("the change does not fit the object: %v", err)
		}
		answer, err := p.api.do(ctx, c)
		if !apierrors.IsConflict(err) || rereads == maxRereads {
			w.add(answer)
			return err
		}
	}
}

// changed applies a change on the client's side.
func changed(current []byte, change *scenarios.Patch, now time.Time) ([]byte, error) {
	switch {
	case change.Condition != nil:
		patch, err := conditionPatch(current, change.Condition, now)
		if err != nil {
			return nil, err
		}
		return jsonpatch.MergePatch(current, patch)
	case change.JSON != nil:
		operations, err := jsonpatch.DecodePatch(change.JSON)
		if err != nil {
			return nil, err
		}
		return operations.Apply(current)
	case change.Strategic != nil:
		var head metav1.TypeMeta
		if err := json.Unmarshal(current, &head); err != nil {
			return nil, err
		}
		typed, err := scheme.Scheme.New(head.GroupVersionKind())
		if err != nil {
			return nil, badinput.Errorf("only built-in kinds take a strategic patch; use merge or json for a %s", head.Kind)
		}
		return strategicpatch.StrategicMergePatch(current, change.Strategic, typed)
	}
	return jsonpatch.MergePatch(current, change.Merge)
}

// conditionPatch returns a merge patch. That replaces the whole list, so it applies only to the version read.
func conditionPatch(current []byte, want *scenarios.Condition, now time.Time) ([]byte, error) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(current); err != nil {
		return nil, err
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	index := slices.IndexFunc(conditions, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["type"] == want.Type
	})
	if index < 0 {
		index, conditions = len(conditions), append(conditions, map[string]any{"type": want.Type})
	}
	condition := conditions[index].(map[string]any)
	// A check's parser mends the case of the status.
	_, status := scenarios.Check{Condition: "=" + string(cmp.Or(want.Status, metav1.ConditionTrue))}.ConditionParts()
	if condition["status"] != string(status) {
		condition["status"], condition["lastTransitionTime"] = status, now.UTC().Format(time.RFC3339)
	}
	condition["reason"], condition["message"] = cmp.Or(want.Reason, defaultReason), want.Message
	return json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": object.GetResourceVersion()},
		"status":   map[string]any{"conditions": conditions},
	})
}

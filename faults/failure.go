package faults

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Failure is the answer that a fault gives in the server's place.
type Failure struct {
	Fault string
	Code  int
	// RetryAfterSeconds is 0 for an answer without Retry-After.
	RetryAfterSeconds int
}

func newFailure(fault string, code int, retryAfter *metav1.Duration) *Failure {
	failure := &Failure{Fault: fault, Code: code}
	if retryAfter != nil {
		failure.RetryAfterSeconds = int(retryAfter.Duration / time.Second)
	} else if code == http.StatusTooManyRequests {
		failure.RetryAfterSeconds = 1
	}
	return failure
}

func (f *Failure) Error() string { return fmt.Sprintf("injected by fault %q", f.Fault) }

// StatusError returns the failure as the API server would report it for r.
func (f *Failure) StatusError(r *Request) *apierrors.StatusError {
	err := f.byCode(r)
	err.ErrStatus.TypeMeta = statusType
	if f.RetryAfterSeconds > 0 {
		if err.ErrStatus.Details == nil {
			err.ErrStatus.Details = &metav1.StatusDetails{}
		}
		err.ErrStatus.Details.RetryAfterSeconds = int32(f.RetryAfterSeconds)
	}
	return err
}

// errModified has the API server's own words, since some controllers look for them.
var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

func (f *Failure) byCode(r *Request) *apierrors.StatusError {
	resource := schema.GroupResource{Group: r.Group, Resource: r.Resource}
	switch f.Code {
	case http.StatusBadRequest:
		return apierrors.NewBadRequest(f.Error())
	case http.StatusUnauthorized:
		return apierrors.NewUnauthorized("Unauthorized")
	case http.StatusForbidden:
		return apierrors.NewForbidden(resource, r.Name, f)
	case http.StatusNotFound:
		return apierrors.NewNotFound(resource, r.Name)
	case http.StatusMethodNotAllowed:
		return apierrors.NewMethodNotSupported(resource, r.Verb)
	case http.StatusConflict:
		if r.Verb == "create" && r.Subresource == "" {
			return apierrors.NewAlreadyExists(resource, r.Name)
		}
		return apierrors.NewConflict(resource, r.Name, errModified)
	case http.StatusGone:
		return apierrors.NewResourceExpired(f.Error())
	case http.StatusRequestEntityTooLarge:
		return apierrors.NewRequestEntityTooLargeError(f.Error())
	case http.StatusUnprocessableEntity:
		causes := field.ErrorList{field.Forbidden(field.NewPath("spec"), f.Error())}
		return apierrors.NewInvalid(schema.GroupKind{Group: r.Group, Kind: r.Resource}, r.Name, causes)
	case http.StatusTooManyRequests:
		return apierrors.NewTooManyRequests("Too many requests, please try again later.", 0)
	case http.StatusInternalServerError:
		return apierrors.NewInternalError(f)
	case http.StatusServiceUnavailable:
		return apierrors.NewServiceUnavailable(f.Error())
	case http.StatusGatewayTimeout:
		return apierrors.NewTimeoutError(f.Error(), 0)
	}
	return apierrors.NewGenericServerResponse(f.Code, r.Verb, resource, r.Name, f.Error(), 0, false)
}

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}

// ExpiredStatus returns the object of the ERROR event with which [Expire] ends a watch.
func ExpiredStatus() *metav1.Status {
	status := apierrors.NewResourceExpired("too old resource version").ErrStatus
	status.TypeMeta = statusType
	return &status
}

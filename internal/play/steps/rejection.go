package steps

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/scenarios"
)

// judgeRejection compares how a step's requests went with its "rejected".
func judgeRejection(step *scenarios.Step, err error) error {
	if err == nil && step.Rejected == "" {
		return nil
	}
	rejection := fmt.Sprintf("a rejection that says %q", step.Rejected)
	if err == nil {
		return &failure{message: "the request was not rejected", expected: rejection, found: "the API server accepted it"}
	}
	found := describeRefusal(err)
	switch refused, _ := errors.AsType[*refusal](err); {
	case step.Rejected == "":
		return &failure{
			message: "the request failed", expected: "the API server accepts it", found: found,
			blamesInput: isMalformed(step, err),
		}
	case !strings.Contains(refused.Error(), step.Rejected) && step.Rejected != string(apierrors.ReasonForError(err)):
		return &failure{message: "the request was rejected for another reason", expected: rejection, found: found}
	}
	return nil
}

const maxErrorLength = 2000

// quotedObject is how the API server, when it cannot decode a patched object, quotes all of it before it
// gives the reason. That object may be a Secret.
var quotedObject = regexp.MustCompile(`patch: Invalid value: "(?:\\.|[^"\\])*": `)

func describeRefusal(err error) string {
	if transport, ok := errors.AsType[*url.Error](err); ok {
		// The URL has a port that differs from run to run under the real clock.
		return "no answer from the API server: " + checks.Shorten(transport.Err.Error(), maxErrorLength)
	}
	message := quotedObject.ReplaceAllString(err.Error(), "")
	if runes := []rune(message); len(runes) > maxErrorLength {
		// The reason comes last, after a value that can be as long as a pod template.
		message = string(runes[:maxErrorLength/2]) + " … " + string(runes[len(runes)-maxErrorLength/4:])
	}
	return checks.Shorten(message, maxErrorLength)
}

// isMalformed tells a mistake in what the step sends from a cluster that is in no state to take it.
func isMalformed(step *scenarios.Step, err error) bool {
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	if step.Manifests() != nil {
		return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) ||
			apierrors.IsMethodNotSupported(err) || apierrors.IsRequestEntityTooLargeError(err) || says("denied the request")
	}
	return apierrors.IsUnsupportedMediaType(err) || slices.ContainsFunc([]string{"strict decoding error", "cannot unmarshal"}, says)
}

package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// Rival is the [trace.Request.From] of the write that causes a conflict.
const Rival = "rival"

// writeAsRival claims a field that does not exist in the object's managedFields. The API server stores no write that
// changes nothing, and this is the least that it stores: no label, annotation or generation for a controller to copy.
func (c *apiCall) writeAsRival() error {
	info, err := requestInfo.NewRequestInfo(c.in)
	if err != nil {
		return err
	}
	apiVersion := strings.TrimPrefix(info.APIGroup+"/"+info.APIVersion, "/")
	entry := fmt.Sprintf(`{"manager":%q,"operation":"Update","apiVersion":%q,"fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:rival-%d":{}}}}}`,
		faults.RivalFieldManager, apiVersion, c.id)
	written := c.patchAsRival(`[{"op":"add","path":"/metadata/managedFields/-","value":` + entry + `}]`)
	if written.Code == http.StatusUnprocessableEntity {
		// An object that has only a name has no such list.
		written = c.patchAsRival(`[{"op":"test","path":"/metadata/managedFields","value":null},{"op":"add","path":"/metadata/managedFields","value":[` + entry + `]}]`)
	}
	if written.Code != http.StatusOK {
		return errors.New(written.Error)
	}
	return nil
}

// patchAsRival writes to the object itself, since a subresource ignores managedFields.
func (c *apiCall) patchAsRival(patch string) *trace.Request {
	path := strings.TrimRight(c.in.URL.Path, "/")
	if c.request.Subresource != "" {
		path = strings.TrimSuffix(path, "/"+c.request.Subresource)
	}
	token := c.RivalToken
	if token == "" {
		token = bearerToken(c.in)
	}
	r := (&http.Request{
		Method: http.MethodPatch,
		URL:    &url.URL{Path: path, RawQuery: "fieldManager=" + faults.RivalFieldManager},
		Header: http.Header{
			"Authorization": {"Bearer " + token},
			"Accept":        {"application/json"},
			"Content-Type":  {string(types.JSONPatchType)},
		},
	}).WithContext(c.in.Context())
	rival := c.newCall(r, Rival, []byte(patch))
	return rival.record(rival.send())
}

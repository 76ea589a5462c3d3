package proxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/faults"
)

// digest stands for its parts in the trace.
func digest(parts ...[]byte) string {
	hash := sha256.New()
	var buffer [sha256.Size]byte
	for _, part := range parts {
		hash.Write(binary.BigEndian.AppendUint64(buffer[:0], uint64(len(part))))
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(buffer[:0])[:8])
}

// causeText says why a caller got no answer. Every cause has a fixed text.
func causeText(cause error) string {
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return "the caller gave up"
	}
	return cause.Error()
}

const maxMessage = 2000

// hostDetail matches what differs from one machine or run to the next in the errors of package net.
var hostDetail = regexp.MustCompile(`(?:\b\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-fA-F:.]+\]|\blocalhost):\d+|\bunix \S*[^\s:]`)

// failureText is the message of a failed request, fit for the trace.
func failureText(r *faults.Request, code int, status summary) string {
	if status.Message == "" || carriesSecrets(r) {
		return cmp.Or(status.Reason, http.StatusText(code))
	}
	text := hostDetail.ReplaceAllLiteralString(status.Message, "<address>")
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}

// carriesSecrets finds the requests whose failures must not be quoted: validation and webhooks repeat
// the values that they reject.
func carriesSecrets(r *faults.Request) bool {
	return r.Resource == "secrets" || r.Resource == "tokenreviews" || r.Subresource == "token"
}

package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/httpstream"
)

// maxBody is far above what the API server accepts, so that its own limit is the one callers meet. It
// also bounds a watch event.
const maxBody = 64 << 20

// errUnreachable stands for every error of a transport, whose text would name addresses.
var errUnreachable = errors.New("the server could not be reached, or broke the connection")

// answer is a server's response. It has a stream instead of a body if it stays open, as a watch does.
type answer struct {
	code   int
	header http.Header
	body   []byte
	stream io.ReadCloser
}

// readBody returns false if it has had to answer the request itself.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.ContentLength == 0 {
		return nil, true
	}
	body, err := readAll(http.MaxBytesReader(w, r.Body, maxBody), r.ContentLength)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		statusAnswer(apierrors.NewRequestEntityTooLargeError("limit is " + strconv.Itoa(maxBody))).write(w)
		return nil, false
	}
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return body, true
}

func readAll(r io.Reader, length int64) ([]byte, error) {
	if length < 0 || length > maxBody {
		return io.ReadAll(r)
	}
	data := make([]byte, length)
	_, err := io.ReadFull(r, data)
	return data, err
}

// forward sends a copy of in to target.
func forward(transport http.RoundTripper, in *http.Request, target *url.URL, body []byte, staysOpen bool) (answer, error) {
	out := (&http.Request{Method: in.Method, URL: target, Header: in.Header.Clone()}).WithContext(in.Context())
	dropHopHeaders(out.Header)
	if httpstream.IsUpgradeRequest(in) {
		out.Header["Connection"], out.Header["Upgrade"] = in.Header["Connection"], in.Header["Upgrade"]
	}
	// Answers are read here, and compressing them would only cost time.
	out.Header.Set("Accept-Encoding", "identity")
	if len(body) > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
		out.ContentLength = int64(len(body))
	}
	response, err := transport.RoundTrip(out)
	if err != nil {
		return answer{}, transportError(in)
	}
	result := answer{code: response.StatusCode, header: response.Header}
	if result.code == http.StatusSwitchingProtocols {
		result.stream = response.Body
		return result, nil
	}
	dropHopHeaders(result.header)
	if staysOpen && result.code == http.StatusOK {
		result.stream = response.Body
		return result, nil
	}
	defer response.Body.Close()
	if in.Method == http.MethodHead {
		return result, nil
	}
	if result.body, err = readAll(response.Body, response.ContentLength); err != nil {
		return answer{}, transportError(in)
	}
	return result, nil
}

func transportError(in *http.Request) error {
	if err := in.Context().Err(); err != nil {
		return err
	}
	return errUnreachable
}

// dropHopHeaders removes what concerns one connection only.
func dropHopHeaders(header http.Header) {
	for _, name := range [...]string{
		"Connection", "Content-Length", "Expect", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te",
		"Trailer", "Transfer-Encoding", "Upgrade", StackHeader,
	} {
		delete(header, name)
	}
}

func statusAnswer(err *apierrors.StatusError) answer {
	status := err.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status) // A Status always encodes.
	header := http.Header{"Content-Type": {runtime.ContentTypeJSON}, "Cache-Control": {"no-cache, private"}}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return answer{code: int(status.Code), header: header, body: body}
}

func (a answer) writeHeader(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.code)
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
	a.writeHeader(w)
	_, _ = w.Write(a.body)
}

func (a answer) failed() bool { return a.code >= http.StatusBadRequest }

func (a answer) mediaType() string { return mediaType(a.header) }

func (a *answer) close() {
	if a.stream != nil {
		a.stream.Close()
	}
}

func mediaType(header http.Header) string {
	media, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(media))
}

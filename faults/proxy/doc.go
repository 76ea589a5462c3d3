// Package proxy applies a [faults.Set] to HTTP traffic. [NewAPI] stands between controllers and the API
// server, and [NewWebhook] between the API server and webhook servers. Both add a small seeded latency
// and record every call.
//
// They are plain handlers: whoever serves them chooses the address, TLS and the HTTP version. They break
// a call by panicking with [net/http.ErrAbortHandler], which closes an HTTP/1.1 connection and resets an
// HTTP/2 stream, so no middleware may recover from that.
package proxy

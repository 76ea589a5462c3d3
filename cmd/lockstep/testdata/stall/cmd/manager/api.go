package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

var client = func() *http.Client {
	authority, _ := os.ReadFile(account + "ca.crt")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
}()

type object = map[string]any

func send(method, path string, body any) (io.ReadCloser, error) {
	content, _ := json.Marshal(body)
	if body == nil {
		content = nil
	}
	request, _ := http.NewRequest(method, "https://"+os.Getenv("KUBERNETES_SERVICE_HOST")+":"+os.Getenv("KUBERNETES_SERVICE_PORT")+path, bytes.NewReader(content))
	token, _ := os.ReadFile(account + "token")
	request.Header.Set("Authorization", "Bearer "+string(token))
	request.Header.Set("Content-Type", "application/apply-patch+yaml")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		response.Body.Close()
		return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return response.Body, nil
}

func call(method, path string, body, answer any) error {
	stream, err := send(method, path, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	return json.NewDecoder(stream).Decode(answer)
}

func apply(path, manager string, body object, answer any) error {
	return call(http.MethodPatch, path+"?force=true&fieldManager="+manager, body, answer)
}

// watch tells of every object at first, and then of each change.
func watch(path string, tell func(metadata)) {
	for ; ; time.Sleep(time.Second) {
		stream, err := send(http.MethodGet, path+"?watch=true", nil)
		if err != nil {
			continue
		}
		var event struct{ Object struct{ Metadata metadata } }
		for events := json.NewDecoder(stream); events.Decode(&event) == nil; {
			tell(event.Object.Metadata)
		}
		stream.Close()
	}
}

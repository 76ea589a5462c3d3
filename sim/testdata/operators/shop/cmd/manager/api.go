package main

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

var client = sync.OnceValue(func() *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(account + "ca.crt")))
	return &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
})

func patch(path, kind, body string) bool {
	url := "https://" + os.Getenv("KUBERNETES_SERVICE_HOST") + ":" + os.Getenv("KUBERNETES_SERVICE_PORT") + path
	request, _ := http.NewRequest(http.MethodPatch, url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+read(account+"token"))
	request.Header.Set("Content-Type", "application/"+kind+"-patch+json")
	response, err := client().Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

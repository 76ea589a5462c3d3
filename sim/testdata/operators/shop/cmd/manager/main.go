// Command manager is an operator that writes what its pod gives it into the ConfigMap seen.
package main

import (
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"os"
	"strings"
	"time"
)

var version = "none"

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func main() {
	mode := func() string { return read("/etc/shop/mode") }
	if mode() == "exit" {
		log.Fatal("the mode is exit")
	}
	_, err := os.Stat("/left-behind")
	freshRoot := err != nil && os.WriteFile("/left-behind", nil, 0o600) == nil
	_ = os.WriteFile("/scratch/starts", []byte(read("/scratch/starts")+"|"), 0o600)
	if mode() != "sick" {
		go serveWebhook(mode() != "unpublished")
	}
	go func() {
		log.Fatal(http.ListenAndServe(":8081", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/healthz" && mode() == "sick" {
				w.WriteHeader(http.StatusInternalServerError)
			}
		})))
	}()
	hostname, _ := os.Hostname()
	var written map[string]string
	for ; ; time.Sleep(time.Second) {
		seen := map[string]string{
			"version": version, "args": strings.Join(os.Args, " "), "namespace": os.Getenv("NAMESPACE"), "extra": os.Getenv("EXTRA"), "pod": hostname,
			"mode": mode(), "firstMode": read("/etc/first-mode"), "password": os.Getenv("PASSWORD"), "starts": read("/scratch/starts"),
			"freshRoot": map[bool]string{true: "yes"}[freshRoot], "region": get("http://cloud/"),
		}
		body, _ := json.Marshal(map[string]map[string]string{"data": seen})
		if !maps.Equal(seen, written) && patch("/api/v1/namespaces/shop/configmaps/seen", "merge", string(body)) {
			written = seen
		}
	}
}

func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

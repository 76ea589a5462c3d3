package intercept_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/intercept"
)

func ExampleStart() {
	// In a suite, the config is the one that envtest's Start returns.
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	proxy, err := intercept.Start(&rest.Config{Host: server.URL})
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()

	err = proxy.Inject(faults.Fault{Name: "down", Request: &faults.RequestMatcher{From: "widget"}, Do: faults.Error, Code: 503})
	if err != nil {
		log.Fatal(err)
	}
	client := kubernetes.NewForConfigOrDie(proxy.Config("widget"))
	_, err = client.CoreV1().Pods("default").Get(context.Background(), "web", metav1.GetOptions{})
	fmt.Println(err)
	// Output: injected by fault "down"
}

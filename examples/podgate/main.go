// Command podgate is a small operator that holds pods back until it has registered them, as a load
// balancer's controller does. Its webhook gives each labelled pod a readiness gate, and its reconciler opens
// the gate once the containers are ready. With -lose-retries it has a bug that only a failed write shows.
package main

import (
	"flag"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func main() {
	var webhooks webhook.Options
	options := ctrl.Options{}
	flag.IntVar(&webhooks.Port, "webhook-port", 9443, "the webhook's port")
	flag.StringVar(&webhooks.CertDir, "cert-dir", "", "the folder with tls.crt and tls.key")
	flag.StringVar(&options.HealthProbeBindAddress, "health-address", ":8081", "where /readyz is served")
	loseRetries := flag.Bool("lose-retries", false, "log a failed status write, and do not try again")
	flag.Parse()
	ctrl.SetLogger(klog.Background())

	options.WebhookServer = webhook.NewServer(webhooks)
	operator, err := newOperator(ctrl.GetConfigOrDie(), options, *loseRetries)
	if err == nil {
		err = operator.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "podgate:", err)
		os.Exit(1)
	}
}

func newOperator(config *rest.Config, options ctrl.Options, loseRetries bool) (manager.Manager, error) {
	options.Metrics.BindAddress = "0"
	operator, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	if err := ctrl.NewControllerManagedBy(operator).For(&corev1.Pod{}).Complete(&registrar{client, loseRetries}); err != nil {
		return nil, err
	}
	if err := ctrl.NewWebhookManagedBy(operator, &corev1.Pod{}).WithDefaulter(gatekeeper{}).Complete(); err != nil {
		return nil, err
	}
	return operator, operator.AddReadyzCheck("webhook", operator.GetWebhookServer().StartedChecker())
}

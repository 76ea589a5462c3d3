// Command webhook runs cert-manager's own webhook server.
package main

import (
	"log"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/cert-manager/cert-manager/internal/webhook"
	"github.com/cert-manager/cert-manager/pkg/webhook/options"
)

func main() {
	config, err := options.NewWebhookConfiguration()
	if err != nil {
		log.Fatal(err)
	}
	options.AddConfigFlags(pflag.CommandLine, config)
	pflag.Parse()
	controllerlog.SetLogger(klog.Background())
	server, err := webhook.NewCertManagerWebhookServer(klog.Background(), *config)
	if err != nil {
		log.Fatal(err)
	}
	if err := server.Run(signals.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

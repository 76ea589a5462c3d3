// Command manager runs the shop operator.
package main

import (
	"log"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/lockstep/lockstep/sim/testdata/shop"
)

func main() {
	ctrl.SetLogger(klog.Background())
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	if err == nil {
		err = shop.Register(manager, manager.GetClient())
	}
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	log.Fatal(err)
}

package proxy

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("the stack of a request", func() {
	const (
		helper    = "example.com/op/controller.(*AppReconciler).ensure example.com/op/controller/ensure.go 12"
		reconcile = "example.com/op/controller.(*AppReconciler).Reconcile example.com/op/controller/app.go 40"
		wrapper   = "example.com/op/util.(*retryingClient).Update example.com/op/util/client.go 7"
		typed     = "example.com/op/clientset/typed/v1.(*apps).Get example.com/op/clientset/typed/v1/app.go 70"
		spec      = "example.com/op/controller.init.func1 example.com/op/controller/app_test.go 90"
		must      = "example.com/op/test/util.MustCreate example.com/op/test/util/util.go 5"
		informer  = "k8s.io/client-go/tools/cache.(*ListWatch).List k8s.io/client-go@v0.35.0/tools/cache/listwatch.go 9"

		worker = "sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Start.func1.1 controller.go 1"
		node   = "github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3 suite.go 1"
		group  = "k8s.io/apimachinery/pkg/util/wait.(*Group).Start.func1 wait.go 1"
	)
	DescribeTable("says who makes it, and where", func(from string, frames []string, by trace.Role, controller, site string) {
		header := http.Header{}
		for _, frame := range frames {
			header.Add(StackHeader, strings.ReplaceAll(frame, " ", "\t"))
		}
		request := faults.Request{From: from}
		stackOf(header).describe(&request)
		Expect(request).To(Equal(faults.Request{From: from, By: by, Controller: controller, Site: site}))
	},
		Entry("a controller's worker", faults.Test, []string{helper, reconcile, worker}, trace.ByController, "AppReconciler", "example.com/op/controller/ensure.go:12"),
		Entry("through the module's own clients", faults.Test, []string{typed, wrapper, reconcile, worker}, trace.ByController, "AppReconciler", "example.com/op/controller/app.go:40"),
		Entry("a type without a name of its own", faults.Test, []string{"example.com/op/app.(*Reconciler[...]).Reconcile app.go 4", worker}, trace.ByController, "app.Reconciler", "app.go:4"),
		Entry("a spec", faults.Test, []string{must, spec, node}, trace.BySpec, "", "example.com/op/test/util/util.go:5"),
		Entry("a goroutine of a spec", faults.Test, []string{spec, spec}, trace.BySpec, "", "example.com/op/controller/app_test.go:90"),
		Entry("a controller that a spec has started", faults.Test, []string{helper, spec, spec}, trace.ByController, "", "example.com/op/controller/ensure.go:12"),
		Entry("a Reconcile that a spec calls", faults.Test, []string{reconcile, spec, node}, trace.ByDirectReconcile, "AppReconciler", "example.com/op/controller/app.go:40"),
		Entry("an informer", faults.Test, []string{informer, group}, trace.ByController, "", "k8s.io/client-go@v0.35.0/tools/cache/listwatch.go:9"),
		Entry("a program of a scenario", "op/0", []string{reconcile, "main.main main.go 1"}, trace.ByController, "", "example.com/op/controller/app.go:40"),
		Entry("a program without the hooks", "op/0", nil, trace.ByController, "", ""),
		Entry("a header that is not ours", "op/0", []string{"a b", ""}, trace.ByController, "", ""),
	)
})

package logs

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports/trace"
)

func TestErrorsOfEachLogger(t *testing.T) {
	origin := time.Date(2030, 1, 1, 0, 0, 10, 0, time.UTC)
	for _, format := range []string{
		`E0101 00:00:SS.000000       1 controller.go:474] "Reconciler error" err="no \"disk\"" name="a"`,
		"2030-01-01T00:00:SSZ\tERROR\tReconciler error\t" + `{"name": "a", "error": "no \"disk\""}`,
		`{"level":"error","ts":"2030-01-01T00:00:SSZ","msg":"Reconciler error","error":"no \"disk\""}`,
		`{"level":"error","ts":18934560SS.0,"msg":"no \"disk\""}`,
		`time="2030-01-01T00:00:SSZ" level=error msg="no \"disk\"" name=a`,
	} {
		var log string
		for _, second := range []string{"05", "11", "12", "20"} {
			log += strings.ReplaceAll(format, "SS", second) + "\n" + `{"level":"info","ts":"2030-01-01T00:00:30Z","msg":"an error is over"}` + "\n"
		}
		folder := fstest.MapFS{"shop-0.log": {Data: []byte(log)}, "kube-scheduler-0.log": {Data: []byte(log)}}
		gomega.NewWithT(t).Expect(Errors(folder, origin)).To(gomega.ConsistOf(trace.LoggedError{
			Process: "shop/0", Message: `no "disk"`, Count: 3, First: time.Second, Last: 10 * time.Second, LongestGap: 8 * time.Second,
		}), format)
	}
}

package expr_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/expr"
)

func TestExpr(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "CEL")
}

func eval(source string) (bool, error) {
	compiled, err := expr.Compile(source, expr.Self, expr.OldSelf)
	if err != nil {
		return false, err
	}
	return compiled.Eval(expr.Vars{expr.Self: map[string]any{"ready": int64(3), "cpu": "500m", "many": make([]any, 500), "text": strings.Repeat("a", 100_000)}})
}

var _ = Describe("An expression", func() {
	DescribeTable("holds",
		func(source string) { Expect(eval(source)).To(BeTrue()) },
		Entry("with integer arithmetic", "self.ready % 2 == 1"),
		Entry("with Kubernetes' libraries", "quantity(self.cpu).isLessThan(quantity('1')) && [1, 2].isSorted()"),
		Entry("with optional fields", "self.?absent.orValue(0) == 0"),
	)

	DescribeTable("gives the reason why it has no value",
		func(source, reason string) { Expect(eval(source)).Error().To(MatchError(ContainSubstring(reason))) },
		Entry("a missing field", "self.absent == 1", "absent"),
		Entry("a missing variable", "oldSelf.ready == 1", "oldSelf"),
		Entry("another type", "self.ready", "true or false"),
		Entry("bad syntax", "self.ready = 3", "at 1:12"),
		Entry("an unknown name", "other.ready", `unknown name "other"`),
	)

	It("is cut short when it costs too much", func() {
		Expect(eval("self.many.all(a, self.text.startsWith(self.text))")).Error().To(MatchError(expr.ErrTooCostly))
	})

	It("knows which variables it reads", func() {
		compiled, err := expr.Compile("has(self.a)", expr.Self, expr.OldSelf)
		Expect(err).NotTo(HaveOccurred())
		Expect(compiled.Uses(expr.Self)).To(BeTrue())
		Expect(compiled.Uses(expr.OldSelf)).To(BeFalse())
	})
})

package history

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports/trace"
)

func TestANameThatIsUsedAgainIsAnotherObject(t *testing.T) {
	g := NewWithT(t)
	x := Of([]trace.Event{
		{Header: &trace.Header{}},
		{At: 1 * time.Second, Object: &trace.Object{Name: "a", UID: "old", Content: []byte(`{"size":"odd","colour":"red"}`)}},
		{At: 2 * time.Second, Object: &trace.Object{Name: "a", UID: "old", Deleted: true}},
		{At: 3 * time.Second, Object: &trace.Object{Name: "a", UID: "new"}},
	})
	g.Expect(x.Objects).To(HaveLen(2))
	g.Expect(x.ByUID("old").Last().Previous).To(BeIdenticalTo(x.Versions[0]))
	g.Expect(x.ByUID("new").Last().Previous).To(BeNil())
	g.Expect(x.AliveAt(time.Second)).To(HaveExactElements(HaveField("UID", "old")))
	g.Expect(x.AliveAt(2 * time.Second)).To(BeEmpty())
	g.Expect(x.AliveAt(time.Hour)).To(HaveExactElements(HaveField("UID", "new")))
	g.Expect(x.Between(2, 3)).To(HaveExactElements(HaveField("Deleted", true)))

	type content struct {
		Size   int
		Colour string
	}
	g.Expect(*As[content](x.Versions[0])).To(Equal(content{Colour: "red"}))
}

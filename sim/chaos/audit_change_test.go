package chaos

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("takes a spec for the same after an operator's update has dropped its empty values", func() {
	var applied, updated any
	Expect(json.Unmarshal([]byte(`{"exporter": {"enabled": false, "image": "a", "port": 0}, "env": [{"name": "b", "value": ""}], "args": []}`), &applied)).To(Succeed())
	Expect(json.Unmarshal([]byte(`{"exporter": {"image": "a", "resources": {}}, "env": [{"name": "b"}]}`), &updated)).To(Succeed())
	Expect(withoutEmpty(applied)).To(Equal(withoutEmpty(updated)))
	Expect(withoutEmpty(applied)).To(HaveKeyWithValue("exporter", map[string]any{"image": "a"}))
})

package main

import (
	"io/fs"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("the kubeconfig of up", func() {
	var path string
	BeforeEach(func() {
		path = filepath.Join(GinkgoT().TempDir(), "new", "kubeconfig")
		Expect(prepareKubeconfig(path)).To(Equal(path))
	})

	It("is not there during the boot, and then is whole and private", func() {
		Expect(os.ReadDir(filepath.Dir(path))).To(BeEmpty())
		Expect(publishKubeconfig(path, []byte("ours"))).To(Succeed())
		Expect(os.ReadFile(path)).To(BeEquivalentTo("ours"))
		Expect(os.Stat(path)).To(HaveField("Mode()", fs.FileMode(0o600)))
		Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))
	})

	It("does not replace a file that has come meanwhile", func() {
		Expect(os.WriteFile(path, []byte("theirs"), 0o600)).To(Succeed())
		Expect(publishKubeconfig(path, []byte("ours"))).To(MatchError(ContainSubstring("exists")))
		Expect(os.ReadFile(path)).To(BeEquivalentTo("theirs"))
	})
})

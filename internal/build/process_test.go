package build

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	testclock "k8s.io/utils/clock/testing"
)

// shellWithChild stands in for the go command and its compiler. Its output ends once both are gone.
func shellWithChild(ctx context.Context, output *os.File) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", "sleep 600 & echo started; wait")
	cmd.Stdout = output
	return cmd
}

const asParent = "LOCKSTEP_TEST_AS_PARENT"

func TestMain(m *testing.M) {
	if os.Getenv(asParent) != "" {
		_ = runGuarded(shellWithChild(context.Background(), os.Stdout))
		return
	}
	os.Exit(m.Run())
}

var _ = Describe("a command and its children", func() {
	var output *os.File
	var reader *bufio.Reader

	BeforeEach(func() {
		read, write, err := os.Pipe()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(read.Close)
		Expect(read.SetDeadline(time.Now().Add(time.Minute))).To(Succeed())
		output, reader = write, bufio.NewReader(read)
	})

	It("end when the context does", func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		ended := make(chan error)
		go func() { ended <- runGuarded(shellWithChild(ctx, output)) }()
		Expect(reader.ReadString('\n')).To(Equal("started\n"))
		cancel()
		Expect(<-ended).To(HaveOccurred())
		Expect(output.Close()).To(Succeed())
		Expect(io.ReadAll(reader)).To(BeEmpty())
	})

	It("end when their parent is killed", func() {
		parent := exec.Command(os.Args[0])
		parent.Env, parent.Stdout = append(os.Environ(), asParent+"=1"), output
		Expect(parent.Start()).To(Succeed())
		Expect(output.Close()).To(Succeed())
		Expect(reader.ReadString('\n')).To(Equal("started\n"))
		Expect(parent.Process.Kill()).To(Succeed())
		Expect(parent.Wait()).NotTo(Succeed())
		Expect(io.ReadAll(reader)).To(BeEmpty())
	})
})

var _ = Describe("progress", func() {
	It("is silent without work, then counts it now and then", func() {
		log, clock := gbytes.NewBuffer(), testclock.NewFakePassiveClock(time.Time{})
		task := newProgress(log, clock).newTask("widget", "here", "soon")
		say := func(after time.Duration, text string) {
			clock.SetTime(clock.Now().Add(after))
			Expect(task.Write([]byte(text))).To(Equal(len(text)))
		}
		task.finish()
		say(reportEvery, "go: downloading example.test/a v1.0.0\n")
		say(time.Second, "example.test/a\nexample.")
		say(reportEvery, "test/b\n# example.test/b\nb.go:1: \x1b[31mbad\n")
		task.finish()
		Expect(string(log.Contents())).To(Equal("Building widget from here (soon)\n" +
			"  widget: 1 modules downloaded, 20s\n  widget: 2 packages compiled, 41s\nBuilt widget in 41s\n"))
		Expect(task.complaints).To(Equal([]string{"# example.test/b", `b.go:1: \x1b[31mbad`}))
	})
})

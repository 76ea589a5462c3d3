// Package flaky has a spec that trusts a worker to be quick, among goroutines that do not matter.
package flaky

import (
	"context"
	"fmt"
	"math/rand"
	"os"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestFlaky(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Flaky")
}

var _ = BeforeSuite(func() {
	Expect(os.Getenv("BREAK_SET_UP")).To(BeEmpty())
	time.Sleep(time.Minute)
	fmt.Println("set up with", rand.Int())
})

type store struct {
	sync.Mutex
	items int
}

func (s *store) add() {
	s.Lock()
	defer s.Unlock()
	s.items++
}

func (s *store) count() int {
	s.Lock()
	defer s.Unlock()
	return s.items
}

func work(queue <-chan int, s *store) {
	for range queue {
		s.add()
	}
}

func heartbeat(ctx context.Context, s *store) {
	for ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
		s.add()
	}
}

var _ = Describe("a worker", func() {
	It("gets there in the end", func() {
		fmt.Println("seeded with", rand.Int())
		queue, s := make(chan int, 1), new(store)
		defer close(queue)
		go work(queue, s)
		queue <- 1
		Eventually(s.count, time.Minute).Should(Equal(1))
	})

	It("is done after a tenth of a second", func(ctx context.Context) {
		queue, s := make(chan int, 1), new(store)
		defer close(queue)
		go work(queue, s)
		go heartbeat(ctx, new(store))
		go heartbeat(ctx, new(store))
		for i := range 20 {
			queue <- i
			time.Sleep(100 * time.Millisecond)
			Expect(s.count()).To(Equal(i + 1))
		}
	})

	PIt("is pending")
})

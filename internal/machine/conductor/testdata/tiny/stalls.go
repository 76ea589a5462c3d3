package main

import (
	"log"
	"math/rand"
	"os"
	"sync"
	"time"
)

// names is seeded as apimachinery's source for generateName is.
var names, fixed = rand.New(rand.NewSource(time.Now().UnixNano())), rand.New(rand.NewSource(1))

func init() {
	parts["names"] = func() {
		must(tell("booted").Read(make([]byte, 1)))
		say(names.Int(), fixed.Int())
	}
	parts["instants"] = instants
	parts["spinner"] = func() {
		ping := make(chan int)
		go func() {
			for range ping {
			}
		}()
		for {
			ping <- 1
		}
	}
	parts["race"] = race
}

// instants reads the clock around each way in which client-go's recorders hand an Event on.
func instants() {
	queue, seen := make(chan int, 1), map[int64]bool{}
	for _, handOn := range []func(){func() {}, func() { queue <- 1 }, func() { <-queue }, func() { go func() {}() }} {
		handOn()
		seen[time.Now().UnixNano()] = true
	}
	say(len(seen))
}

// race has two bugs that need a goroutine to be slow: one trusts a sleep, and one lets go of a lock too soon.
func race() {
	var mu sync.Mutex
	var late, lost int
	for range 300 {
		if os.Getenv("NOISE") != "" {
			log.New(must(os.Create("/noise")), "", log.LstdFlags).Print("round")
			noise()
		}
		done := make(chan int, 1)
		go slowWorker(done)
		time.Sleep(10 * time.Millisecond)
		late += 1 - len(done)

		count := 0
		var both sync.WaitGroup
		both.Go(func() { addOne(&mu, &count) })
		both.Go(func() { addOne(&mu, &count) })
		both.Wait()
		lost += 2 - count
	}
	say("late", late > 0, "lost", lost > 0)
}

func slowWorker(done chan int) {
	time.Sleep(time.Millisecond)
	done <- 1
}

func addOne(mu *sync.Mutex, count *int) {
	mu.Lock()
	seen := *count
	mu.Unlock()
	mu.Lock()
	*count = seen + 1
	mu.Unlock()
}

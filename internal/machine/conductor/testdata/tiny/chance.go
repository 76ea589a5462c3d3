package main

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"iter"
	"maps"
	"math/rand"
	randv2 "math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

func init() {
	parts["chance"] = chance
	parts["streams"] = func() {
		if os.Getenv("NOISE") != "" {
			cryptorand.Text()
		}
		say(rand.Int(), randv2.Int())
	}
	parts["clock-seeds"] = clockSeeds
	parts["pointer-map"] = pointerMap
	parts["busy-wait"] = func() {
		closed, first, second := make(chan int), make(chan int), make(chan int)
		close(closed)
		go close(first)
		for waiting := true; waiting; {
			select {
			case <-first:
				waiting = false
			case <-closed:
			}
		}
		go close(second)
		for waiting := true; waiting; {
			select {
			case <-second:
				waiting = false
			default:
			}
		}
		say("released")
	}
}

var garbage [][]byte

// noise is what a higher log level does: it allocates, makes maps and causes collections.
func noise() {
	if os.Getenv("NOISE") == "" {
		return
	}
	for range map[int]int{1: 1, 2: 2} {
		garbage = append(garbage[:min(len(garbage), 50)], make([]byte, 1<<20), make([]byte, 16))
	}
}

// chance prints all that is random in an ordinary Go program.
func chance() {
	var order []int
	var mu sync.Mutex
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			runtime.LockOSThread()
			for range 3 {
				noise()
				mu.Lock()
				order = append(order, i)
				mu.Unlock()
				time.Sleep(time.Millisecond)
			}
		})
	}
	all.Wait()
	say("goroutines", order)

	ready := make(chan int)
	close(ready)
	var cases []int
	for range 40 {
		select {
		case <-ready:
			cases = append(cases, 0)
		case <-ready:
			cases = append(cases, 1)
		}
	}
	say("select", cases)

	byNumber, byPointer, byInterface := map[int]bool{}, map[*[2]int]bool{}, map[any]int{}
	for i := range 100 {
		noise()
		byNumber[i], byPointer[&[2]int{i}], byInterface[&[2]int{i}] = true, true, i
	}
	say("map", slices.Collect(maps.Keys(byNumber)))
	var pointed []int
	next, _ := iter.Pull(maps.Keys(byPointer))
	for key, ok := next(); ok; key, ok = next() {
		pointed = append(pointed, key[0])
	}
	say("pointers", pointed, slices.Collect(maps.Values(byInterface)))
	say("math", rand.Int(), randv2.Int())
	say("crypto", cryptorand.Text())
	say("temporary", must(os.MkdirTemp(".", "")))
}

// clockSeeds prints two draws with each seed, the second an hour later.
func clockSeeds() {
	now := time.Now()
	for _, seed := range []int64{now.UnixNano(), now.UnixNano() + 5, now.UnixMicro(), now.UnixMilli(), now.Unix()} {
		var words [32]byte
		binary.LittleEndian.PutUint64(words[8:], uint64(seed))
		for _, draw := range []func() uint64{
			func() uint64 { return rand.New(rand.NewSource(seed)).Uint64() },
			func() uint64 { return randv2.NewPCG(0, uint64(seed)).Uint64() },
			func() uint64 { return randv2.NewChaCha8(words).Uint64() },
		} {
			first := draw()
			time.Sleep(time.Hour)
			say(first, draw())
		}
	}
}

// pointerMap checks the language's rules for a map that changes while it is walked.
func pointerMap() {
	m := map[*int]int{}
	var keys []*int
	for i := range 100 {
		keys = append(keys, new(int))
		m[keys[i]] = i
	}
	visited, stale := 0, 0
	for key, value := range m {
		if visited++; visited > 1 && value != -1 {
			stale++
		}
		for i, other := range keys {
			if _, present := m[other]; present && other != key && visited == 1 {
				if m[other] = -1; len(m) > 10 {
					delete(m, keys[i])
				}
			}
		}
	}
	say(visited, stale)
}

package reactor

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
)

// lockOf returns the lock that fake holds while it runs a reactor. A fault lets go of it while it waits,
// or one held call would stop every other. The importer chooses the version of client-go, and unlocking
// wrongly is fatal, so the answer comes from trying it on a spare Fake.
func lockOf(fake *clienttesting.Fake) sync.Locker {
	var lock sync.Locker
	var spare clienttesting.Fake
	spare.AddReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		switch {
		case spare.TryLock():
			spare.Unlock()
			lock = noLock{}
		case spare.TryRLock():
			spare.RUnlock()
			lock = fake.RLocker()
		default:
			lock = &fake.RWMutex
		}
		return true, nil, nil
	})
	_, _ = spare.Invokes(clienttesting.ActionImpl{}, nil)
	return lock
}

type noLock struct{}

func (noLock) Lock()   {}
func (noLock) Unlock() {}

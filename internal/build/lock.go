package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

var errLocked = errors.New("another build holds the lock")

// tryLock takes a key's lock or returns errLocked. The kernel frees it if the process dies. Lock files are
// never removed: two processes could then lock two files of one name.
func (c cache) tryLock(key string) (unlock func(), err error) {
	if err := os.MkdirAll(c.path(locksFolder), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(c.path(locksFolder, key), os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	return func() { file.Close() }, nil
}

// lock waits for a key's lock. It polls, because a blocking flock cannot be cancelled.
func (b *Builder) lock(ctx context.Context, key, name string) (unlock func(), err error) {
	const (
		interval     = 100 * time.Millisecond
		quietRetries = 10
	)
	for retries := 0; ; retries++ {
		unlock, err := b.cache.tryLock(key)
		if !errors.Is(err, errLocked) {
			return unlock, err
		}
		if retries == quietRetries {
			b.progress.printf("Waiting for another run that is building %s", name)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(interval):
		}
	}
}

// inWorkDir calls work with a key's lock held and an empty folder, which is removed afterwards.
func (b *Builder) inWorkDir(ctx context.Context, key, name string, work func(dir string) error) error {
	unlock, err := b.lock(ctx, key, name)
	if err != nil {
		return err
	}
	defer unlock()
	dir := b.cache.path(workFolder, key)
	if err := emptyDir(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

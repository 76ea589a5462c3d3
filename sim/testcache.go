package sim

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// packageDir is where go test starts a test binary, which may move later.
var packageDir, _ = os.Getwd()

// keepOutOfTestCache stops go test from caching the result of this process. It keeps a file in dir for that.
//
// The go command sees only the files that a test opens itself, and of those only the ones in the test's module. A
// run also depends on what the compiler, the chart renderer and the controllers read, wherever that is. So the test
// opens a file that is dated in the future, since no result is cached that rests on so new a file.
func keepOutOfTestCache(dir string) error {
	future := filepath.Join(dir, "no-test-cache")
	file, err := os.OpenFile(future, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	file.Close()
	if err := os.Chtimes(future, time.Time{}, time.Now().AddDate(1, 0, 0)); err != nil {
		return err
	}
	// The go command takes a path for one in the module if it begins so.
	resolved, err := filepath.EvalSymlinks(packageDir)
	if err != nil {
		return err
	}
	_, err = os.ReadFile(packageDir + strings.Repeat("/..", strings.Count(resolved, "/")) + future)
	return err
}

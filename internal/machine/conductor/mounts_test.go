package conductor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/machine/child"
)

func TestPathsLeadWhereTheKernelWouldLeadThem(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, "a/b"), 0o700)
	}
	for link, target := range map[string]string{"up": "..", "a/up": "..", "deep": "a/b", "a/b/absolute": dir + "/a", "loop": "loop", "chain": "deep/absolute/"} {
		if err == nil {
			err = os.Symlink(target, filepath.Join(dir, link))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	onMachine := &process{Spec: Spec{Mounts: []Mount{{"/", "/"}}, WorkDir: dir}}
	inOwnRoot := &process{Spec: Spec{Spec: child.Spec{Dir: dir}, WorkDir: "/"}}
	names := rapid.SampledFrom([]string{"a", "b", "up", "deep", "absolute", "loop", "chain", ".", "..", ""})
	rapid.Check(t, func(t *rapid.T) {
		path := "./" + strings.Join(rapid.SliceOfN(names, 1, 5).Draw(t, "names"), "/")
		if expected, err := filepath.EvalSymlinks(dir + "/" + path); err == nil && onMachine.resolve(path, true) != expected {
			t.Fatalf("it leads to %s, not %s", onMachine.resolve(path, true), expected)
		}
		if _, inside := under(dir, inOwnRoot.outside(inOwnRoot.resolve(path, true))); !inside {
			t.Fatal("it leads out of the process's folder")
		}
	})
}

package simtest

import (
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// EnvtestAssets returns a folder with etcd and kube-apiserver, for an envtest.Environment's
// BinaryAssetsDirectory. It is $KUBEBUILDER_ASSETS if that is set. Otherwise it holds the programs that
// scenarios run on, and lasts until t ends.
func EnvtestAssets(t T) string {
	t.Helper()
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return dir
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := beforeTestTimeout(t.Context())
	defer cancel()
	builder, err := build.New(ctx, build.Options{Progress: os.Stderr})
	must(err)
	dir, err := os.MkdirTemp("", "lockstep-assets-")
	must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	for _, name := range []string{reconcilers.Etcd, reconcilers.APIServer} {
		controller, err := reconcilers.Lookup(name)
		must(err)
		program, err := builder.Build(ctx, controller, "")
		must(err)
		must(os.Symlink(program.Path, filepath.Join(dir, name)))
	}
	return dir
}

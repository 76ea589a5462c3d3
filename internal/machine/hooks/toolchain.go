// Package hooks builds Go programs that can run in virtual time.
//
// It changes no program's source and no installed Go. It hands "go build -overlay" copies of a few files of
// the standard library, each with single lines added (anchors.go lists them all), and a few new files
// (_std and guest). With the hooks switched off, the program is an ordinary one. "make hooks" shows it all as one diff.
package hooks

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Supported says whether programs can be hooked on this platform. Elsewhere they are built as they are.
const Supported = runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")

// Toolchain is the user's Go, with the hooks.
type Toolchain struct {
	// Version is such as go1.26.8.
	Version string
	// Fingerprint changes whenever the same source would build into a different program.
	Fingerprint string
	// Root is where it is installed.
	Root string

	// goroot is what the go command takes for Root: a folder of links to it.
	goroot      string
	overlayFile string
}

// Prepare hooks the Go that the go command selects in the working directory, and keeps the overlay in cacheDir.
func Prepare(ctx context.Context, cacheDir string) (*Toolchain, error) {
	installed, err := findGo(ctx)
	if err != nil {
		return nil, err
	}
	return prepare(installed, cacheDir)
}

// installation is what "go env" says.
type installation struct {
	Root    string `json:"GOROOT"`
	Version string `json:"GOVERSION"`
}

func findGo(ctx context.Context) (installation, error) {
	var found installation
	output, err := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION").Output()
	var failed *exec.ExitError
	switch {
	case errors.As(err, &failed):
		return found, fmt.Errorf("go env: %w: %s", err, failed.Stderr)
	case err != nil:
		return found, fmt.Errorf("building controllers needs Go (https://go.dev/dl): %w", err)
	}
	return found, json.Unmarshal(output, &found)
}

func prepare(installed installation, cacheDir string) (*Toolchain, error) {
	files := overlay{}
	if Supported {
		if version.IsValid(installed.Version) && version.Compare(installed.Version, "go1.26") < 0 {
			return nil, fmt.Errorf("%s is too old for the runtime hooks. %s", installed.Version, wayOut())
		}
		var err error
		if files, err = hookedFiles(installed.Root, runtime.GOARCH); err != nil {
			return nil, installed.misfit(err)
		}
	}
	identity := []string{installed.Version, runtime.GOOS, runtime.GOARCH}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		identity = append(identity, name, files[name])
	}
	fingerprint := digest(identity...)
	dir, err := filepath.Abs(filepath.Join(cacheDir, "hooks", digest(fingerprint, installed.Root, guestImport)))
	if err != nil {
		return nil, err
	}
	t := &Toolchain{installed.Version, fingerprint, installed.Root, filepath.Join(dir, "goroot"), filepath.Join(dir, "overlay.json")}
	if _, err := os.Stat(t.overlayFile); err == nil {
		return t, nil
	}
	// The overlay is named after its content, so one that exists has passed this.
	if Supported {
		if err := checkReviewed(installed.Root, runtime.GOARCH); err != nil {
			return nil, installed.misfit(err)
		}
	}
	return t, t.write(dir, files)
}

func (i installation) misfit(cause error) error {
	return fmt.Errorf("the runtime hooks do not fit %s (%w). %s", i.Version, cause, wayOut())
}

// write fills a temporary folder and renames it, so that two runs can do so at once.
func (t *Toolchain) write(dir string, files overlay) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	// An overlay may not replace files in the module cache, where a downloaded toolchain lives.
	// Vet runs in the folder of each package, so the one that the overlay adds must exist.
	if err := mirror(t.Root, filepath.Join(draft, filepath.Base(t.goroot)), "src/"+guestImport); err != nil {
		return err
	}
	replace := map[string]string{}
	for name, content := range files {
		flat := strings.ReplaceAll(name, "/", "_")
		replace[filepath.Join(t.goroot, "src", name)] = filepath.Join(dir, flat)
		if err := os.WriteFile(filepath.Join(draft, flat), []byte(content), 0o600); err != nil {
			return err
		}
	}
	index, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, filepath.Base(t.overlayFile)), index, 0o600); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// mirror makes a folder that links to all that is in another, and has one more folder, which may lie deep inside.
func mirror(from, to, added string) error {
	if err := os.Mkdir(to, 0o700); err != nil || added == "" {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	inner, rest, _ := strings.Cut(added, "/")
	for _, entry := range entries {
		if entry.Name() == inner {
			continue
		}
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return mirror(filepath.Join(from, inner), filepath.Join(to, inner), rest)
}

// Go returns a go command that runs in dir, with this toolchain and no other.
func (t *Toolchain) Go(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(t.goroot, "bin", "go"), args...)
	cmd.Dir = dir
	// The compiler is quicker if it collects less garbage. The user's own settings come later, and win.
	cmd.Env = append([]string{"GOGC=400", "GOMEMLIMIT=2GiB"}, cmd.Environ()...)
	cmd.Env = append(cmd.Env, "GOROOT="+t.goroot, "GOTOOLCHAIN=local", "CGO_ENABLED=0",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	return cmd
}

// Build returns a "go build" with the hooks. Its output depends on no path and no time zone file of the
// machine. Debug information takes time to build, and stack traces do not need it.
func (t *Toolchain) Build(ctx context.Context, dir string, tags []string, args ...string) *exec.Cmd {
	return t.Go(ctx, dir, slices.Concat([]string{"build"}, t.flags(tags), args)...)
}

// Test is Build for "go test".
func (t *Toolchain) Test(ctx context.Context, dir string, tags []string, args ...string) *exec.Cmd {
	return t.Go(ctx, dir, slices.Concat([]string{"test"}, t.flags(tags), args)...)
}

func (t *Toolchain) flags(tags []string) []string {
	return []string{
		"-overlay=" + t.overlayFile, "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false",
		"-tags=" + strings.Join(append([]string{"timetzdata"}, tags...), ","),
	}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

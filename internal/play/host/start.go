package host

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// life is one start of a process.
type life struct {
	// process is its name as the director spells it.
	process string
	// logStart is where its part of the log begins.
	logStart int64
	// earlier has the logStart of each life before it. It is never changed in place.
	earlier []int64
	covered bool
}

// commonEnv comes after a program's own variables, which win. Nothing else of the user's environment
// reaches a process in virtual time.
var commonEnv = []string{"TZ=UTC"}

// hostname also names a process's folder and its log.
func hostname(process string) string { return logs.Base(process) }

// OwnRootEnv has a hooked program see its working directory as "/".
func OwnRootEnv(process string) string { return guest.HostVariable + "=" + hostname(process) }

// plumbing has how the names of functions begin that only pass a request on.
var plumbing = []string{
	"net/http.", "k8s.io/client-go/rest.", "k8s.io/client-go/gentype.", "k8s.io/client-go/kubernetes/", "k8s.io/client-go/dynamic.",
	"k8s.io/client-go/metadata.", "k8s.io/client-go/transport", "sigs.k8s.io/controller-runtime/pkg/client.",
}

// StackEnv has a hooked program tell the API proxy which line of a module makes each request.
func StackEnv(module string) string {
	return guest.StackVariable + "=" + module + " " + strings.Join(plumbing, " ")
}

func (s *Simulation) startDirector() error {
	start := link.Start{Process: Director, Program: Director, Address: link.DirectorAddress, Args: []string{"virtual"}}
	if s.recipe.RealClock {
		start.Args = []string{"real"}
	}
	// Under the real clock it starts etcd and the API server, and so must see the machine's files.
	return s.launch(start, Executable{Path: s.recipe.Director, Hooked: !s.recipe.RealClock})
}

func (s *Simulation) start(start link.Start) error {
	executable, built := s.recipe.Executables[Build{start.Program, start.Version}]
	if !built {
		return fmt.Errorf("%s %s has not been built", start.Program, start.Version)
	}
	return s.launch(start, executable)
}

func (s *Simulation) launch(start link.Start, executable Executable) error {
	name := hostname(start.Process)
	dir := filepath.Join(s.dir, name)
	spec := conductor.Spec{Name: name, Address: start.Address, Timeless: name == Director}
	command := start.Program
	if container := start.Container; container != nil {
		mounts, err := s.prepareContainer(start)
		if err != nil {
			return err
		}
		command, spec.Hostname, spec.WorkDir, spec.Mounts = container.Command, container.Hostname, path.Join("/", container.WorkDir), mounts
	}
	if err := start.WriteFiles(dir); err != nil {
		return err
	}
	env := slices.Concat(start.Env, commonEnv)
	switch {
	case !executable.Hooked:
		env = append(env, "HOME="+dir, "TMPDIR="+filepath.Join(dir, "tmp"), "PATH="+os.Getenv("PATH"))
	case s.recipe.RealClock:
		env = append(env, OwnRootEnv(start.Process))
	}
	if executable.Hooked {
		// Without it, controller-runtime looks for its kubeconfig's owner in a user database, and exits.
		env = append(env, "HOME=/")
	}
	if executable.Module != "" {
		env = append(env, StackEnv(executable.Module))
	}
	spec.Spec = child.Spec{Path: executable.Path, Args: append([]string{command}, start.Args...), Env: env, Dir: dir, Log: s.logFile(start.Process)}
	if executable.Covered {
		if err := s.cover(&spec); err != nil {
			return err
		}
	}
	current := life{process: start.Process, covered: executable.Covered}
	if log, err := os.Stat(s.logFile(start.Process)); err == nil {
		current.logStart = log.Size()
	}
	if previous, found := s.lives[name]; found {
		current.earlier = append(slices.Clip(previous.earlier), previous.logStart)
	}
	s.lives[name] = current
	defer s.stallThroughout(name)
	return s.processes.Start(spec)
}

package node

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/shell"
)

// runProgram runs a real program for the container's shell. The first at a time that prints to the container's log is
// the container's own process, which steps and probes mean.
func (t *task) runProgram(ctx context.Context, launch shell.Launch) (exit int32) {
	k := t.worker.kubelets
	for retry := firstMountRetry; t.renewTokens() != nil; retry = min(2*retry, maxMountRetry) {
		if !k.pause(ctx, retry) {
			return exitKilled
		}
	}
	program := t.describeProgram(launch)
	defer t.release(program)
	process, err := k.runtime.Start(ctx, program)
	if err != nil {
		return exitKilled // the task has ended, or the cluster
	}
	if !program.IsAside {
		t.log.follow(process)
		t.update(func(*machine, *container) { t.process = process })
	}
	ending := t.attend(ctx, process, launch.Terminated, program.Container.Volumes)
	switch {
	case ctx.Err() != nil:
	case program.IsAside:
		output, _ := process.Output(0)
		_, _ = cmp.Or[io.Writer](launch.Stdout, t.log).Write(output) // its reader may have gone
	case ending.Asked:
		t.update(func(_ *machine, c *container) { c.crashBackOff = 0 })
	case t.container.role == initializer:
		t.readBack(program.Container.Volumes)
	}
	return ending.Code
}

// attend passes signals and new files on to a process until it ends.
func (t *task) attend(ctx context.Context, process Process, terminated <-chan struct{}, volumes []link.Volume) Ending {
	refresh := t.worker.kubelets.clock.NewTimer(refreshPeriod)
	defer refresh.Stop()
	for {
		select {
		case <-terminated:
			terminated = nil
			t.update(func(_ *machine, c *container) { process.Stop(true, c.unhealthy) })
		case <-ctx.Done():
			process.Stop(false, false)
			return Ending{Code: exitKilled}
		case <-refresh.C():
			refresh.Reset(refreshPeriod)
			t.reproject(process, volumes)
		case ending := <-process.Ended():
			return ending
		}
	}
}

func (t *task) release(program Program) {
	k := t.worker.kubelets
	k.mu.Lock()
	defer k.mu.Unlock()
	if program.IsAside {
		k.runtime.Retire(program.ID)
		return
	}
	t.process, t.occupied = nil, false
}

// retire follows the end of the container's first process.
func (t *task) retire() {
	k := t.worker.kubelets
	k.mu.Lock()
	defer k.mu.Unlock()
	if t.real.Load() && t.container.stage == exited {
		k.runtime.Retire(idOf(t.pod, t.spec.Name))
	}
}

// readBack shows the pod's other containers what an init container has written, such as a copy of its program.
func (t *task) readBack(volumes []link.Volume) {
	k := t.worker.kubelets
	for _, volume := range volumes {
		if volume.Shared == 0 {
			continue
		}
		files := k.runtime.ReadVolume(volume.Shared)
		k.mu.Lock()
		k.sharedTrees[volume.Shared-1].Add(executable(files))
		k.mu.Unlock()
	}
}

func (t *task) describeProgram(launch shell.Launch) Program {
	w := t.worker
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	program := Program{
		ID: idOf(t.pod, t.spec.Name), Name: launch.Program, Image: t.spec.Image, Address: w.programAddress(),
		Args: launch.Args[1:], Env: launch.Env, Files: t.names.Files(true), Tokens: t.tokenTexts(),
		Container: link.Container{
			Command: launch.Args[0], Hostname: t.names.Hostname, WorkDir: launch.Dir, Volumes: t.programVolumes(), Programs: map[string]string{},
		},
		Finishes: !launch.IsFirst || !t.container.restartsAfter(0, t.pod.Spec.RestartPolicy),
		IsAside:  t.occupied || launch.Stdout != nil,
	}
	if program.IsAside {
		t.asides++
		program.ID.Name += fmt.Sprint("/", t.asides)
	} else {
		t.occupied = true
		t.real.Store(true)
	}
	t.becomeOpaque()
	isProgram := func(at string, content []byte) bool {
		name, marked := strings.CutPrefix(string(content), link.ProgramMark)
		if marked {
			program.Container.Programs[at] = name
		}
		return marked
	}
	for at, content := range t.imageFiles() {
		if !isProgram(at, content) {
			program.Files[at[1:]] = content
		}
	}
	for _, volume := range program.Container.Volumes {
		for name, content := range volume.Files {
			if rest, isMounted := strings.CutPrefix(path.Join("/", name), strings.TrimSuffix(path.Join("/", volume.SubPath), "/")); isMounted {
				isProgram(path.Join("/", volume.At, rest), content)
			}
		}
	}
	return program
}

// programAddress is the pod's own even on its node's network, which holds no process.
func (w *worker) programAddress() netip.Addr { return netip.MustParseAddr(w.addresses.pod) }

// programVolumes gives each program its own copy of what comes from the API, so that its tokens tell who it is.
func (t *task) programVolumes() (volumes []link.Volume) {
	w, k := t.worker, t.worker.kubelets
	pod := w.machine.pod
	for mount, volume := range mounts(pod, t.spec) {
		tree, inner := w.tree(pod, volume)
		mounted := link.Volume{At: mount.MountPath, SubPath: path.Join(inner, cmp.Or(mount.SubPath, t.env.expand(mount.SubPathExpr)))}
		if projections(volume) != nil {
			w.reproject(pod, volume)
		} else if mounted.Shared = slices.Index(k.sharedTrees, tree) + 1; mounted.Shared == 0 {
			k.sharedTrees = append(k.sharedTrees, tree)
			mounted.Shared = len(k.sharedTrees)
		}
		mounted.Files = tree.Files()
		for place, token := range w.tokens {
			if place.container == t.spec.Name && place.volume == volume.Name {
				mounted.Files[place.file] = []byte(token.text)
			}
		}
		volumes = append(volumes, mounted)
	}
	return volumes
}

// reproject sends the volumes that have changed, and notes them in sent.
func (t *task) reproject(process Process, sent []link.Volume) {
	_ = t.renewTokens() // the old ones last a while longer
	t.update(func(*machine, *container) {
		var changed []link.Volume
		for i, volume := range t.programVolumes() {
			if volume.Shared == 0 && volume.SubPath == "" && !maps.EqualFunc(volume.Files, sent[i].Files, bytes.Equal) {
				sent[i], changed = volume, append(changed, volume)
			}
		}
		if len(changed) > 0 {
			process.Project(changed, t.tokenTexts())
		}
	})
}

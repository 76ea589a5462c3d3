package node

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/kube/link"
)

// shells cannot start a program: they run in memory.
var shells = []string{"sh", "bash", "ash", "dash"}

// runsProgram reports whether a container's image is mapped, and its command the program.
func (k *Kubelets) runsProgram(spec *corev1.Container) bool {
	if !k.maps(*spec) {
		return false
	}
	if len(spec.Command) > 0 && slices.Contains(shells, path.Base(spec.Command[0])) {
		k.unmodelled(fmt.Sprintf("container %s of image %s: its command is a shell, which cannot start the program that the image is mapped to", spec.Name, spec.Image))
		return false
	}
	return true
}

// runProgram is the container's first process, when that is a real one.
func (t *task) runProgram() {
	k := t.worker.kubelets
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if t.container.stage == exited {
			k.runtime.Retire(idOf(t.pod, t.spec.Name))
		}
	}()
	for retry := firstMountRetry; t.renewTokens() != nil; retry = min(2*retry, maxMountRetry) {
		if !k.pause(t.ctx, retry) {
			return
		}
	}
	program := t.describeProgram()
	process, err := k.runtime.Start(t.ctx, program)
	if err != nil {
		return // the task has ended, or the cluster
	}
	t.log.follow(process)
	t.update(func(*machine, *container) { t.process = process })

	refresh := k.clock.NewTimer(refreshPeriod)
	defer refresh.Stop()
	for termed, volumes := t.termed, program.Container.Volumes; ; {
		select {
		case <-termed:
			termed = nil
			t.update(func(_ *machine, c *container) { process.Stop(true, c.unhealthy) })
		case <-t.ctx.Done():
			process.Stop(false, false)
			return
		case <-refresh.C():
			refresh.Reset(refreshPeriod)
			t.reproject(process, volumes)
		case ending := <-process.Ended():
			t.update(func(m *machine, c *container) {
				if ending.Asked {
					c.crashBackOff = 0
				}
				m.ended(c, ending.Code)
			})
			return
		}
	}
}

func (t *task) describeProgram() Program {
	w := t.worker
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	words := slices.Concat(t.spec.Command, t.spec.Args)
	for i, word := range words {
		words[i] = t.env.expand(word)
	}
	if len(t.spec.Command) == 0 {
		words = slices.Insert(words, 0, "/"+path.Base(images.Name(t.spec.Image)))
	}
	env := environment{"HOSTNAME": t.names.Hostname, "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	maps.Copy(env, t.env)
	return Program{
		ID: idOf(t.pod, t.spec.Name), Image: t.spec.Image, Address: w.programAddress(), Args: words[1:],
		Env: env.list(), Files: t.names.Files(true),
		Container: link.Container{Command: words[0], Hostname: t.names.Hostname, WorkDir: t.spec.WorkingDir, Volumes: t.programVolumes()},
		Tokens:    t.tokenTexts(), Finishes: !t.container.restartsAfter(0, t.pod.Spec.RestartPolicy),
	}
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

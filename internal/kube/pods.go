package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/reports/trace"
)

// exitsDuringBoot is how often a container may end before the boot is given up. Some exit once, to read a
// certificate that they have just made.
const exitsDuringBoot = 3

const exitKilled, exitTerminated = 137, 143

func (c *Cluster) hasPods() bool { return slices.ContainsFunc(c.members, (*member).inPods) }

// podRuntime starts the programs that kubelets ask for. Each container takes the first replica that no other has.
type podRuntime struct{ *Cluster }

func (c podRuntime) Image(name string) *node.MappedImage {
	for _, m := range c.members {
		pattern, mapped := m.images.Pattern(name)
		if !mapped {
			continue
		}
		content := m.images.Contents[pattern]
		c.mu.Lock()
		files := content.FilesFrom(m.plan.Files[m.versionFor(name)])
		c.mu.Unlock()
		for at, pkg := range content.Programs {
			files[at] = []byte(link.ProgramMark + m.images.Program(m.name, pkg))
		}
		return &node.MappedImage{
			Main:       m.images.Program(m.name, m.images.Mapping[pattern]),
			Entrypoint: content.Entrypoint, Cmd: content.Cmd, WorkDir: content.WorkDir, Env: content.Env, Files: files,
		}
	}
	return nil
}

// versionFor is that whose manifests last named an image, or else the one that is installed.
func (m *member) versionFor(image string) string {
	if version, known := m.versionOf[image]; known {
		return version
	}
	return m.version
}

func (c podRuntime) ReadVolume(shared int) map[string][]byte {
	if volume := c.ask(link.Message{ReadVolume: shared}).Volume; volume != nil {
		return volume.Files
	}
	return nil
}

func (c podRuntime) replicaOf(id node.ContainerID) *replica {
	for _, p := range c.programs {
		if i := slices.IndexFunc(p.replicas, func(r *replica) bool { return r.container == id }); i >= 0 {
			return p.replicas[i]
		}
	}
	return nil
}

func (c podRuntime) Holds(id node.ContainerID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.replicaOf(id)
	return r != nil && r.held
}

func (c podRuntime) Separate(barriers link.Barriers) {
	_ = c.options.Host.Send(link.Message{Barriers: &barriers}) // without a host, the run is over
}

func (c podRuntime) Retire(id node.ContainerID) {
	c.change(func() {
		if r := c.replicaOf(id); r != nil {
			r.container, r.held, r.exits = node.ContainerID{}, false, 0
			if r.process == nil {
				c.record(r, trace.ProcessRetired)
			}
		}
	})
}

// isVacant reports whether a replica of a program that runs in pods has no container.
func (r *replica) isVacant() bool {
	return r.program.member.inPods() && r.container == node.ContainerID{}
}

func (c podRuntime) Start(ctx context.Context, wanted node.Program) (node.Process, error) {
	p := c.program(wanted.Name)
	if p == nil {
		return nil, fmt.Errorf("there is no program %s", wanted.Name)
	}
	var started node.Process
	var failure error
	err := c.wait(ctx, func() bool {
		r := c.replicaOf(wanted.ID)
		if r != nil && (r.process != nil || r.held) || ctx.Err() != nil {
			return false
		}
		if r == nil || r.program != p {
			if r != nil {
				r.container = node.ContainerID{}
				c.record(r, trace.ProcessRetired)
			}
			r = c.vacancyLocked(p)
		}
		started, failure = c.launchLocked(r, wanted)
		return true
	})
	if failure != nil {
		c.options.Fail(failure)
	}
	return started, cmp.Or(err, failure)
}

func (c podRuntime) vacancyLocked(p *program) *replica {
	if i := slices.IndexFunc(p.replicas, func(r *replica) bool { return r.isVacant() && r.process == nil }); i >= 0 {
		return p.replicas[i]
	}
	r := &replica{name: p.name + "/" + strconv.Itoa(len(p.replicas)), program: p, controller: p.member.plan.Controller}
	p.replicas, c.replicas[r.name] = append(p.replicas, r), r
	return r
}

func (c podRuntime) launchLocked(r *replica, wanted node.Program) (node.Process, error) {
	version := r.program.member.versionFor(wanted.Image)
	r.container, r.version = wanted.ID, version
	c.adopt(r, wanted.Tokens)
	err := r.program.launcher.start(link.Start{
		Process: r.name, Program: r.program.name, Version: version, Address: wanted.Address, Args: wanted.Args, Env: wanted.Env,
		Container: &wanted.Container, Files: wanted.Files,
	})
	if err != nil {
		return nil, &ProcessError{Process: r.name, Err: fmt.Errorf("could not be started: %w", err)}
	}
	r.process = &process{started: c.clock.Now(), stopProbing: func() {}, ended: make(chan node.Ending, 1), finishes: wanted.Finishes, isAside: wanted.IsAside, life: r.lives}
	r.lives++
	c.record(r, trace.ProcessStarted)
	c.announceLocked()
	return podProcess{c.Cluster, r, r.process}, nil
}

// adopt has the requests with some tokens count as a replica's.
func (c *Cluster) adopt(r *replica, tokens []string) {
	for _, token := range tokens {
		c.issued.Store(token, r.name)
	}
}

// podProcess is a kubelet's hold on one life of a replica.
type podProcess struct {
	cluster *Cluster
	replica *replica
	process *process
}

func (p podProcess) whileAlive(act func() error) {
	err := p.cluster.update(func() error {
		if p.replica.process != p.process {
			return nil
		}
		return act()
	})
	if err != nil {
		p.cluster.options.Fail(err)
	}
}

func (p podProcess) Stop(graceful, unhealthy bool) {
	p.whileAlive(func() error {
		if unhealthy && !p.process.signalled {
			// That it must be restarted is the program's own doing, as if it had exited.
			p.process.signalled, p.process.unhealthy = true, true
		}
		return p.cluster.sendSignalLocked(p.replica, graceful)
	})
}

func (p podProcess) Ready() {
	p.whileAlive(func() error {
		if !p.process.ready && !p.process.signalled {
			p.process.ready = true
			p.cluster.record(p.replica, trace.ProcessReady)
		}
		return nil
	})
}

func (p podProcess) Project(volumes []link.Volume, tokens []string) {
	p.whileAlive(func() error {
		p.cluster.adopt(p.replica, tokens)
		return p.cluster.options.Host.Send(link.Message{Project: &link.Project{Process: p.replica.name, Volumes: volumes}})
	})
}

func (p podProcess) Output(from int64) (text []byte, end int64) {
	log := p.cluster.ask(link.Message{ReadLog: &link.ReadLog{Process: p.replica.name, Life: p.process.life, From: from}}).Log
	if log == nil {
		return nil, from
	}
	return log.Text, log.End
}

// ask returns the host's answer, or an empty message if the link is broken.
func (c *Cluster) ask(question link.Message) link.Message {
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.options.Host.Send(question) != nil {
		return link.Message{}
	}
	return <-c.answers
}

// TakeAnswer passes on the host's answer to a question about a log or a volume.
func (c *Cluster) TakeAnswer(answer link.Message) { c.answers <- answer }

func (p podProcess) Ended() <-chan node.Ending { return p.process.ended }

// containerEndedLocked leaves it to the kubelet whether the container is started again.
func (c *Cluster) containerEndedLocked(r *replica, p *process, exit link.Exited) error {
	code := exitCodeOf(exit.Status)
	if p.killed {
		code = exitKilled
	}
	if p.restartAfter > 0 {
		r.held = false
	}
	p.ended <- node.Ending{Code: code, Asked: p.signalled && !p.unhealthy}
	gaveUp := p.unhealthy || !p.signalled && !p.isAside && (code != 0 || !p.finishes)
	if gaveUp {
		r.exits++
		c.record(r, trace.ProcessExited)
	}
	if r.isVacant() {
		c.record(r, trace.ProcessRetired)
	}
	switch {
	case !gaveUp || c.booted || r.exits < exitsDuringBoot:
		return nil
	case p.unhealthy:
		return &ProcessError{Process: r.name, Err: errors.New("keeps failing its liveness or startup probe")}
	}
	return &ProcessError{Process: r.name, Err: fmt.Errorf("keeps exiting (%s)", exit.Status)}
}

func exitCodeOf(status string) int32 {
	var code int32
	switch _, err := fmt.Sscanf(status, "exit status %d", &code); {
	case err == nil:
		return code
	case status == "signal: terminated":
		return exitTerminated
	}
	return exitKilled
}

// awaitRouting returns when the Services of ready replicas lead to them, unless a fault keeps them from it.
func (c *Cluster) awaitRouting(ctx context.Context, replicas []*replica) error {
	const interval, atMost = 50 * time.Millisecond, 10 * time.Second
	var pods []types.UID
	c.change(func() {
		for _, r := range replicas {
			if r.container.UID != "" {
				pods = append(pods, r.container.UID)
			}
		}
	})
	for began := c.clock.Now(); len(pods) > 0 && c.clock.Since(began) < atMost && slices.ContainsFunc(pods, c.Kubelets.Network.Withholds); {
		if err := c.sleep(ctx, interval); err != nil {
			return err
		}
	}
	return nil
}

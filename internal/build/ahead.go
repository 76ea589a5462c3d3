package build

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// Order names a program as the arguments of [Builder.Build] do.
type Order struct {
	Controller reconcilers.Controller
	Patch      string
}

// fixed reports whether it is one program, whose source cannot change.
func (o Order) fixed() bool { return o.Controller.Source.Module != "" && len(o.Controller.Images) == 0 }

// BuildAhead puts the director, and those of the orders that are modules, into the cache. That is quicker
// than one Build after the other, and tells the time left for them all.
func (b *Builder) BuildAhead(ctx context.Context, orders []Order) error {
	b.aheadMutex.Lock()
	defer b.aheadMutex.Unlock()
	fresh := map[string]bool{}
	orders = slices.DeleteFunc(slices.Clone(orders), func(o Order) bool {
		source := o.Controller.Source
		id := keyOf(slices.Concat([]string{source.Module, source.Version, source.Package, o.Patch}, source.Tags, source.LDFlags)...)
		if b.builtAhead[id] || !o.fixed() || fresh[id] {
			return true
		}
		fresh[id] = true
		return false
	})
	if len(orders) == 0 {
		return nil
	}
	jobs, err := b.jobsOf(orders)
	if err != nil {
		return err
	}
	director, err := directorJob()
	if err != nil {
		return err
	}
	if err := b.runAll(ctx, append(jobs, director)); err != nil {
		return err
	}
	maps.Copy(b.builtAhead, fresh)
	return nil
}

func (b *Builder) jobsOf(orders []Order) (jobs []job, err error) {
	for _, order := range orders {
		j, err := b.jobOf(order)
		if err != nil {
			return nil, explain(context.Background(), order.Controller.Name, err)
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

func (b *Builder) jobOf(order Order) (job, error) {
	if !order.fixed() {
		return job{}, badinput.Errorf("it is not a module without images")
	}
	c, patch, err := inputsOf(order.Controller, order.Patch)
	if err != nil {
		return job{}, err
	}
	return b.moduleJob(order.Controller, c, patch)
}

// runAll is a pipeline: while one program is compiled, the next ones are downloaded and the last is linked.
// Two never compile at once, since each would compile the packages that they share.
func (b *Builder) runAll(ctx context.Context, jobs []job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	whole, stop := b.progress.newBatch()
	defer stop()
	var running sync.WaitGroup
	var failed sync.Once
	var first error
	compilerFree := make(chan struct{})
	close(compilerFree)
	for _, j := range jobs {
		downloaded, compiled, before := make(chan struct{}), make(chan struct{}), compilerFree
		j.place = &place{
			batch: whole, turn: before,
			downloaded: sync.OnceFunc(func() { close(downloaded) }),
			compiled:   sync.OnceFunc(func() { close(compiled) }),
		}
		running.Go(func() {
			if _, err := b.once(ctx, j); err != nil {
				failed.Do(func() { first = explain(ctx, j.Name, err) })
				cancel()
			}
			j.place.downloaded()
			<-before // a program that was ready must not let the next overtake
			j.place.compiled()
		})
		if compilerFree = compiled; !await(ctx, downloaded) {
			failed.Do(func() { first = explain(ctx, j.Name, ctx.Err()) })
			break
		}
	}
	whole.complete()
	running.Wait()
	return first
}

// place is that of a job in the pipeline.
type place struct {
	batch *batch
	// turn is closed when the job may compile.
	turn <-chan struct{}
	// downloaded and compiled let the next job go on. They may be called again.
	downloaded, compiled func()
}

func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// queue downloads what a compilation needs, and waits until it may begin.
func (b *Builder) queue(ctx context.Context, c compilation, p *place, t *task) error {
	t.expect(b.stalePackages(ctx, c), p.compiled)
	p.downloaded()
	if !await(ctx, p.turn) {
		return ctx.Err()
	}
	t.begin()
	return nil
}

// stalePackages returns the packages that Go's build cache lacks, by import path. It downloads their modules
// as it goes. What is wrong with them is left for the build to say.
func (b *Builder) stalePackages(ctx context.Context, c compilation) map[string]work {
	const format = "{{if .Stale}}{{.ImportPath}}\t{{.Module}}\t{{.Dir}}\t{{.Name}}\t{{join .GoFiles \"\\t\"}}{{end}}"
	cmd := b.toolchain.Build(ctx, c.dir, c.tags, slices.Concat(c.flags(), []string{"-e", "-deps", "-f", format, c.pkg})...)
	cmd.Args[1] = "list" // with the flags of the build, on which staleness depends
	var listing bytes.Buffer
	cmd.Stdout = &listing
	_ = c.run(cmd)
	stale := map[string]work{}
	for line := range strings.Lines(listing.String()) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) < 5 {
			continue
		}
		// A patched copy shares most packages with the version that it replaces.
		version, _, _ := strings.Cut(fields[1], " => ./")
		w := work{id: fields[0] + " " + version, weight: packageWeight, main: fields[3] == "main"}
		for _, file := range fields[4:] {
			if info, err := os.Stat(filepath.Join(fields[2], file)); err == nil {
				w.weight += info.Size()
			}
		}
		stale[fields[0]] = w
	}
	return stale
}

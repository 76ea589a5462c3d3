package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
)

// leaderSuffix follows a program's name and a slash to pick the replica that leads.
const leaderSuffix = "leader"

func namesLeader(name string) bool { return strings.HasSuffix(name, "/"+leaderSuffix) }

// lookUp reads the name of a Controller or a program, with or without /N or /leader. For the leader of several
// it returns no replicas.
func (c *Cluster) lookUp(name string) (*program, []*replica, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, picksOne := c.program(name), false
	if p == nil {
		p, picksOne = c.program(path.Dir(name)), true
	}
	programs := []*program{p}
	if m := c.member(name); m != nil {
		p, programs, picksOne = m.programs[0], m.programs, false
	}
	if p == nil {
		names := make([]string, len(c.programs))
		for i, known := range c.programs {
			names[i] = known.name
		}
		unknown, _, _ := strings.Cut(name, "/")
		if c.member(unknown) != nil {
			unknown = name
		}
		return nil, nil, badinput.Errorf("there is no process %q; there are %s", unknown, strings.Join(names, ", "))
	}
	switch replicas, one := occupied(programs), c.replicas[name]; {
	case len(replicas) == 0, p.member.inPods() && picksOne && !namesLeader(name) && !slices.Contains(replicas, one):
		return nil, nil, fmt.Errorf("no pod runs %s", name)
	case !picksOne, namesLeader(name) && len(replicas) == 1:
		return p, replicas, nil
	case namesLeader(name):
		return p, nil, nil
	case one == nil:
		return nil, nil, badinput.Errorf("there is no replica %q; the last is %s", name, replicas[len(replicas)-1].name)
	default:
		return p, []*replica{one}, nil
	}
}

// occupied returns the programs' replicas, but for those that no container has.
func occupied(programs []*program) (replicas []*replica) {
	for _, p := range programs {
		replicas = append(replicas, p.replicas...)
	}
	return slices.DeleteFunc(replicas, (*replica).isVacant)
}

// pick is lookUp, and waits for an election that is under way.
func (c *Cluster) pick(ctx context.Context, name string) ([]*replica, error) {
	p, replicas, err := c.lookUp(name)
	if err != nil || replicas != nil {
		return replicas, err
	}
	var leader *replica
	var campaigned bool
	err = c.wait(ctx, func() bool {
		leader, campaigned = p.leader, p.campaigned
		return leader != nil || !campaigned || len(running(p.replicas)) == 0
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s has no leader: %w", p.name, err)
	case !campaigned:
		return nil, badinput.Errorf("%s has no leader: its replicas do not compete for a Lease", p.name)
	case leader == nil:
		return nil, fmt.Errorf("%s has no leader: no replica is running", p.name)
	}
	return []*replica{leader}, nil
}

func (c *Cluster) program(name string) *program {
	i := slices.IndexFunc(c.programs, func(p *program) bool { return p.name == name })
	if i < 0 {
		return nil
	}
	return c.programs[i]
}

func (c *Cluster) member(name string) *member {
	i := slices.IndexFunc(c.members, func(m *member) bool { return m.name == name })
	if i < 0 {
		return nil
	}
	return c.members[i]
}

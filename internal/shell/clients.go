package shell

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	hostFlags = []string{"-h", "-H", "--host", "--hostname", "--server"}
	portFlags = []string{"-p", "-P", "--port"}
	// The clients of two common databases take their host from these.
	hostVariables = []string{"PGHOST", "MYSQL_HOST"}
	hostName      = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9.-]*$`)
	portNumber    = regexp.MustCompile(`^\d{1,5}$`)
	waitingWord   = regexp.MustCompile(`wait|retry`)
)

// asClient stands in for an unknown program with which a script waits for a host of the cluster.
// That it fails while nobody answers there is no guess. That it succeeds afterwards is one.
func (c *call) asClient() (exit status, isClient bool) {
	waitsItself := slices.ContainsFunc(c.args, func(arg string) bool {
		return (arg == c.args[0] || strings.HasPrefix(arg, "-")) && waitingWord.MatchString(arg)
	})
	if !c.inLoop && !waitsItself || c.container().Network == nil {
		return 0, false
	}
	host, port := c.server()
	if host == "" {
		return 0, false
	}
	err := c.network().Connect(c.task.ctx, host, port)
	if isNotModelled(err) {
		return 0, false
	}
	c.assume(fmt.Sprintf("%s is taken for a client that fails until %s answers, and then succeeds", c.name(), host))
	for err != nil && !c.inLoop && c.task.ctx.Err() == nil {
		c.task.sleep(time.Second)
		err = c.network().Connect(c.task.ctx, host, port)
	}
	if err != nil {
		return c.conclude(err), true
	}
	return 0, !c.outputIsRead()
}

// server returns the other host that the arguments name, if any, and its port, if they name that too.
func (c *call) server() (host, port string) {
	args := c.args[1:]
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if !strings.HasPrefix(arg, "--") && len(arg) > 2 && arg[0] == '-' && !joined {
			flag, value = arg[:2], arg[2:]
		}
		if slices.Contains(portFlags, flag) && portNumber.MatchString(value) {
			port = value
		}
		switch {
		case host != "":
		case slices.Contains(hostFlags, flag) && hostName.MatchString(value):
			host = value
		case joined:
			host, port = c.hostIn(value, port)
		default:
			host, port = c.hostIn(arg, port)
		}
	}
	for _, name := range hostVariables {
		host = cmp.Or(host, c.env[name])
	}
	box := c.container()
	self := []string{"localhost", "127.0.0.1", "0.0.0.0", box.Hostname, box.Address}
	if slices.Contains(self, host) || !hostName.MatchString(host) {
		return "", ""
	}
	return host, port
}

// hostIn takes a URL, a host with a port, or a name that the cluster has.
func (c *call) hostIn(arg, usualPort string) (host, port string) {
	if address, err := url.Parse(arg); err == nil && address.Host != "" {
		return address.Hostname(), cmp.Or(address.Port(), usualPort)
	}
	if host, port, err := net.SplitHostPort(arg); err == nil && hostName.MatchString(host) && portNumber.MatchString(port) {
		return host, port
	}
	if hostName.MatchString(arg) && c.network().Knows(arg) {
		return arg, usualPort
	}
	return "", usualPort
}

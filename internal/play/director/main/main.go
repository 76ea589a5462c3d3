// The director runs inside a simulation: it boots the cluster, carries its traffic and plays a scenario.
// Lockstep builds and starts it, with one argument: virtual or real.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/director"
)

var errUsage = errors.New("usage: director virtual|real")

func main() {
	if err := run(os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "director:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if kube.IsShim(args) {
		return kube.RunShim(args)
	}
	if len(args) != 2 {
		return errUsage
	}
	host, err := connect(args[1])
	if err != nil {
		return err
	}
	defer host.Close()
	log.SetLogger(klog.Background())
	return director.Run(context.Background(), link.NewConn(host), args[1] == "real")
}

func connect(clock string) (io.ReadWriteCloser, error) {
	switch clock {
	case "virtual":
		return net.Dial("tcp4", link.HostAddress.String())
	case "real":
		// The host must see the link close with us, so etcd and the API server may not inherit it.
		syscall.CloseOnExec(link.RealClockDescriptor)
		inherited := os.NewFile(link.RealClockDescriptor, "link")
		defer inherited.Close()
		return net.FileConn(inherited)
	default:
		return nil, errUsage
	}
}

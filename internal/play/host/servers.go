package host

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// serverFlags are those of kube-apiserver that a proxy in front of it must know.
type serverFlags struct {
	port                         uint16
	certDir, certificate, key    string
	clientCA, frontProxyCA       string
	etcd, etcdPrefix, encryption string
	help                         bool
}

func parseServerFlags(args []string) (f serverFlags, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.Uint16Var(&f.port, "secure-port", 0, "")
	flags.StringVar(&f.certDir, "cert-dir", "", "")
	flags.StringVar(&f.certificate, "tls-cert-file", "", "")
	flags.StringVar(&f.key, "tls-private-key-file", "", "")
	flags.StringVar(&f.clientCA, "client-ca-file", "", "")
	flags.StringVar(&f.frontProxyCA, "requestheader-client-ca-file", "", "")
	flags.StringVar(&f.etcd, "etcd-servers", "", "")
	flags.StringVar(&f.etcdPrefix, "etcd-prefix", "/registry", "")
	flags.StringVar(&f.encryption, "encryption-provider-config", "", "")
	flags.BoolVarP(&f.help, "help", "h", false, "")
	return f, flags.Parse(args)
}

// tellOfServer has the director put its proxies in front of an API server that the test binary has started.
func (s *Simulation) tellOfServer(child conductor.Child) error {
	flags, err := parseServerFlags(child.Args[min(1, len(child.Args)):])
	if err != nil || flags.help || flags.port == 0 {
		return nil //nolint:nilerr // envtest only asks which flags it has, or it will refuse them itself
	}
	server := link.Server{Process: child.Name, Ended: child.Ended, Port: flags.port, EtcdPort: flags.etcdPort()}
	if child.Ended {
		return s.send(link.Message{Server: &server})
	}
	unreadable := false
	read := func(file string) []byte {
		if file == "" {
			return nil
		}
		content, err := os.ReadFile(s.virtual.Locate(child.Name, file))
		unreadable = unreadable || err != nil
		return append(content, '\n')
	}
	server.Certificate = read(cmp.Or(flags.certificate, path.Join(flags.certDir, "apiserver.crt")))
	server.Key = read(cmp.Or(flags.key, path.Join(flags.certDir, "apiserver.key")))
	server.ClientCAs = append(read(flags.clientCA), read(flags.frontProxyCA)...)
	if unreadable {
		s.doubt("the trace lacks an API server of the suite, because its certificates could not be read when it started")
		return nil
	}
	if server.EtcdPort == 0 {
		s.doubt("the trace lacks the objects of an API server of the suite, because it encrypts them, or has no plain etcd of its own")
	}
	return s.send(link.Message{Server: &server})
}

// etcdPort is 0 unless the observer can read all that the server stores.
func (f serverFlags) etcdPort() uint16 {
	first, _, _ := strings.Cut(f.etcd, ",")
	etcd, err := url.Parse(first)
	if err != nil || etcd.Scheme != "http" || path.Join("/", f.etcdPrefix) != "/registry" || f.encryption != "" {
		return 0
	}
	port, _ := strconv.ParseUint(etcd.Port(), 10, 16) // 0 will do
	return uint16(port)
}

func (s *Simulation) tap(tap link.Tap) {
	at := netip.AddrPortFrom(link.TestAddress, tap.Port)
	switch {
	case tap.Off:
		s.virtual.Restore(at)
	case tap.Proxy == 0:
		s.virtual.Expose(at, link.DirectorAddress)
	default:
		s.virtual.Divert(at, netip.AddrPortFrom(link.DirectorAddress, tap.Proxy))
	}
	if tap.API {
		s.virtual.WantStacks(at.String(), fmt.Sprint("127.0.0.1:", tap.Port), fmt.Sprint("localhost:", tap.Port))
	}
}

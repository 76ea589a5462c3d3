package network

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
)

const zone = ".cluster.local"

// NameServer is where kubeadm puts cluster DNS.
var NameServer = netip.MustParseAddrPort("10.96.0.10:53")

// resolve takes a whole name. If that leads out of the cluster, outside is the name that it leads to.
func (n *Network) resolve(name string) (addresses []netip.Addr, outside string) {
	const mostAliases = 8
	for range mostAliases {
		inner, inZone := strings.CutSuffix(strings.ToLower(strings.TrimSuffix(name, ".")), zone)
		if !inZone {
			return nil, name
		}
		parts := strings.Split(inner, ".")
		last := len(parts) - 1
		if address, err := netip.ParseAddr(strings.ReplaceAll(parts[0], "-", ".")); err == nil && last == 2 && parts[last] == "pod" {
			return []netip.Addr{address}, ""
		}
		if parts[last] != "svc" || last < 2 || last > 3 {
			break
		}
		service, err := n.services.Services(parts[last-1]).Get(parts[last-2])
		switch {
		case err != nil:
			return nil, ""
		case last == 3:
			return n.endpointsNamed(service, parts[0]), ""
		case addressOf(service).IsValid():
			return []netip.Addr{addressOf(service)}, ""
		case service.Spec.Type != corev1.ServiceTypeExternalName:
			return n.endpointsNamed(service, ""), ""
		}
		name = service.Spec.ExternalName
	}
	return nil, ""
}

// endpointsNamed returns all of them for the hostname "".
func (n *Network) endpointsNamed(service *corev1.Service, hostname string) (addresses []netip.Addr) {
	for _, e := range n.endpoints(service) {
		if e.ready && (hostname == "" || hostname == e.hostname || hostname == strings.ReplaceAll(e.address.String(), ".", "-")) {
			addresses = append(addresses, e.address)
		}
	}
	return addresses
}

// serveDNS answers questions for A records, until the connection ends.
func (n *Network) serveDNS(conn net.Conn) {
	defer conn.Close()
	for {
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		var message dnsmessage.Message
		packed := make([]byte, size)
		if _, err := io.ReadFull(conn, packed); err != nil || message.Unpack(packed) != nil || len(message.Questions) != 1 {
			return
		}
		packed, err := n.answer(message.ID, message.Questions[0]).Pack()
		if err != nil {
			return
		}
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...)); err != nil {
			return
		}
	}
}

func (n *Network) answer(id uint16, question dnsmessage.Question) *dnsmessage.Message {
	// So many fit into a message.
	const mostAnswers, secondsToLive = 4000, 30
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	addresses, _ := n.resolve(question.Name.String())
	if len(addresses) == 0 {
		reply.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range addresses[:min(len(addresses), mostAnswers)] {
		if question.Type == dnsmessage.TypeA && address.Is4() {
			reply.Answers = append(reply.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: secondsToLive},
				Body:   &dnsmessage.AResource{A: address.As4()},
			})
		}
	}
	return reply
}

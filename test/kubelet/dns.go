//go:build linux

package kubelet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// lookUp resolves [hostname.]service.namespace.svc.cluster.local as cluster DNS does.
func (k *Kubelet) lookUp(name string) []string {
	short, inCluster := strings.CutSuffix(strings.ToLower(name), ".svc."+clusterDomain)
	parts := strings.Split(short, ".")
	if !inCluster || len(parts) < 2 || len(parts) > 3 {
		return nil
	}
	service, err := k.services.Services(parts[len(parts)-1]).Get(parts[len(parts)-2])
	if err != nil {
		return nil
	}
	wholeService := len(parts) == 2
	if wholeService && !isHeadless(service) {
		return []string{service.Spec.ClusterIP}
	}
	var addresses []string
	for _, pod := range k.endpoints(service) {
		if wholeService || pod.Spec.Hostname == parts[0] && pod.Spec.Subdomain == service.Name {
			addresses = append(addresses, pod.Status.PodIP)
		}
	}
	return addresses
}

// Dial connects a test to a cluster IP, a pod's address, or a name that ends in .svc.
func (k *Kubelet) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if net.ParseIP(host) == nil {
		found := k.lookUp(strings.TrimSuffix(host, "."+clusterDomain) + "." + clusterDomain)
		if len(found) == 0 {
			return nil, fmt.Errorf("%s has no address in the cluster", host)
		}
		host = found[0]
	}
	return (&net.Dialer{}).DialContext(ctx, network, net.JoinHostPort(host, port))
}

func (k *Kubelet) startDNS(ctx context.Context) error {
	socket, err := net.ListenPacket("udp", NodeAddress+":53")
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	go func() {
		packet := make([]byte, 1500)
		for {
			size, client, err := socket.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			if answer, err := k.answer(query).Pack(); err == nil {
				_, _ = socket.WriteTo(answer, client) // the client asks again
			}
		}
	}()
	return nil
}

func (k *Kubelet) answer(query dnsmessage.Message) *dnsmessage.Message {
	question := query.Questions[0]
	answer := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	addresses := k.lookUp(strings.TrimSuffix(question.Name.String(), "."))
	if len(addresses) == 0 {
		answer.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range addresses {
		if ip, err := netip.ParseAddr(address); err == nil && question.Type == dnsmessage.TypeA {
			answer.Answers = append(answer.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 5},
				Body:   &dnsmessage.AResource{A: ip.As4()},
			})
		}
	}
	return answer
}

func resolvConf(namespace string) string {
	return fmt.Sprintf("nameserver %s\nsearch %s.svc.%s svc.%[3]s %[3]s\noptions ndots:5\n", NodeAddress, namespace,
		clusterDomain)
}

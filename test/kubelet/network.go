//go:build linux

package kubelet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// These addresses exist only in the namespaces that Isolate makes.
const (
	// NodeAddress is where pods can reach a server that a test runs.
	NodeAddress  = "10.244.0.1"
	bridge       = "pods"
	serviceRange = "10.96.0.0/16"
	// apiServerAddress is that of the Service named kubernetes.
	apiServerAddress = "10.96.0.1"
	clusterDomain    = "cluster.local"
)

func makeBridge() error {
	return runIP(exec.Command("ip", "-batch", "-"),
		"link set lo up",
		// A fixed MAC address, or the bridge takes that of a port, and ports come and go.
		"link add "+bridge+" address 02:00:00:00:00:01 type bridge",
		"address add "+NodeAddress+"/16 dev "+bridge,
		"link set "+bridge+" up",
		"route add local "+serviceRange+" dev lo",
	)
}

func runIP(cmd *exec.Cmd, commands ...string) error {
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, output)
	}
	return nil
}

// podNetwork is one pod's network namespace.
type podNetwork struct {
	path, link, address string
}

var networksMade atomic.Int32

// newPodNetwork keeps a namespace at path. No address is ever used twice.
func newPodNetwork(path string) (*podNetwork, error) {
	number := networksMade.Add(1)
	n := &podNetwork{
		path:    path,
		link:    fmt.Sprint("pod", number),
		address: fmt.Sprintf("10.244.%d.%d", 1+number/250, 1+number%250),
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, err
	}
	if output, err := exec.Command("unshare", "--net="+path, "true").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("unshare: %w: %s", err, output)
	}
	return n, errors.Join(runIP(exec.Command("ip", "-batch", "-"), "link add "+n.link+" type veth peer name eth0 netns "+path,
		"link set "+n.link+" master "+bridge+" up"), runIP(exec.Command("nsenter", "--net="+path, "ip", "-batch", "-"),
		"link set lo up", "address add "+n.address+"/16 dev eth0", "link set eth0 up",
		"route add "+serviceRange+" via "+NodeAddress))
}

func (n *podNetwork) remove() error {
	return errors.Join(runIP(exec.Command("ip", "-batch", "-"), "link delete "+n.link), unix.Unmount(n.path, unix.MNT_DETACH))
}

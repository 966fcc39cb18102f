// Command demo runs a Druid cluster on a local control plane, grows its disks,
// and shows that no pod restarted.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/harness"
)

const (
	example = "examples/production.yaml"
	cluster = "wiki"
	group   = "cold"
)

func main() {
	klog.SetLogger(logr.Discard()) // client-go complains when the control plane stops
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

type demo struct {
	*harness.Namespace
	out io.Writer
}

func run(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "== Building druid-hooks and starting a control plane on 127.0.0.1")
	env, err := harness.Start(ctx, harness.Options{})
	if err != nil {
		return err
	}
	defer fmt.Fprintln(out, "\n== Cleaned up")
	defer env.Stop()
	fmt.Fprintf(out, `Real:      etcd, kube-apiserver, kube-controller-manager, the hook and its Jobs.
Simulated: the node and its disks. Pods are marked ready; no Druid process runs.
The hook is called by %s.
`, env.Metacontroller.Description)

	namespace, err := env.NewNamespace(ctx, "demo")
	if err != nil {
		return err
	}
	d := demo{namespace, out}
	for _, step := range []func(context.Context) error{d.create, d.grow} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\n%s", err, d.Dump(context.WithoutCancel(ctx)))
		}
	}
	return nil
}

// kubectl shows a command and its output.
func (d demo) kubectl(ctx context.Context, args ...string) error {
	output, err := d.Kubectl(ctx, append([]string{"--namespace", d.Name}, args...)...)
	for i, arg := range args {
		if strings.ContainsAny(arg, `{"`) {
			args[i] = "'" + arg + "'"
		}
	}
	fmt.Fprintf(d.out, "\n$ kubectl %s\n%s", strings.Join(args, " "), output)
	return err
}

func (d demo) showClaims(ctx context.Context) error {
	return d.kubectl(ctx, "get", "pvc", "-l", api.GroupLabel+"="+group, "-o",
		"custom-columns=NAME:.metadata.name,CAPACITY:.status.capacity.storage")
}

func (d demo) create(ctx context.Context) error {
	fmt.Fprintln(d.out, "\n== Applying", example, "and waiting until it is Ready")
	manifest, err := harness.ReadFile(example)
	if err != nil {
		return err
	}
	if err := d.Apply(ctx, manifest); err != nil {
		return err
	}
	if err := d.WaitReady(ctx, cluster); err != nil {
		return err
	}
	return errors.Join(d.kubectl(ctx, "get", "druidclusters"), d.kubectl(ctx, "get", "statefulsets"), d.showClaims(ctx))
}

func (d demo) grow(ctx context.Context) error {
	before, err := d.PodUIDs(ctx)
	if err != nil {
		return err
	}
	size, err := d.templateSize(ctx)
	if err != nil {
		return err
	}
	size.Add(resource.MustParse("1Gi"))

	fmt.Fprintf(d.out, "\n== Growing the disks of %s to %s\n", group, size)
	patch := fmt.Sprintf(`{"spec":{"groups":{%q:{"volumes":{"data":{"size":%q}}}}}}`, group, size)
	if err := d.kubectl(ctx, "patch", "druidcluster", cluster, "--type=merge", "-p", patch); err != nil {
		return err
	}
	if err := d.waitGrown(ctx, size); err != nil {
		return err
	}
	if err := errors.Join(d.showClaims(ctx), d.kubectl(ctx, "get", "druidclusters")); err != nil {
		return err
	}
	after, err := d.PodUIDs(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(before, after) {
		return fmt.Errorf("pods were restarted: their UIDs were %v and are %v", before, after)
	}
	fmt.Fprintf(d.out, "\nNo pod restarted: all %d have the UID that they had before.\n", len(after))
	return nil
}

func (d demo) templateSize(ctx context.Context) (*resource.Quantity, error) {
	set, err := d.Client.AppsV1().StatefulSets(d.Name).Get(ctx, cluster+"-"+group, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage(), nil
}

func (d demo) waitGrown(ctx context.Context, want *resource.Quantity) error {
	if err := d.Wait(ctx, func(ctx context.Context) error {
		size, err := d.templateSize(ctx)
		if err == nil && size.Cmp(*want) != 0 {
			err = fmt.Errorf("the claim template still says %s", size)
		}
		return err
	}); err != nil {
		return err
	}
	if err := d.WaitCondition(ctx, cluster, api.VolumesReady, metav1.ConditionTrue); err != nil {
		return err
	}
	return d.WaitReady(ctx, cluster)
}

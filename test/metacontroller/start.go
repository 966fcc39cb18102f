package metacontroller

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/client-go/rest"

	"druid-hooks.dev/druid-hooks/test/controlplane"
	"druid-hooks.dev/druid-hooks/test/tools/process"
)

// BinaryVariable is the environment variable that names the real program.
const BinaryVariable = "METACONTROLLER_BIN"

// Options says what to run.
type Options struct {
	// Manifest is the CompositeController as YAML.
	Manifest string
	// HookURL replaces the scheme and host of each hook.
	HookURL string
	// HookVersion, if set, replaces the version of each hook.
	HookVersion string
	// ServerSideApply turns that apply strategy on.
	ServerSideApply bool
	// Flags come last on the real program's command line. The double has none.
	Flags []string
	// Config, if set, connects in place of controlplane.MetacontrollerUser.
	Config *rest.Config
}

// Controller is a running Metacontroller, real or not.
type Controller struct {
	// Description says which of the two it is.
	Description string
	LogPath     string
	// Process is nil for the double.
	Process *process.Process
	Stop    func()
}

// Start applies the manifest and runs it as controlplane.MetacontrollerUser. The
// control plane must have CRDs() and the parent's CRD. ctx bounds only the start.
func Start(ctx context.Context, plane *controlplane.ControlPlane, options Options) (*Controller, error) {
	manifest, err := redirect(options)
	if err != nil {
		return nil, err
	}
	if err := plane.Admin.ApplyObject(ctx, "", manifest); err != nil {
		return nil, err
	}
	logPath := filepath.Join(plane.Dir, "metacontroller.log")
	config := cmp.Or(options.Config, plane.Config(controlplane.MetacontrollerUser))
	if binary := os.Getenv(BinaryVariable); binary != "" {
		if options.ServerSideApply {
			options.Flags = append([]string{"--apply-strategy=server-side-apply"}, options.Flags...)
		}
		running, err := startReal(ctx, config, binary, logPath, options.Flags)
		if err != nil {
			return nil, err
		}
		description := "the real Metacontroller (" + binary + ")"
		return &Controller{Description: description, LogPath: logPath, Process: running, Stop: running.Kill}, nil
	}
	client, err := controlplane.NewClient(config)
	if err != nil {
		return nil, err
	}
	stop, err := startDouble(ctx, client, manifest, logPath, options.ServerSideApply)
	if err != nil {
		return nil, err
	}
	description := "a test double of Metacontroller (set " + BinaryVariable + " for the real one)"
	return &Controller{Description: description, LogPath: logPath, Stop: stop}, nil
}

func startReal(ctx context.Context, config *rest.Config, binary, logPath string, flags []string) (*process.Process, error) {
	kubeconfig := filepath.Join(filepath.Dir(logPath), "metacontroller-process.kubeconfig")
	if err := controlplane.WriteKubeconfig(kubeconfig, config); err != nil {
		return nil, err
	}
	metrics, err := process.FreeAddress()
	if err != nil {
		return nil, err
	}
	health, err := process.FreeAddress()
	if err != nil {
		return nil, err
	}
	running, err := process.Start(exec.Command(binary, append([]string{
		"--kubeconfig=" + kubeconfig,
		"--metrics-address=" + metrics, "--health-probe-bind-address=" + health,
		"--client-go-qps=500", "--client-go-burst=1000", "--discovery-interval=10s",
		"--zap-log-level=error", "--zap-stacktrace-level=panic",
	}, flags...)...), logPath)
	if err != nil {
		return nil, err
	}
	if err := running.WaitUntil(ctx, process.Listening(health)); err != nil {
		running.Kill()
		return nil, err
	}
	return running, nil
}

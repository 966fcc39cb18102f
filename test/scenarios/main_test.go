package scenarios

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"druid-hooks.dev/druid-hooks/test/harness"
)

// Scenarios mostly wait, so many more can run at once than there are cores.
const parallelScenarios = "16"

var (
	// shared is the environment of every scenario that needs no special one.
	shared *harness.Env
	// skipped names the scenarios that an external cluster cannot run.
	skipped sync.Map
)

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", parallelScenarios); err != nil {
		panic(err)
	}
	flag.Parse()
	debug.SetGCPercent(300) // as for the control plane
	rest.SetDefaultWarningHandler(rest.NoWarnings{})

	var err error
	if kubeconfig := os.Getenv(harness.ExternalVariable); kubeconfig != "" {
		shared, err = harness.Connect(kubeconfig)
	} else {
		shared, err = harness.Start(context.Background(), harness.Options{})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot start the scenarios:", err)
		os.Exit(1)
	}
	defer shared.Stop()

	m.Run()

	for name := range skipped.Range {
		fmt.Printf("SKIPPED %s: it needs the test node, and %s is set\n", name, harness.ExternalVariable)
	}
	fmt.Println("The scenarios ran on", shared)
}

func needLocal(t *testing.T) {
	if shared.External() {
		skipped.Store(t.Name(), true)
		t.Skip("needs the test node or the audit log")
	}
}

// ownEnv starts a second control plane, for a test and its subtests.
func ownEnv(t *testing.T, options harness.Options) *harness.Env {
	needLocal(t)
	options.Binary = shared.Binary
	env, err := harness.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(env.Stop)
	return env
}

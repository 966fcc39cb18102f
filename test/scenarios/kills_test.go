//go:build kills

package scenarios

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/controlplane"
	"druid-hooks.dev/druid-hooks/test/harness"
)

// victim is a part that can be killed and started again.
type victim struct {
	kill   func(*harness.Env)
	revive func(context.Context, *harness.Env) error
}

var victims = map[string]victim{
	"hook": {
		func(e *harness.Env) { e.Hook.Kill() },
		func(ctx context.Context, e *harness.Env) error { return e.RestartHook(ctx, e.Binary, harness.Image) },
	},
	"Metacontroller": {
		func(e *harness.Env) { e.Metacontroller.Stop() },
		func(ctx context.Context, e *harness.Env) error { return e.StartMetacontroller(ctx) },
	},
	"API server": {
		func(e *harness.Env) { e.ControlPlane.StopAPIServer() },
		func(ctx context.Context, e *harness.Env) error { return e.ControlPlane.StartAPIServer(ctx) },
	},
}

// downtime lets the step's write, and the syncs that follow from it, meet the dead part.
const downtime = 500 * time.Millisecond

// killer strikes the first time that each write of ours is being admitted.
type killer struct {
	s      *scenario
	victim victim
	// alive is held from a kill until the victim is back.
	alive sync.Mutex
	seen  map[string]bool
	steps []string
}

func (k *killer) admit(request *admissionv1.AdmissionRequest) []byte {
	if user := request.UserInfo.Username; user != controlplane.MetacontrollerUser && !strings.HasPrefix(user, "system:serviceaccount:") {
		return nil
	}
	var object struct {
		Metadata struct{ Annotations map[string]string }
		Spec     json.RawMessage
	}
	if request.Object.Raw != nil {
		assert.NoError(k.s.t, json.Unmarshal(request.Object.Raw, &object))
	}
	step := fmt.Sprint(request.Operation, " ", request.Resource.Resource, "/", request.Name)
	write := step + api.Checksum(string(object.Spec), fmt.Sprint(object.Metadata.Annotations))

	k.alive.Lock()
	if k.seen[write] {
		k.alive.Unlock()
		return nil
	}
	k.seen[write], k.steps = true, append(k.steps, step)
	k.victim.kill(k.s.Env)
	time.AfterFunc(downtime, func() {
		defer k.alive.Unlock()
		assert.NoError(k.s.t, k.victim.revive(k.s.ctx, k.s.Env))
	})
	return nil
}

// struck waits until the victim is alive, and checks the steps at which it has died since the last call.
func (k *killer) struck(operation string, among ...string) {
	k.s.t.Helper()
	k.alive.Lock()
	defer k.alive.Unlock()
	k.s.t.Logf("%s: killed at %d steps: %s", operation, len(k.steps), strings.Join(k.steps, ", "))
	assert.Subset(k.s.t, k.steps, among)
	k.steps = nil
}

func TestKillsAtEachStep(t *testing.T) {
	needLocal(t)
	t.Parallel()
	for name, victim := range victims {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t, ownEnv(t, harness.Options{ControlPlane: controlplane.Options{
				// Without its cache, a restarted API server can resume its clients' watches.
				Balanced: true, APIServerFlags: []string{"--watch-cache=false"},
			}}))
			s.Patience = 10 * time.Minute
			s.create("volumeRetention: Delete\n" + coldTier)
			k := &killer{s: s, victim: victim, seen: map[string]bool{}}
			s.admit(`{apiGroups: ["", apps, batch, rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [statefulsets, configmaps, persistentvolumeclaims, jobs, roles, rolebindings, serviceaccounts]}`, k.admit)
			// The scenario's own reads fail while the API server is down, so it first waits in a way that bears that.
			settle := func() { s.check(s.WaitReady(s.ctx, s.cluster)); s.check(s.Wait(s.ctx, s.noTaskLeft)) }

			assertNothingReplaced, claims := s.remember(), s.claimUIDs()
			s.resize("cold", "74Gi")
			settle()
			k.struck("growth", "UPDATE persistentvolumeclaims/data-wiki-cold-1", "DELETE statefulsets/wiki-cold",
				"CREATE statefulsets/wiki-cold")
			s.grown("wiki-cold", "74Gi", 2)
			assertNothingReplaced()

			change := s.watch()
			s.edit(`properties: {druid.example: changed}`)
			settle()
			k.struck("rollout", "UPDATE statefulsets/wiki-cold", "UPDATE statefulsets/wiki-coordinator")
			assert.Equal(t, []string{"cold-1", "cold-0", "broker-0", "coordinator-0"}, change.stopped())
			change.assertOneAtATime()
			assert.Equal(t, claims, s.claimUIDs())

			change = s.watch()
			s.remove(metav1.DeletePropagationBackground)
			k.struck("teardown", "UPDATE statefulsets/wiki-zookeeper", "DELETE persistentvolumeclaims/data-wiki-cold-1")
			change.assertTeardownOrder()
			assert.Empty(t, s.claimUIDs())
		})
	}
}

// noTaskLeft holds once a task's last write, and the deletion of the last old ConfigMap, are behind us.
func (s *scenario) noTaskLeft(ctx context.Context) error {
	start := time.Now()
	time.Sleep(2 * time.Second)
	accounts, err := s.Client.CoreV1().ServiceAccounts(s.Name).List(ctx, s.ours())
	if err != nil {
		return err
	}
	// One is Druid's, and one the agent's.
	if writes := s.writesSince(start); len(accounts.Items) > 2 || len(writes) > 0 {
		return fmt.Errorf("%d ServiceAccounts are left, after these writes:\n%s", len(accounts.Items), writes)
	}
	return nil
}

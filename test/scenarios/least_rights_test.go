package scenarios

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"druid-hooks.dev/druid-hooks/test/controlplane"
	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/metacontroller"
	"druid-hooks.dev/druid-hooks/test/node"
)

// underRoles makes Metacontroller connect as its own ServiceAccount, with only the rights in these files.
func underRoles(ctx context.Context, env *harness.Env, options *metacontroller.Options, files ...string) error {
	err := env.Client.Apply(ctx, "", `
{apiVersion: v1, kind: Namespace, metadata: {name: metacontroller}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: metacontroller, namespace: metacontroller}}`)
	for _, file := range files {
		_, applyErr := env.Kubectl(ctx, "apply", "-f", "manifests/rbac/"+file)
		err = errors.Join(err, applyErr)
	}
	if err != nil {
		return err
	}
	token, err := env.Client.CoreV1().ServiceAccounts("metacontroller").CreateToken(ctx, "metacontroller", &authenticationv1.TokenRequest{},
		metav1.CreateOptions{})
	if err != nil {
		return err
	}
	options.Config = env.ControlPlane.Config(controlplane.MetacontrollerUser)
	options.Config.BearerToken = token.Status.Token
	return nil
}

// It goes through every task that is granted a right: growth, repair, adoption and the deletion of claims.
func TestUnderTheLeastRights(t *testing.T) {
	needLocal(t)
	t.Parallel()
	s := newScenario(t, ownEnv(t, harness.Options{
		ControlPlane: controlplane.Options{APIServerFlags: []string{"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"}},
		BeforeMetacontroller: func(ctx context.Context, env *harness.Env, options *metacontroller.Options) error {
			return underRoles(ctx, env, options, "metacontroller.yaml")
		},
	}))
	const everyKind = `{volumeRetention: Delete, ingress: {host: druid.example}, unsafe: {anonymousExposure: true}, ` + coldTier + `}`
	s.create(everyKind)
	assertNothingReplaced := s.remember()

	s.remove(metav1.DeletePropagationOrphan)
	s.create(everyKind)
	s.resize("cold", "74Gi")
	s.grown("wiki-cold", "74Gi", 2)
	s.converged()
	assertNothingReplaced()

	s.hold(node.Unready, node.ConfigContains(nonsense))
	s.edit(`groups: {cold: {jvmOptions: [%q]}}`, nonsense)
	s.podBecomes("wiki-cold-1", false)
	s.edit(`groups: {cold: {jvmOptions: null}}`)
	s.converged()

	s.remove(metav1.DeletePropagationBackground)
	assert.Empty(t, s.claimUIDs())
	writes := must(s.Writes())(s)
	assert.NotEmpty(t, writes.By("system:serviceaccount:metacontroller:metacontroller"))
	assert.Empty(t, writes.By(controlplane.MetacontrollerUser))
	assert.NotContains(t, string(must(os.ReadFile(s.Metacontroller.LogPath))(s)), "is forbidden")
}

func TestBehindTLSAndAToken(t *testing.T) {
	needLocal(t)
	t.Parallel()
	dir, token := t.TempDir(), rand.Text()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	for name, content := range map[string][]byte{"tls.crt": chain, "tls.key": key, "token": []byte(token + "\n")} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	s := newScenario(t, ownEnv(t, harness.Options{
		HookFlags: []string{"--tls-cert-file", dir + "/tls.crt", "--tls-key-file", dir + "/tls.key", "--token-file", dir + "/token"},
		BeforeMetacontroller: func(ctx context.Context, env *harness.Env, options *metacontroller.Options) (err error) {
			for _, command := range [][]string{
				{"create", "namespace", "druid-hooks"},
				{"create", "secret", "generic", "--namespace=druid-hooks", "druid-hooks-tls", "--from-file=ca.crt=" + dir + "/tls.crt"},
				{"create", "secret", "generic", "--namespace=druid-hooks", "druid-hooks-token", "--from-file=" + dir + "/token"},
				{"kustomize", "manifests/tls"},
			} {
				if options.Manifest, err = env.Kubectl(ctx, command...); err != nil {
					return err
				}
			}
			objects := strings.Split(options.Manifest, "\n---\n")
			options.Manifest = objects[slices.IndexFunc(objects, func(o string) bool {
				return strings.Contains(o, "\nkind: CompositeController\n")
			})]
			options.HookURL = "https://" + env.HookAddress
			return underRoles(ctx, env, options, "metacontroller.yaml", "metacontroller-secrets.yaml")
		},
	}))
	s.create(`{volumeRetention: Delete, ` + coldTier + `}`)

	t.Log("while the hook wants another token, nothing changes")
	s.check(os.WriteFile(dir+"/token", []byte("another"), 0o600))
	s.resize("cold", "74Gi")
	eventually(s, "a sync was refused", true, func() bool {
		return strings.Contains(s.kubectl("get", "events", "--field-selector=reason=SyncError"), "token")
	})
	assert.Equal(t, "73Gi", s.requested("data-wiki-cold-0"))

	s.check(os.WriteFile(dir+"/token", []byte(token), 0o600))
	s.kubectl("annotate", "druidcluster", "wiki", "example/retry=now")
	s.grown("wiki-cold", "74Gi", 2)
	s.remove(metav1.DeletePropagationBackground)
	assert.Empty(t, s.claimUIDs())
}

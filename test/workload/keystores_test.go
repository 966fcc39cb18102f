//go:build druid

package workload

import (
	"crypto/ed25519"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/test/certificates"
	"druid-hooks.dev/druid-hooks/test/images"
)

// The scenario with TLS runs the oldest Druid on RSA and EC keys in their own encodings.
// These are the other inputs, on the newest.
func TestKeyStoresFromPEM(t *testing.T) {
	t.Parallel()
	java, err := images.Java()
	require.NoError(t, err)
	ca, key := certificates.NewAuthority(t), certificates.ECKey(t)
	_, edwards, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	with := func(file string, change func(string) string) map[string]string {
		secret := ca.Issue(t, key, "druid")
		secret[file] = change(secret[file])
		return secret
	}
	for name, test := range map[string]struct {
		secret map[string]string
		fails  string
	}{
		"Ed25519": {ca.Issue(t, edwards, "druid"), ""},
		"PKCS #8": {with("tls.key", func(string) string { return certificates.PKCS8(t, key) }), ""},
		"a BOM, CRLF and a mix": {with("tls.crt", func(pem string) string {
			return "\ufeff" + strings.ReplaceAll(pem+certificates.PKCS8(t, key), "\n", "\r\n")
		}), ""},
		"another key":  {with("tls.key", func(string) string { return certificates.PKCS8(t, certificates.ECKey(t)) }), "tls.key is not the key of"},
		"a passphrase": {with("tls.key", func(pem string) string { return strings.ReplaceAll(pem, "EC P", "ENCRYPTED P") }), "without a passphrase"},
		"no CA":        {with("ca.crt", func(string) string { return "" }), "ca.crt holds no PEM certificate"},
	} {
		dir := t.TempDir()
		for file, text := range test.secret {
			require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
		}
		cmd := exec.Command(java, "-XX:TieredStopAtLevel=1", "-cp", newest.Host["/opt/druid"]+"/lib/*",
			"org.codehaus.janino.SimpleCompiler", "../../hooks/render/config/programs/KeyStores.java", "KeyStores", dir, dir)
		cmd.Env = []string{"KEY_STORE_PASSWORD=not-a-secret"}
		output, err := cmd.CombinedOutput()
		assert.Equal(t, test.fails == "", err == nil, "%s: %s", name, output)
		assert.Contains(t, string(output), test.fails, name)
		_, err = os.Stat(filepath.Join(dir, "server.p12"))
		assert.Equal(t, test.fails == "", err == nil, name)
	}
}

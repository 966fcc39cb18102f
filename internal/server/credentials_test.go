package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"druid-hooks.dev/druid-hooks/internal/server"
)

func TestARenewedCertificateIsServedOnceItsKeyIsThere(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	_, err := server.ReloadingTLS(certFile, keyFile, zerolog.Nop())
	require.ErrorContains(t, err, certFile)

	issue := func(host string) (writeKey func()) {
		certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(certFile, certificate, 0o600))
		return func() { require.NoError(t, os.WriteFile(keyFile, key, 0o600)) }
	}
	issue("old.test")()
	config, err := server.ReloadingTLS(certFile, keyFile, zerolog.Nop())
	require.NoError(t, err)
	served := func() []string {
		certificate, err := config.GetCertificate(nil)
		require.NoError(t, err)
		return certificate.Leaf.DNSNames
	}

	writeKey := issue("new.test")
	assert.Equal(t, []string{"old.test"}, served())
	writeKey()
	assert.Equal(t, []string{"new.test"}, served())
}

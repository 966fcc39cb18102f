package druid_test

import (
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/internal/druid"
	"druid-hooks.dev/druid-hooks/test/certificates"
)

func TestTheCertificateNeedNotNameTheOverlordsService(t *testing.T) {
	const domain = "wiki-headless.analytics.svc"
	secret := certificates.NewAuthority(t).Issue(t, certificates.ECKey(t), "druid", "*."+domain)
	pair, err := tls.X509KeyPair([]byte(secret["tls.crt"]), []byte(secret["tls.key"]))
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode(r.Host))
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	defer server.Close()
	hostSeenIn := func(podDomain string) (host string, err error) {
		client := druid.New(druid.Options{Role: druid.Overlord, URL: server.URL, PodDomain: podDomain, CA: new(secret["ca.crt"])})
		defer client.Close()
		err = client.Get(t.Context(), "/", &host)
		return host, err
	}

	host, err := hostSeenIn(domain)
	require.NoError(t, err)
	assert.Equal(t, "overlord."+domain, host)
	_, err = hostSeenIn("other-headless.analytics.svc")
	assert.ErrorContains(t, err, "certificate is valid for")
}

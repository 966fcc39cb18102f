package inpod

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	corev1 "k8s.io/api/core/v1"
	"software.sslmate.com/src/go-pkcs12"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

const renewalPeriod = 15 * time.Second

// KeyStores turns the PEM files of spec.tls into the two stores that Druid reads.
type KeyStores struct {
	From, To, Password string
	converted          *tlsSecret
}

type tlsSecret struct{ chain, key, authorities string }

// Update writes the stores if the Secret has changed. An unusable Secret leaves them as they are.
func (k *KeyStores) Update() error {
	var secret tlsSecret
	var errs [3]error
	secret.chain, errs[0] = readPEM(filepath.Join(k.From, corev1.TLSCertKey))
	secret.key, errs[1] = readPEM(filepath.Join(k.From, corev1.TLSPrivateKeyKey))
	secret.authorities, errs[2] = readPEM(filepath.Join(k.From, api.CAKey))
	err := errors.Join(errs[:]...)
	if err == nil && (k.converted == nil || *k.converted != secret) {
		err = k.write(secret)
	}
	if err != nil {
		return fmt.Errorf("cannot use the Secret of spec.tls: %w", err)
	}
	k.converted = &secret
	return nil
}

// Renew keeps updating them. Druid reloads its certificate, so a renewal needs no restart.
func (k *KeyStores) Renew(ctx context.Context, clock Clock, log io.Writer) {
	for clock.Sleep(ctx, renewalPeriod); ctx.Err() == nil; clock.Sleep(ctx, renewalPeriod) {
		if err := k.Update(); err != nil {
			fmt.Fprintln(log, err)
		}
	}
}

// readPEM puts each marker at the start of a line, so that a byte order mark, indentation or a lost line break does no harm.
func readPEM(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.NewReplacer("-----BEGIN", "\n-----BEGIN", "-----END", "\n-----END").Replace(string(data)), err
}

func (k *KeyStores) write(secret tlsSecret) error {
	own, err := k.serverStore(secret)
	if err != nil {
		return err
	}
	authorities := certificates(secret.authorities)
	if len(authorities) == 0 {
		return errors.New("ca.crt holds no PEM certificate")
	}
	trusted := keystore.New()
	for i, authority := range authorities {
		entry := keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: authority.Raw}}
		if err := trusted.SetTrustedCertificateEntry("ca-"+strconv.Itoa(i), entry); err != nil {
			return err
		}
	}
	return errors.Join(
		replaceFile(filepath.Join(k.To, config.TrustStoreFile), 0o644, func(w io.Writer) error {
			return trusted.Store(w, []byte(k.Password))
		}),
		replaceFile(filepath.Join(k.To, config.ServerStoreFile), 0o640, func(w io.Writer) error {
			_, err := w.Write(own)
			return err
		}),
	)
}

func (k *KeyStores) serverStore(secret tlsSecret) ([]byte, error) {
	chain := certificates(secret.chain)
	switch {
	case len(chain) == 0:
		return nil, errors.New("tls.crt holds no PEM certificate")
	case !strings.Contains(secret.key, "PRIVATE KEY-----"),
		strings.Contains(secret.key, "BEGIN ENCRYPTED"), strings.Contains(secret.key, ",ENCRYPTED"):
		return nil, errors.New("tls.key holds no PEM private key without a passphrase")
	}
	pair, err := tls.X509KeyPair([]byte(secret.chain), []byte(secret.key))
	if err != nil {
		return nil, fmt.Errorf("tls.key is not the key of the first certificate in tls.crt: %w", err)
	}
	// Early releases of Java 11 read no newer cipher, and the password is no secret.
	return pkcs12.LegacyDES.Encode(pair.PrivateKey, chain[0], chain[1:], k.Password)
}

// certificates leaves them unparsed: Java takes some that Go refuses, such as an old CA with a negative serial number.
func certificates(text string) (found []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			found = append(found, &x509.Certificate{Raw: block.Bytes})
		}
	}
	return found
}

package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func printing(version string) []byte { return []byte("#!/bin/sh\necho tool v" + version + "\n") }

// freshMachine empties PATH and the cache, and returns the directory on PATH.
func freshMachine(t *testing.T) string {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	return os.Getenv("PATH")
}

func serveRelease(t *testing.T) Archive {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipper)
	content := printing("2.0.0")
	require.NoError(t, entries.WriteHeader(&tar.Header{Name: "tool/", Typeflag: tar.TypeDir}))
	require.NoError(t, entries.WriteHeader(&tar.Header{Name: "tool/bin/tool", Size: int64(len(content))}))
	_, err := entries.Write(content)
	require.NoError(t, errors.Join(err, entries.Close(), zipper.Close()))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_,
			_ = w.Write(packed.Bytes())
	}))
	t.Cleanup(server.Close)
	return Archive{URL: server.URL, SHA512: fmt.Sprintf("%x", sha512.Sum512(packed.Bytes())), Files: []string{"tool"}}
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		onPath    []byte
		change    func(*Archive)
		want      []byte
		wantError string
	}{
		"a recent copy on PATH wins":      {onPath: printing("1.5.0"), want: printing("1.5.0")},
		"an old copy on PATH is passed":   {onPath: printing("1.4.9"), want: printing("2.0.0")},
		"a broken copy on PATH is passed": {onPath: []byte("#!/bin/sh\nexit 1\n"), want: printing("2.0.0")},
		"a bare machine downloads":        {want: printing("2.0.0")},
		"a wrong checksum is refused":     {change: func(a *Archive) { a.SHA512 = strings.Repeat("0", 128) }, wantError: "is pinned"},
		"a missing file is named":         {change: func(a *Archive) { a.Files = []string{"other"} }, wantError: "looking for [other]"},
	} {
		t.Run(name, func(t *testing.T) {
			onPath := freshMachine(t)
			if c.onPath != nil {
				require.NoError(t, os.WriteFile(filepath.Join(onPath, "tool"), c.onPath, 0o755))
			}
			release := serveRelease(t)
			if c.change != nil {
				c.change(&release)
			}
			program := Program{
				name:     "tool",
				oldest:   "1.5.0",
				releases: map[string]Archive{runtime.GOOS + "/" + runtime.GOARCH: release},
			}

			path, err := program.Find(t.Context())

			if c.wantError != "" {
				require.ErrorContains(t, err, c.wantError)
				return
			}
			require.NoError(t, err)
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(c.want), string(content))
		})
	}
}

func TestCachedFillsOnceAndForgetsAFailure(t *testing.T) {
	freshMachine(t)
	_, err := Cached(t.Context(), "entry", func(dir string) error {
		return errors.Join(os.Mkdir(dir, 0o755), errors.New("interrupted"))
	})
	require.ErrorContains(t, err, "interrupted")

	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			_, err := Cached(t.Context(), "entry", func(dir string) error {
				fills.Add(1)
				return os.Mkdir(dir, 0o755)
			})
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, fills.Load())
}

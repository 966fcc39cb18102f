package release

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

// recording is the body of one request to a release's /sync, unchanged.
type recording struct {
	moment  string
	request []byte
	sent    time.Time
}

// A story's requests differ little, so they share one archive.
func archivePath(commit string, s story) string {
	return filepath.Join("testdata", commit, "stories", s.name+".tar.zst")
}

func writeRecordings(t *testing.T, commit string, s story, recordings []recording) {
	var packed bytes.Buffer
	packer, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	require.NoError(t, err)
	archive := tar.NewWriter(packer)
	for _, r := range recordings {
		header := &tar.Header{Name: r.moment + ".json", Mode: 0o644, Size: int64(len(r.request)), ModTime: r.sent}
		require.NoError(t, archive.WriteHeader(header))
		_, err := archive.Write(r.request)
		require.NoError(t, err)
	}
	require.NoError(t, errors.Join(archive.Close(), packer.Close()))
	require.NoError(t, writeFile(archivePath(commit, s), packed.Bytes()))
}

// readRecordings gives them by moment. An older release has none of a story that was written after it.
func readRecordings(t *testing.T, commit string, s story) map[string]recording {
	packed, err := os.ReadFile(archivePath(commit, s))
	if errors.Is(err, os.ErrNotExist) && commit != Latest {
		return nil
	}
	require.NoError(t, err)
	unpacker, err := zstd.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	defer unpacker.Close()
	recordings := map[string]recording{}
	for archive := tar.NewReader(unpacker); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return recordings
		}
		require.NoError(t, err)
		request, err := io.ReadAll(archive)
		require.NoError(t, err)
		name := strings.TrimSuffix(header.Name, ".json")
		recordings[name] = recording{name, request, header.ModTime}
	}
}

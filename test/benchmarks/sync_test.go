package benchmarks

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/internal/server"
	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/tools/process"
)

func post(url string, body []byte, answer io.Writer) (code int, err error) {
	response, err := http.Post(url+"/sync", "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(answer, response.Body)
	return response.StatusCode, err
}

func mustPost(b *testing.B, url string, body []byte, answer io.Writer) {
	code, err := post(url, body, answer)
	assert.NoError(b, err)
	assert.Equal(b, http.StatusOK, code)
}

func serveHere(b *testing.B, body []byte) string {
	s := httptest.NewServer(server.New(server.Options{Hooks: hooks.Hooks{Image: harness.Image}}))
	b.Cleanup(s.Close)
	var answer bytes.Buffer
	mustPost(b, s.URL, body, &answer)
	require.True(b, bytes.Contains(answer.Bytes(), []byte(`"reason":"AtRest"`)), "the request is not of a cluster at rest")
	return s.URL
}

func BenchmarkSync(b *testing.B) {
	hundred := steadyRequest(b)
	for i, body := range [][]byte{hundred, withTenTimesTheClaims(b, hundred)} {
		b.Run("claims="+[]string{"100", "1000"}[i], func(b *testing.B) {
			url := serveHere(b, body)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				mustPost(b, url, body, io.Discard)
			}
		})
	}
}

// BenchmarkSyncAgainstDecode alternates the two, so that a busy machine slows both alike.
func BenchmarkSyncAgainstDecode(b *testing.B) {
	body := steadyRequest(b)
	url := serveHere(b, body)
	var syncing, decoding time.Duration
	for b.Loop() {
		start := time.Now()
		mustPost(b, url, body, io.Discard)
		middle := time.Now()
		var plain map[string]any
		require.NoError(b, json.Unmarshal(body, &plain))
		syncing, decoding = syncing+middle.Sub(start), decoding+time.Since(middle)
	}
	b.ReportMetric(float64(syncing)/float64(decoding), "syncs/decode")
	b.ReportMetric(float64(decoding.Microseconds())/1000/float64(b.N), "decode-ms")
	b.ReportMetric(float64(len(body))/1024, "request-KiB")
}

// serveBinary gives the built server's address, and a way to read its peak resident memory in MiB.
func serveBinary(b *testing.B) (url string, peak func() float64) {
	binary, err := harness.Build(b.Context(), b.TempDir())
	require.NoError(b, err)
	address, err := process.FreeAddress()
	require.NoError(b, err)
	command := exec.Command(binary, "serve", "--listen", address, "--image", harness.Image)
	command.Env = append(os.Environ(), "GOMEMLIMIT=400MiB") // as in the manifests
	served, err := process.Start(command, filepath.Join(b.TempDir(), "log"))
	require.NoError(b, err)
	b.Cleanup(served.Kill)
	require.NoError(b, served.WaitUntil(b.Context(), process.Listening(address)))
	return "http://" + address, func() float64 {
		bytes, err := served.PeakResident()
		require.NoError(b, err)
		return float64(bytes) / (1 << 20)
	}
}

// BenchmarkFleet syncs 1,000 clusters with Metacontroller's five workers. The hook keeps nothing, so one request stands for all.
func BenchmarkFleet(b *testing.B) {
	body := steadyRequest(b)
	url, peak := serveBinary(b)
	for b.Loop() {
		var workers sync.WaitGroup
		for range 5 {
			workers.Go(func() {
				for range 200 {
					mustPost(b, url, body, io.Discard)
				}
			})
		}
		workers.Wait()
	}
	b.ReportMetric(peak(), "peak-MiB")
}

// BenchmarkBurst sends 40 requests of 50 MiB at once. Each gets its answer or a 429, and the server lives.
func BenchmarkBurst(b *testing.B) {
	body := withTenTimesTheClaims(b, steadyRequest(b))
	body = append(body, bytes.Repeat([]byte(" "), 50<<20-len(body))...)
	url, peak := serveBinary(b)
	var turnedAway atomic.Int64
	for b.Loop() {
		var clients sync.WaitGroup
		for range 40 {
			clients.Go(func() {
				code, err := post(url, body, io.Discard)
				assert.NoError(b, err)
				assert.Contains(b, []int{http.StatusOK, http.StatusTooManyRequests}, code)
				if code == http.StatusTooManyRequests {
					turnedAway.Add(1)
				}
			})
		}
		clients.Wait()
	}
	b.ReportMetric(float64(turnedAway.Load())/float64(b.N), "429s/op")
	b.ReportMetric(peak(), "peak-MiB")
}

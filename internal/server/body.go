package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

const (
	// MostBodyBytes is the largest request.
	MostBodyBytes = 64 << 20
	// mostBytesInFlight lets one request of the largest size in, beside many ordinary ones.
	mostBytesInFlight = MostBodyBytes + 16<<20
	// leastCharge is what any request costs in buffers and rendered objects.
	leastCharge = 256 << 10
)

var (
	errTooLarge = httpError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than %d MiB; keep fewer StatefulSets and claims in the cluster's namespace", MostBodyBytes>>20)}
	errBusy     = httpError{http.StatusTooManyRequests, "too many large requests at once; try again in a second"}
)

// budget bounds the request bytes in memory, so that a burst is told to wait rather than killing the process.
type budget struct{ used atomic.Int64 }

// read takes a body within the budget. The caller must call release, even after an error.
func (b *budget) read(r *http.Request) (body []byte, release func(), err error) {
	var charged int64
	release = func() { b.used.Add(-charged) }
	charge := func(total int64) bool {
		more := max(total-charged, 0)
		charged += more
		return b.used.Add(more) <= mostBytesInFlight || more == 0
	}
	if r.ContentLength > MostBodyBytes {
		return nil, release, errTooLarge
	}
	if !charge(max(r.ContentLength, leastCharge)) {
		return nil, release, errBusy
	}
	// A body of unknown length is charged as it arrives.
	buffer := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	for {
		_, err := io.CopyN(buffer, r.Body, leastCharge)
		switch {
		case buffer.Len() > MostBodyBytes:
			return nil, release, errTooLarge
		case !charge(int64(buffer.Len())):
			return nil, release, errBusy
		case errors.Is(err, io.EOF):
			return buffer.Bytes(), release, nil
		case err != nil:
			return nil, release, httpError{http.StatusBadRequest, "the request's body cannot be read: " + err.Error()}
		}
	}
}

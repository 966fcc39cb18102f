// Package inpod is what druid-hooks does inside Druid's pods: before Java starts, beside it, and before it stops.
package inpod

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// Install copies the running binary to a volume. Our image has no cp.
func Install(target string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.Open(self)
	if err != nil {
		return err
	}
	defer binary.Close()
	return replaceFile(target, 0o755, func(w io.Writer) error {
		_, err := io.Copy(w, binary)
		return err
	})
}

// replaceFile never lets a reader see half a file, or one whose writing failed.
func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	next, err := os.OpenFile(path+".next", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(write(next), next.Close()); err != nil {
		return errors.Join(err, os.Remove(next.Name()))
	}
	return os.Rename(next.Name(), path)
}

// Clock lets tests wait for no time.
type Clock interface {
	Now() time.Time
	// Sleep ends early with its context.
	Sleep(ctx context.Context, d time.Duration)
}

// WallClock is the real Clock.
type WallClock struct{}

// Now is the time.
func (WallClock) Now() time.Time { return time.Now() }

// Sleep waits.
func (WallClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

package controlplane

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    users: [system:apiserver]
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
`

// Write is one attempt to change an object, accepted or not.
type Write struct {
	Time                                   time.Time
	User, Verb                             string
	Resource, Subresource, Namespace, Name string
	Code                                   int
	Message                                string
}

// Rejected tells whether the write was invalid or forbidden. Conflicts and
// missing objects are a normal part of working from a cache.
func (w Write) Rejected() bool {
	return w.Code == http.StatusBadRequest || w.Code == http.StatusForbidden || w.Code == http.StatusUnprocessableEntity
}

// Accepted tells whether the write succeeded.
func (w Write) Accepted() bool { return w.Code < http.StatusMultipleChoices }

// Target is resource/name, with any subresource after it.
func (w Write) Target() string {
	return strings.TrimSuffix(w.Resource+"/"+w.Name+"/"+w.Subresource, "/")
}

func (w Write) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s: %d %s", w.Time.Format("15:04:05.000"), w.User, w.Verb, w.Target(), w.Code,
		w.Message))
}

// Writes is part of an audit log, oldest first.
type Writes []Write

// Where keeps the writes that match.
func (ws Writes) Where(matches func(Write) bool) Writes {
	return slices.DeleteFunc(slices.Clone(ws), func(w Write) bool { return !matches(w) })
}

// By keeps one user's writes.
func (ws Writes) By(user string) Writes {
	return ws.Where(func(w Write) bool { return w.User == user })
}

// Since keeps the writes that arrived at or after start.
func (ws Writes) Since(start time.Time) Writes {
	return ws.Where(func(w Write) bool { return !w.Time.Before(start) })
}

// Of keeps the writes with this verb to this resource, such as "delete" and "pods".
func (ws Writes) Of(verb, resource string) Writes {
	return ws.Where(func(w Write) bool { return w.Verb == verb && w.Resource == resource && w.Subresource == "" })
}

func (ws Writes) String() string {
	var text strings.Builder
	for _, w := range ws {
		fmt.Fprintln(&text, w)
	}
	return text.String()
}

// AuditLog reads the API server's record of writes.
type AuditLog struct {
	path string

	mutex  sync.Mutex
	offset int64
	writes Writes
}

// Writes returns the writes so far in one namespace, or all of them for "".
func (a *AuditLog) Writes(namespace string) (Writes, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.readOn(); err != nil {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	return a.writes.Where(func(w Write) bool { return namespace == "" || w.Namespace == namespace }), nil
}

func (a *AuditLog) readOn() error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // a line still being written is read next time
		} else if err != nil {
			return err
		}
		write, err := parseEvent(line)
		if err != nil {
			return err
		}
		a.offset += int64(len(line))
		a.writes = append(a.writes, write)
	}
}

func parseEvent(line []byte) (Write, error) {
	var event struct {
		RequestReceivedTimestamp time.Time
		Verb                     string
		User                     struct{ Username string }
		ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
		ResponseStatus           struct {
			Code    int
			Message string
		}
	}
	err := json.Unmarshal(line, &event)
	return Write{
		Time: event.RequestReceivedTimestamp, User: event.User.Username, Verb: event.Verb,
		Resource: event.ObjectRef.Resource, Subresource: event.ObjectRef.Subresource,
		Namespace: event.ObjectRef.Namespace, Name: event.ObjectRef.Name,
		Code: event.ResponseStatus.Code, Message: event.ResponseStatus.Message,
	}, err
}

package credential

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// Step is one step of a path into a JSON document: to a key, or to an item of a list.
type Step struct {
	// Key is a key of an object. For an item it is the item's name, if it has one.
	Key    string
	IsItem bool
	Index  int
}

// Finding is a place in a document that holds a credential.
type Finding struct {
	Path []Step
	// What is Describe's answer.
	What string
}

// Find looks at every key and value of a JSON document, in a fixed order.
func Find(document []byte) []Finding {
	_, findings := search(document)
	return findings
}

// RedactJSON gives a JSON document with Hidden in place of each value that holds a credential.
func RedactJSON(document []byte) []byte {
	value, _ := search(document)
	redacted, _ := json.Marshal(value) // what was decoded encodes
	return redacted
}

func search(document []byte) (redacted any, findings []Finding) {
	w := walker{readers: map[string]string{}}
	redacted = w.walk("", "", decode(document))
	if len(w.readers) > 0 {
		// A variable may come before the setting that gives it away.
		w.findings = nil
		redacted = w.walk("", "", decode(document))
	}
	return redacted, w.findings
}

// decode gives nil for what is no JSON, which reaches nothing.
func decode(document []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

// mostFindings bounds the memory that the paths of one document take.
const mostFindings = 1000

type walker struct {
	path     []Step
	findings []Finding
	// readers are the names of the credentials that are read from variables, by variable.
	readers map[string]string
}

// walk gives the value back with its credentials hidden. In a list, previous is the text before it.
func (w *walker) walk(name, previous string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		w.object(value)
	case []any:
		w.list(value)
	case json.Number:
		if kindOf(name) == password && w.found(Describe(name, value.String())) {
			return Hidden
		}
	case string:
		maps.Copy(w.readers, Variables(name, value))
		if (previous == "" && w.found(Describe(name, value))) || (previous != "" && w.found(inArgument(previous, value))) {
			return Hidden
		}
	}
	return value
}

func (w *walker) object(object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		name := key
		if key == "value" {
			// A variable, a header and a sysctl have their name beside their value.
			name = cmp.Or(w.readers[nameOf(object)], nameOf(object), key)
		}
		w.path = append(w.path, Step{Key: key})
		// A line of a properties file, pasted into YAML, becomes a key.
		if w.found(inText(key)) {
			delete(object, key)
		} else {
			object[key] = w.walk(name, "", object[key])
		}
		w.path = w.path[:len(w.path)-1]
	}
}

func (w *walker) list(list []any) {
	previous := ""
	for i, item := range list {
		object, _ := item.(map[string]any)
		w.path = append(w.path, Step{Key: nameOf(object), IsItem: true, Index: i})
		list[i] = w.walk("", previous, item)
		w.path = w.path[:len(w.path)-1]
		previous, _ = item.(string)
	}
}

func (w *walker) found(what string) bool {
	if what != "" && len(w.findings) < mostFindings {
		w.findings = append(w.findings, Finding{Path: slices.Clone(w.path), What: what})
	}
	return what != ""
}

func nameOf(object map[string]any) string {
	name, _ := object["name"].(string)
	return name
}

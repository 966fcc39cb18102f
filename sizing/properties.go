package sizing

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

var (
	threadsSetting      = setting{propThreads, knobThreads, &count, 1, maxCount}
	mergeBuffersSetting = setting{propMergeBuffers, knobMergeBuffers, &count, 0, maxCount}
	bufferSetting       = setting{propBuffer, knobBuffer, &druidSize, MiB / 2, maxBuffer}
	httpThreadsSetting  = setting{propHTTPThreads, knobHTTPThreads, &count, 2, maxCount}
	cacheSetting        = setting{propCache, knobCache, &druidSize, 0, maxBytes}
	slotsSetting        = setting{propSlots, knobSlots, &count, 1, maxCount}
)

// roleProperties are the properties that each role derives, and so can have
// pinned. A role ignores the others, which lets users set them cluster-wide.
var roleProperties = map[Role][]setting{
	Coordinator: {httpThreadsSetting},
	Overlord:    {httpThreadsSetting},
	Router:      {httpThreadsSetting, {propRouterConnections, knobConnections, &count, 1, maxCount}},
	Broker: {
		threadsSetting, mergeBuffersSetting, bufferSetting, httpThreadsSetting, cacheSetting,
		{propBrokerConnections, knobConnections, &count, 1, maxCount},
		{propQueuedBytes, knobQueuedBytes, &druidSize, 0, maxBytes},
	},
	Historical:    {threadsSetting, mergeBuffersSetting, bufferSetting, httpThreadsSetting, cacheSetting},
	MiddleManager: {slotsSetting, httpThreadsSetting},
	Indexer: {
		slotsSetting, threadsSetting, mergeBuffersSetting, bufferSetting, httpThreadsSetting,
		{propIngestionLimit, knobIngestionLimit, &druidSize, MiB, maxBytes},
	},
}

// peonProperties are derived for peons, and written behind peonPrefix.
var peonProperties = []setting{threadsSetting, mergeBuffersSetting, bufferSetting, httpThreadsSetting}

// propertySource finds a property as Druid does: -D beats the properties file.
type propertySource struct {
	defines    map[string]define
	properties map[string]string
	notes      *[]string
}

func (s propertySource) lookUp(name string) (origin pin, text string, found bool) {
	text, found = s.properties[name]
	d, defined := s.defines[name]
	if !defined {
		return pin{field: FieldProperties, key: name}, text, found
	}
	if found && text != d.text {
		*s.notes = append(*s.notes,
			fmt.Sprintf("the property %s has no effect, because %s overrides it; remove one of the two", name, d.origin))
	}
	return d.origin, d.text, true
}

// readPeon follows the order of a peon's command line, on which the last wins:
// javaOpts, javaOptsArray, the MiddleManager's own properties, and those under
// peonPrefix.
func (all *pins) readPeon(source propertySource) *Refusal {
	options, originOf, refusal := peonOptions(source)
	if refusal != nil {
		return refusal
	}
	defines, refusal := all.readOptions(&all.peon, options, originOf)
	if refusal != nil {
		return refusal
	}
	for _, s := range peonProperties {
		origin, text, found := source.lookUp(peonPrefix + s.name)
		if !found {
			origin, text, found = source.lookUp(s.name)
		}
		if d, defined := defines[s.name]; defined && !found {
			origin, text, found = d.origin, d.text, true
		}
		if found {
			if all.peon.knobs[s.knob], refusal = s.read(origin, text); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

func peonOptions(source propertySource) (options []string, originOf func(string) pin, refusal *Refusal) {
	lineOrigin, line, _ := source.lookUp(propPeonOptions)
	if strings.Contains(line, "${") {
		*source.notes = append(*source.notes, variableNote(propPeonOptions))
	}
	arrayOrigin, text, found := source.lookUp(propPeonOptionsArray)
	if arrayOrigin.field == FieldJVMOptions {
		return nil, nil, arrayOrigin.refuse("as a -D option, "+propPeonOptionsArray+" would replace the options "+
			"that peons need to start",
			"set it in properties, where it is added to them")
	}
	var array []string
	if found && json.Unmarshal([]byte(text), &array) != nil {
		return nil, nil, arrayOrigin.refuse(propPeonOptionsArray+" is not a JSON list of strings",
			`write it like ["-Xmx2g", "-Dname=value"]`)
	}
	inArray := make(map[string]bool, len(array))
	hidden := false
	for _, option := range array {
		inArray[option] = true
		hidden = hidden || strings.HasPrefix(option, "${")
	}
	if hidden {
		*source.notes = append(*source.notes, variableNote(propPeonOptionsArray))
	}
	return append(splitOptions(line), array...), func(option string) pin {
		origin := lineOrigin
		if inArray[option] {
			origin = arrayOrigin
		}
		origin.option = option
		return origin
	}, nil
}

func variableNote(property string) string {
	return property + " refers to a variable, which sizing cannot see; keep memory options out of that variable"
}

// splitOptions splits javaOpts as Druid does: at white space outside double
// quotes, which stay part of the option.
func splitOptions(line string) []string {
	var options []string
	start, quoted := 0, false
	for i, r := range line + " " {
		switch {
		case r == '"':
			quoted = !quoted
		case unicode.IsSpace(r) && (!quoted || i == len(line)):
			if option := strings.TrimSpace(line[start:i]); option != "" {
				options = append(options, option)
			}
			start = i
		}
	}
	return options
}

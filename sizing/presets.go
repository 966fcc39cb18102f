package sizing

import "slices"

// DefaultPreset is the size of a cluster that names none.
const DefaultPreset = "micro"

var presetNames = [...]string{"nano", "micro", "small", "medium", "large", "xlarge"}

type presetRow = [len(presetNames)]Hardware

var workerPresets = presetRow{
	{500, 1792 * MiB}, {1000, 4 * GiB}, {3000, 8 * GiB}, {4000, 12 * GiB}, {8000, 24 * GiB}, {16000, 48 * GiB},
}

// presets is API: a changed figure restarts every pod of that size.
var presets = map[Role]presetRow{
	Coordinator:   {{250, 768 * MiB}, {500, 1536 * MiB}, {1000, 4 * GiB}, {2000, 8 * GiB}, {4000, 16 * GiB}, {8000, 20 * GiB}},
	Overlord:      {{250, 640 * MiB}, {250, 1 * GiB}, {500, 2 * GiB}, {1000, 4 * GiB}, {2000, 6 * GiB}, {4000, 8 * GiB}},
	Broker:        {{250, 896 * MiB}, {500, 2 * GiB}, {2000, 8 * GiB}, {4000, 12 * GiB}, {8000, 20 * GiB}, {16000, 28 * GiB}},
	Router:        {{100, 512 * MiB}, {250, 768 * MiB}, {500, 1 * GiB}, {1000, 1 * GiB}, {2000, 2 * GiB}, {4000, 2 * GiB}},
	Historical:    {{500, 1 * GiB}, {1000, 4 * GiB}, {4000, 24 * GiB}, {8000, 64 * GiB}, {16000, 128 * GiB}, {32000, 256 * GiB}},
	MiddleManager: workerPresets,
	Indexer:       workerPresets,
}

// Presets lists the names of the presets, smallest first.
func Presets() []string { return slices.Clone(presetNames[:]) }

// Preset returns the hardware of one pod of a role. It reports false for an
// unknown name or role.
func Preset(name string, role Role) (Hardware, bool) {
	row, known := presets[role]
	column := slices.Index(presetNames[:], name)
	if !known || column < 0 {
		return Hardware{}, false
	}
	return row[column], true
}

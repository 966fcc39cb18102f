//go:build druid

package workload

import "fmt"

// beforeDruid is a podTemplate that runs a script before Druid starts, with the data volume at /data.
func beforeDruid(script string) string {
	return fmt.Sprintf(`{spec: {initContainers: [{name: before, image: %q, command: [sh, -c, %q], `+
		`volumeMounts: [{name: data, mountPath: /data}], `+
		`securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, newest.Reference(), script)
}

func startingLate() string { return beforeDruid("sleep 40") }

// emptying has one pod of the group start with an empty cache, as after a lost disk.
func emptying(pod string) string {
	return beforeDruid(`[ "$(hostname)" != ` + pod + ` ] || rm -r /data/segment-cache`)
}

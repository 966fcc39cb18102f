package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

func inDruidContainer(fields string) string {
	return "podTemplate: {spec: {containers: [{name: druid, " + fields + "}]}}"
}

func TestSettingsThatUndoATypedFieldAreRefused(t *testing.T) {
	const (
		directory = "druid.storage.storageDirectory"
		address   = "druid.metadata.storage.connector.connectURI"
		peonType  = "druid.indexer.fork.property.druid.storage.type"
		lake      = "podTemplate: {spec: {volumes: [{name: lake, persistentVolumeClaim: {claimName: lake}}], " +
			"containers: [{name: druid, volumeMounts: [{name: lake, mountPath: /lake}]}]}}"
	)
	set := func(name, value string) string { return "properties: {" + name + ": '" + value + "'}" }
	field := func(name string) string { return `spec.properties["` + name + `"]` }
	for name, test := range map[string]struct{ spec, field, says string }{
		"segments in /tmp":          {set(directory, "/tmp/segments"), field(directory), "be lost with it"},
		"segments beside the mount": {set(directory, "/druid/deep-storage/../segments"), field(directory), "be lost with it"},
		"segments on a pod's disk": {
			"jvmOptions: [-D" + directory + "=/druid/data/s]", "spec.jvmOptions[0]", "no Historical can read",
		},
		"HDFS with no name node": {
			"deepStorage: {hdfs: {directory: /tmp/druid}}", "spec.deepStorage.hdfs.directory", "be lost with it",
		},
		"peons with another store": {
			"deepStorage: {s3: {bucket: b}}, " + set(peonType, "local"), field(peonType), "peons inherit",
		},
		"Derby in /tmp": {set(address, "jdbc:derby://localhost:1527//tmp/db;create=true"), field(address),
			"be lost with it"},
		"Derby in memory":                {set(address, "jdbc:derby://localhost:1527/memory:db"), field(address), "be lost with it"},
		"a database behind Derby's name": {set(address, "jdbc:postgresql://pg/druid"), field(address), "spec.metadataStore"},
		"an emptyDir over deep storage": {
			"podTemplate: {spec: {volumes: [{name: a, emptyDir: {}}], " +
				"containers: [{name: druid, volumeMounts: [{name: a, mountPath: /druid/deep-storage/segments}]}]}}",
			"spec.podTemplate", "be lost with it",
		},
		"a property in Java's variable": {
			inDruidContainer("env: [{name: JDK_JAVA_OPTIONS, value: -Da=b -Ddruid.broker.segment.watchedTiers=x}]"),
			"spec.podTemplate.spec.containers", "druid.broker.segment.watchedTiers",
		},
		"the node's network": {"podTemplate: {spec: {hostNetwork: true}}", "spec.podTemplate.spec", "unsafe.anonymousExposure"},
		"a port of the node": {
			withLogins + ", " + inDruidContainer("ports: [{containerPort: 8888, hostPort: 8888}]"),
			"spec.podTemplate.spec", "unsafe.plainTextPasswords",
		},

		"segments elsewhere on the claim": {spec: set(directory, "/druid/deep-storage/old")},
		"segments on the user's claim":    {spec: set(directory, "/lake/segments") + ", " + lake},
		"HDFS named by its files": {
			spec: "deepStorage: {hdfs: {directory: /druid}}, configFilesFrom: [{configMap: {name: hadoop}}]",
		},
		"peons told what they inherit": {spec: "deepStorage: {s3: {bucket: b}}, " + set(peonType, "s3")},
		"Derby elsewhere on its disk":  {spec: set(address, "jdbc:derby://localhost:1527//druid/data/old.db;create=true")},
		"an agent in Java's variable": {
			spec: inDruidContainer("env: [{name: JAVA_TOOL_OPTIONS, value: '-javaagent:/a.jar -Ddruid.a=b'}]"),
		},
		"a metrics port of the node":      {spec: inDruidContainer("ports: [{containerPort: 9404, hostPort: 9404}]")},
		"the node's network with consent": {spec: anonymous + "podTemplate: {spec: {hostNetwork: true}}"},
	} {
		t.Run(name, func(t *testing.T) {
			dc := &api.DruidCluster{}
			require.NoError(t, yaml.UnmarshalStrict([]byte("{metadata: {name: wiki}, spec: {version: 33.0.0, "+test.spec+"}}"),
				dc))
			_, faults := renderCluster(t, dc)
			if test.field == "" {
				assert.Empty(t, faults)
				return
			}
			require.NotEmpty(t, faults)
			assert.Equal(t, test.field, faults[0].Field)
			assert.Contains(t, faults[0].String(), test.says)
		})
	}
}

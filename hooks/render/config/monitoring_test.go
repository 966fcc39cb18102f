package config_test

import (
	"encoding/xml"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
	"druid-hooks.dev/druid-hooks/sizing"
)

func TestTheUsersEmitterWins(t *testing.T) {
	const ours = "http://wiki-metrics.default.svc:8080/events"
	for spec, want := range map[string][2]string{
		"":                                       {"http", ours},
		"tls: {secretName: s}":                   {"http", "https://wiki-metrics.default.svc:8080/events"},
		"monitoring: {disabled: true}":           {"", ""},
		"properties: {druid.emitter: logging}":   {"logging", ""},
		"properties: {druid.emitter: http}":      {"http", ""},
		"properties: {druid.emitter: composing}": {"composing", ours},
		"jvmOptions: [-Ddruid.emitter=noop]":     {"", ""},
	} {
		properties := configOf(t, api.Broker, spec).Properties
		assert.Equal(t, want, [2]string{properties["druid.emitter"], properties["druid.emitter.http.recipientBaseUrl"]}, spec)
	}
}

func TestMonitorsGoToTheRolesThatCanRunThem(t *testing.T) {
	monitors := func(role api.Role, spec string) string {
		return configOf(t, role, spec).Properties["druid.monitoring.monitors"]
	}
	const apart = "groups: {coordinator: {}, overlord: {}, broker: {}}"
	assert.Contains(t, monitors(api.Coordinator, ""), "TaskSlotCountStatsMonitor")
	assert.Contains(t, monitors(api.Overlord, apart), "TaskSlotCountStatsMonitor")
	assert.NotContains(t, monitors(api.Coordinator, apart), "Task")
	assert.Contains(t, monitors(api.Historical, ""), "HistoricalMetricsMonitor")
	assert.Equal(t, monitors(api.Router, ""), monitors(api.MiddleManager, ""))
}

func TestFullQueuesTakeAtMostAnEighthOfAnyHeap(t *testing.T) {
	for _, size := range sizing.Presets() {
		for _, role := range []api.Role{api.Coordinator, api.Broker, api.Router, api.Historical, api.MiddleManager} {
			built := configOf(t, role, "size: "+size)
			queue, err := strconv.ParseInt(built.Properties["druid.emitter.http.batchQueueSizeLimit"], 10, 64)
			require.NoError(t, err)
			batch, err := strconv.ParseInt(built.Properties["druid.emitter.http.maxBatchSize"], 10, 64)
			require.NoError(t, err)
			// Waiting and failed batches have a queue each; one more is being filled, and one sent.
			assert.LessOrEqual(t, (2*queue+2)*batch, built.Sizing.Heap/8, "%s %s", size, role)
		}
	}
}

func TestAGroupsLoggingIsLaidOverTheClusters(t *testing.T) {
	const spec = "logging: {format: json, level: warn, loggers: {a: debug, b: debug}}, groups: {coordinator: {}, broker: " +
		"{logging: {level: error, loggers: {b: none}}}}"
	type logger struct {
		Name  string `xml:"name,attr"`
		Level string `xml:"level,attr"`
	}
	var file struct {
		Layout struct {
			Pattern string `xml:"pattern,attr"`
		} `xml:"Appenders>Console>PatternLayout"`
		Loggers []logger `xml:"Loggers>Logger"`
		Root    logger   `xml:"Loggers>Root"`
	}
	require.NoError(t, xml.Unmarshal([]byte(configOf(t, api.Broker, spec).Files[config.LoggingFile]), &file))
	assert.Contains(t, file.Layout.Pattern, `"message":"%enc{%m}{JSON}"`)
	assert.Equal(t, []logger{{"a", "debug"}, {"b", "off"}}, file.Loggers)
	assert.Equal(t, "error", file.Root.Level)
}

//go:build druid

package workload

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const kafkaAddress = "kafka:9092"

// kafka is one broker that is its own controller. It makes a topic when one is first written to.
func kafka() neighbour {
	return neighbour{
		name: "kafka", image: kafkaImage, port: 9092,
		secret: map[string]string{"server.properties": `
node.id=1
process.roles=broker,controller
controller.quorum.voters=1@127.0.0.1:9093
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
advertised.listeners=PLAINTEXT://` + kafkaAddress + `
broker.session.timeout.ms=120000
log.dirs=/tmp/data
log.cleaner.enable=false
log.retention.ms=-1
offsets.topic.replication.factor=1`},
		script: kafkaJava + ` kafka.tools.StorageTool format --cluster-id druidHooksTestClusterA \
  --config /secret/server.properties
exec ` + kafkaJava + ` kafka.Kafka /secret/server.properties`,
	}
}

const kafkaJava = `java -Xmx256m -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp 'lib/*'`

// produce writes each line to the topic of the dataset's name. The lines must fit in one argument.
func (c *cluster) produce(t *testing.T, data *dataset, lines []byte) {
	t.Helper()
	output, err := node.Exec(t.Context(), c.ns.Name, "kafka", "bash", "-c",
		`printf %s "$1" | `+kafkaJava+` kafka.tools.ConsoleProducer --bootstrap-server `+kafkaAddress+
			` --topic "$0" --request-timeout-ms 60000`, data.name, string(lines))
	require.NoError(t, err, output)
}

func (c *cluster) supervise(t *testing.T, data *dataset) {
	t.Helper()
	spec := object{"type": "kafka", "spec": object{
		"dataSchema": data.schema("day"),
		"ioConfig": object{
			"topic": data.name, "useEarliestOffset": true, "inputFormat": csvFormat,
			"consumerProperties": object{"bootstrap.servers": kafkaAddress},
			"startDelay":         "PT1S", "period": "PT5S",
		},
	}}
	c.eventually(t, func(ctx context.Context) error {
		return c.call(ctx, c.router("/druid/indexer/v1/supervisor"), spec, &object{})
	})
}

// tasksOf lists every task that a datasource has had.
func (c *cluster) tasksOf(t *testing.T, data *dataset) []taskStatus {
	t.Helper()
	return get[[]taskStatus](t, c, c.router("/druid/indexer/v1/tasks?datasource="+data.name))
}

func (c *cluster) waitCount(t *testing.T, data *dataset, want int) {
	t.Helper()
	c.eventually(t, func(ctx context.Context) error {
		var rows []struct{ Events int }
		err := c.call(ctx, c.router("/druid/v2/sql"), object{"query": "SELECT COUNT(*) AS events FROM " + data.name}, &rows)
		if err == nil && (len(rows) != 1 || rows[0].Events != want) {
			err = fmt.Errorf("%s has %v, not %d events", data.name, rows, want)
		}
		return err
	})
}

// assertStreamResumes replaces the worker's pod under a task that outlasts the drain. A task that did not resume
// would be replaced by one that reads the topic again and gives the same sums, so the task's id is what tells.
func (c *cluster) assertStreamResumes(t *testing.T, worker string) {
	stream := newDataset("clicks", 2000)
	before, after := stream.halves()
	c.produce(t, stream, before)
	c.supervise(t, stream)
	c.waitCount(t, stream, bytes.Count(before, []byte("\n")))
	tasks := c.tasksOf(t, stream)
	require.Len(t, tasks, 1)
	id := tasks[0].ID
	// A supervisor kills a task that goes away before it has said when it started.
	c.eventually(t, func(ctx context.Context) error {
		var status struct {
			Payload struct{ ActiveTasks []struct{ StartTime string } }
		}
		err := c.call(ctx, c.router("/druid/indexer/v1/supervisor/"+stream.name+"/status"), nil, &status)
		if active := status.Payload.ActiveTasks; err == nil && (len(active) != 1 || active[0].StartTime == "") {
			err = fmt.Errorf("the supervisor knows %+v", active)
		}
		return err
	})

	c.replacePods(t, worker)
	c.produce(t, stream, after)
	c.waitSums(t, stream)

	tasks = c.tasksOf(t, stream)
	require.Len(t, tasks, 1, "the supervisor has started another task")
	assert.Equal(t, id, tasks[0].ID)
	assert.Equal(t, "RUNNING", tasks[0].StatusCode)
	assert.Equal(t, []string{id}, get[[]string](t, c, "http://"+c.server(worker, api.MiddleManager)+"/druid/worker/v1/tasks"))

	// What it then publishes has every event once, too.
	require.NoError(t, c.call(t.Context(), c.router("/druid/indexer/v1/supervisor/"+stream.name+"/suspend"), object{}, &object{}))
	c.waitTaskSucceeds(t, id)
	c.waitSums(t, stream)
}

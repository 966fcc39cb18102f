package render

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

const (
	healthPath  = "/status/health"
	probePeriod = 5 * time.Second
	// A Historical answers nothing while it reads terabytes of cache, and a Broker or
	// Coordinator while it learns the segments. Killing one would only start that again.
	historicalStart = 24 * time.Hour
	otherStart      = time.Hour
	// Only a process that is silent for far longer than any collection pause is restarted.
	longestSilence = 5 * time.Minute

	// leaveDelay lets Services forget a pod, and Brokers find the one restarted before it.
	leaveDelay = 10 * time.Second
	// serverStop covers Druid's unannouncement and its 30 s for open requests.
	serverStop = time.Minute
	// taskStop is Druid's druid.indexer.task.gracefulShutdownTimeout.
	taskStop = 5 * time.Minute
)

func setProbes(main *corev1.Container, role api.Role) {
	start, readiness := otherStart, healthPath
	switch role {
	case api.Historical:
		start, readiness = historicalStart, "/druid/historical/v1/readiness"
	case api.Broker:
		readiness = "/druid/broker/v1/readiness"
	}
	get := func(path string) corev1.ProbeHandler {
		return corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(httpPort), Scheme: corev1.URISchemeHTTP},
		}
	}
	main.StartupProbe = probe(get(healthPath), start)
	main.LivenessProbe = probe(get(healthPath), longestSilence)
	main.ReadinessProbe = probe(get(readiness), 3*probePeriod)
}

// probe fails once its handler has failed for as long as patience.
func probe(handler corev1.ProbeHandler, patience time.Duration) *corev1.Probe {
	period := int32(probePeriod / time.Second)
	return &corev1.Probe{
		ProbeHandler: handler, PeriodSeconds: period, TimeoutSeconds: period, FailureThreshold: int32(patience / probePeriod),
	}
}

// drainWorker takes the worker's address and the seconds to wait. It stops new tasks and
// waits for the running ones. A worker that never answers has nothing to wait for.
// Some builds of BusyBox, Debian's among them, crash on wget's own -T.
const drainWorker = `worker="$1/druid/worker/v1"
deadline=$(( $(date +%s) + $2 ))
silent=0
while [ "$silent" -lt 6 ]; do
  if timeout 10 wget -q -O /dev/null --post-data= "$worker/disable" && sleep 2 && tasks=$(timeout 10 wget -q -O - "$worker/tasks"); then
    [ "$tasks" = "[]" ] && exit 0
    silent=0
  else
    silent=$((silent + 1))
  fi
  [ "$(date +%s)" -ge "$deadline" ] && exit 0
  sleep 2
done
`

// stopWithin takes a number of seconds, and then a command that gets that long to end after SIGTERM.
// Without ZooKeeper, Druid hangs as it stops, and a worker would have the rest of its drain's time to do so.
const stopWithin = `limit=$1
shift
trap 'kill $main; (sleep $limit; kill -KILL $main) & wait $main; exit $?' TERM
"$@" &
main=$!
wait $main
`

// setShutdown makes every stop graceful, whether a rollout, an eviction or an autoscaler causes it.
func setShutdown(pod *corev1.PodTemplateSpec, g *api.Group) {
	grace := serverStop
	var preStop []string
	switch {
	case g.Role.IsWorker():
		grace += g.DrainTimeout + taskStop
		main := &pod.Spec.Containers[0]
		main.Command = append([]string{"sh", "-c", config.Literal(stopWithin), "sh", seconds(taskStop + serverStop)},
			main.Command...)
		// The kubelet expands nothing in a hook's command, so the script needs no config.Literal.
		preStop = []string{
			"sh", "-c", drainWorker, "sh", "http://127.0.0.1:" + strconv.Itoa(int(g.Role.Port())), seconds(g.DrainTimeout),
		}
	case !g.Role.IsMaster():
		grace += leaveDelay
		preStop = []string{"sleep", seconds(leaveDelay)}
	}
	pod.Spec.TerminationGracePeriodSeconds = new(int64(grace / time.Second))
	if preStop != nil {
		pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{
			PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: preStop}},
		}
	}
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }

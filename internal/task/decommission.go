package task

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"druid-hooks.dev/druid-hooks/internal/druid"
)

// KindDecommission is the kind of Decommission.
const KindDecommission Kind = "decommission"

// Decommission edits the Coordinator's decommissioningNodes, and waits until
// every segment of the leaving servers is also on one that stays.
type Decommission struct {
	Coordinator Coordinator `json:"coordinator"`
	// Leaving are added to the list, and Released taken out. Both hold host:port.
	Leaving  []string `json:"leaving,omitempty"`
	Released []string `json:"released,omitempty"`
	// After are the Jobs that were known when this was planned.
	After []string `json:"after,omitempty"`
}

func (d *Decommission) describe() Description {
	description := Description{
		Kind: KindDecommission, Remote: true, Interruptible: true, Secrets: d.Coordinator.secrets(),
		// A drain waits for Druid for as long as that takes, and holds the ids of the leaving servers' segments.
		Patient: len(d.Leaving) > 0, Deadline: 6 * time.Hour, MemoryMiB: 256,
	}
	for _, server := range d.Leaving {
		description.Summary = append(description.Summary, "decommission "+PodOf(server)+" before it is removed")
	}
	return description
}

// PodOf is the pod behind a server's host:port.
func PodOf(server string) string {
	pod, _, _ := strings.Cut(server, ".")
	return pod
}

type dynamicConfig struct {
	// Druid keeps the fields that a POST leaves out.
	DecommissioningNodes []string `json:"decommissioningNodes"`
}

type server struct {
	Host     string `json:"host"`
	Tier     string `json:"tier"`
	Type     string `json:"type"`
	CurrSize int64  `json:"currSize"`
	MaxSize  int64  `json:"maxSize"`
}

// run does not wait for the leaving servers to be empty. Druid moves a
// segment only to a server that has no copy, so one of two servers never would be.
func (d *Decommission) run(ctx context.Context, r *Runner) error {
	client := r.connect(d.Coordinator)
	defer client.Close()
	listed, err := d.editList(ctx, client)
	if err != nil || len(d.Leaving) == 0 {
		return err
	}
	var servers []server
	if err := client.Get(ctx, coordinatorAPI+"servers?simple", &servers); err != nil {
		return err
	}
	var leaving, staying []server
	for _, s := range servers {
		if slices.Contains(d.Leaving, s.Host) {
			leaving = append(leaving, s)
		} else if s.Type == "historical" && !slices.Contains(listed, s.Host) {
			staying = append(staying, s)
		}
	}
	stranded := map[string]bool{}
	for _, s := range leaving {
		if err := eachSegment(ctx, client, s, func(id string) { stranded[id] = true }); err != nil {
			return err
		}
	}
	for i := 0; i < len(staying) && len(stranded) > 0; i++ {
		if err := eachSegment(ctx, client, staying[i], func(id string) { delete(stranded, id) }); err != nil {
			return err
		}
	}
	if len(stranded) > 0 {
		progress := fmt.Sprintf("segments that no other server has: %d%s", len(stranded), obstacle(leaving, staying))
		return waiting{progress, int64(len(stranded))}
	}
	if len(leaving) < len(d.Leaving) {
		return allAvailable(ctx, client)
	}
	return nil
}

// editList changes only our own entries, and gives the list as it then is.
func (d *Decommission) editList(ctx context.Context, client *druid.Client) ([]string, error) {
	var config dynamicConfig
	if err := client.Get(ctx, coordinatorAPI+"config", &config); err != nil {
		return nil, err
	}
	before := slices.Sorted(slices.Values(config.DecommissioningNodes))
	after := append([]string{}, d.Leaving...)
	for _, host := range before {
		if !slices.Contains(after, host) && !slices.Contains(d.Released, host) {
			after = append(after, host)
		}
	}
	slices.Sort(after)
	if slices.Equal(before, after) {
		return after, nil
	}
	return after, client.Post(ctx, coordinatorAPI+"config", dynamicConfig{after})
}

// eachSegment streams a server's segment ids, of which there may be hundreds of thousands.
func eachSegment(ctx context.Context, client *druid.Client, s server, visit func(id string)) error {
	return client.Stream(ctx, coordinatorAPI+"servers/"+url.PathEscape(s.Host)+"/segments", func(body io.Reader) error {
		decoder := json.NewDecoder(body)
		if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
			return fmt.Errorf("it is not a list: %v", token)
		}
		for decoder.More() {
			var id string
			if err := decoder.Decode(&id); err != nil {
				return err
			}
			visit(id)
		}
		_, err := decoder.Token()
		return err
	})
}

// obstacle says why segments may not be moving. They move only within their tier.
func obstacle(leaving, staying []server) string {
	needed, free := map[string]int64{}, map[string]int64{}
	for _, s := range staying {
		free[s.Tier] += s.MaxSize - s.CurrSize
	}
	for _, s := range leaving {
		needed[s.Tier] += s.CurrSize
	}
	for _, s := range leaving {
		if room, stays := free[s.Tier]; !stays && needed[s.Tier] > 0 {
			return fmt.Sprintf("; no server stays in the tier %s, so load rules must send them to another", s.Tier)
		} else if room < needed[s.Tier] {
			return fmt.Sprintf("; the rest of the tier %s has no room: %d bytes are free, and %d are leaving", s.Tier, room, needed[s.Tier])
		}
	}
	return ""
}

// allAvailable stands in for a server that the Coordinator does not know: it may be restarting with the only copies.
func allAvailable(ctx context.Context, client *druid.Client) error {
	var percent map[string]float64
	if err := client.Get(ctx, coordinatorAPI+"loadstatus", &percent); err != nil {
		return err
	}
	for _, available := range percent {
		if available < 100 {
			return waiting{progress: "the Coordinator does not know a leaving server, and some segments are on no server"}
		}
	}
	return nil
}

package segments

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/druid"
)

// ErrNoRun says that Druid has no count of missing segments yet. The other figures are good.
var ErrNoRun = errors.New("the leading Coordinator has not applied its load rules yet")

// Measure gives the figures, and fetches no list of segments.
func (*Judge) Measure(ctx context.Context, client *druid.Client, pods []Pod) (Figures, error) {
	v := &view{ctx: ctx, client: client}
	servers := fetch(v, client.DataServers)
	unserved, missing := fetch(v, client.UnservedCounts), fetch(v, client.MissingCopies)
	var figures Figures
	for _, datasources := range missing {
		figures.Health.UnderReplicatedSegments += total(datasources)
	}
	var loadable druid.MissingCopies
	if figures.Health.UnderReplicatedSegments > 0 {
		loadable = fetch(v, client.LoadableCopies)
	}
	for _, datasource := range slices.Sorted(maps.Keys(unserved)) {
		count := unavailable(datasource, unserved[datasource], missing, loadable, servers)
		figures.Health.UnavailableSegments += count
		if names := &figures.Health.UnavailableDatasources; count > 0 && len(*names) < mostNamed {
			*names = append(*names, datasource)
		}
	}
	figures.Health.Tiers = tiers(servers)
	figures.Disks, figures.Joined = disks(pods, servers, v.waitingBytes(servers, loadable))
	if len(unserved) == 0 && len(fetch(v, client.UsedDatasources)) > 0 {
		return figures, ErrNoRun
	}
	if v.err != nil {
		return Figures{}, v.err
	}
	return figures, nil
}

func total(counts map[string]int64) (sum int64) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// unavailable caps Druid's count, which includes segments that no rule wants, by the copies that are missing.
// A second copy that a tier of one server cannot have does not raise the cap.
func unavailable(datasource string, unserved int64, missing, loadable druid.MissingCopies, servers []druid.DataServer) int64 {
	if len(missing) == 0 {
		return unserved // with no server at all, Druid applies no rules
	}
	var copies int64
	for tier := range missing {
		if useOf(servers, tier).servers == 0 {
			copies += missing[tier][datasource]
		} else {
			copies += loadable[tier][datasource]
		}
	}
	return min(unserved, copies)
}

type tierUse struct{ servers, used, size int64 }

func useOf(servers []druid.DataServer, tier string) tierUse {
	var use tierUse
	for _, server := range servers {
		if server.Historical() && server.Tier == tier {
			use = tierUse{use.servers + 1, use.used + server.CurrSize, use.size + server.MaxSize}
		}
	}
	return use
}

func (u tierUse) percent() int32 { return int32(100 * u.used / max(u.size, 1)) }

func tiers(servers []druid.DataServer) []api.TierUse {
	names := map[string]bool{}
	for _, server := range servers {
		if server.Historical() {
			names[server.Tier] = true
		}
	}
	var uses []api.TierUse
	for _, name := range slices.Sorted(maps.Keys(names)) {
		use := useOf(servers, name)
		uses = append(uses, api.TierUse{Name: name, Servers: int32(use.servers), UsedPercent: use.percent()})
	}
	return uses
}

// waitingBytes is one server's share in each tier. Druid only counts missing copies, so each
// is taken to be of its datasource's mean size, or of the cluster's if none of that one is served.
func (v *view) waitingBytes(servers []druid.DataServer, loadable druid.MissingCopies) map[string]int64 {
	maps.DeleteFunc(loadable, func(_ string, datasources map[string]int64) bool { return total(datasources) == 0 })
	if len(loadable) == 0 {
		return nil
	}
	means, allBytes, allCount := map[string]int64{}, int64(0), int64(0)
	for _, datasource := range fetch(v, v.client.ServedDatasources) {
		served := datasource.Properties.Segments
		means[datasource.Name] = served.Size / max(served.Count, 1)
		allBytes, allCount = allBytes+served.Size, allCount+served.Count
	}
	waiting := map[string]int64{}
	for tier, datasources := range loadable {
		var bytes int64
		for datasource, copies := range datasources {
			bytes += copies * cmp.Or(means[datasource], allBytes/max(allCount, 1))
		}
		mean := max(bytes/total(datasources), 1)
		for _, server := range servers {
			if server.Historical() && server.Tier == tier {
				bytes -= server.Free() / mean * mean // less room than a segment is none
			}
		}
		waiting[tier] = max(bytes, 0) / max(useOf(servers, tier).servers, 1)
	}
	return waiting
}

func disks(pods []Pod, servers []druid.DataServer, waiting map[string]int64) (uses []api.DiskUse, joined []string) {
	groups := map[string]api.DiskUse{}
	for _, pod := range pods {
		if i := slices.IndexFunc(servers, func(s druid.DataServer) bool { return s.Host == pod.Server }); i >= 0 {
			used := max(groups[pod.Group].UsedBytes, servers[i].CurrSize)
			groups[pod.Group] = api.DiskUse{Group: pod.Group, UsedBytes: used, WaitingBytes: waiting[servers[i].Tier]}
			joined = append(joined, pod.Name)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		uses = append(uses, groups[group])
	}
	slices.Sort(joined)
	return uses, joined
}

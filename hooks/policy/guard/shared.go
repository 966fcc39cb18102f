package guard

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// SharedStoreLabel is the value of api.MetadataStoreLabel on the Coordinators of every cluster that
// uses this spec's database. It is "" for a database that no other cluster could name.
func SharedStoreLabel(cluster *api.Cluster) string { return plannedDatabase(cluster).label() }

func (db database) label() string {
	if db.private {
		return ""
	}
	return db.id()
}

// tenant is a cluster whose Coordinators are set up for a database.
type tenant struct {
	name string
	// worked says that one of them has been ready on it.
	worked bool
	since  time.Time
}

// before orders tenants so that both sides of a clash agree on which gives way.
func (t tenant) before(other tenant) bool {
	if t.worked != other.worked {
		return t.worked
	}
	return cmp.Or(t.since.Compare(other.since), cmp.Compare(t.name, other.name)) < 0
}

func tenantOf(set *observe.StatefulSet, id string) tenant {
	var past history
	recorded := json.Unmarshal([]byte(set.Annotations[api.HistoryMark]), &past) == nil
	name := set.Namespace + "/" + set.Labels[api.InstanceLabel]
	return tenant{name: name, worked: !recorded || past.Database == id, since: set.CreationTimestamp}
}

// earlierTenant names another cluster that had the spec's database first, or gives "".
func (c *Comparison) earlierTenant() string {
	id := c.database.label()
	if id == "" || c.consent.SharedMetadataStore == c.database.address {
		return ""
	}
	var ours []tenant
	for _, set := range c.withRole(api.Coordinator) {
		if set.Labels[api.MetadataStoreLabel] == id || c.isOnDatabase(set) {
			ours = append(ours, tenantOf(set.StatefulSet, id))
		}
	}
	for _, set := range slices.Concat(c.world.Foreign(), c.world.Elsewhere) {
		other := tenantOf(set, id)
		if set.Labels[api.MetadataStoreLabel] != id || !set.Named() || set.Terminating() ||
			other.name == c.cluster.Namespace+"/"+c.cluster.Name {
			continue
		}
		if !slices.ContainsFunc(ours, func(t tenant) bool { return t.before(other) }) {
			return other.name
		}
	}
	return ""
}

func (c *checker) sharedDatabase() {
	if first := c.earlierTenant(); first != "" {
		c.Join(sharedFault(c.database, first))
	}
}

func sharedFault(db database, first string) api.Faults {
	var faults api.Faults
	faults.Add(databaseField,
		"give this cluster a database of its own; if the two never run together, set spec.unsafe.sharedMetadataStore to "+db.address,
		"the cluster %s already uses the database %s, and two leaders would share segments, rules and supervisors", first, db.address)
	return faults
}

// Databases are those of clusters that cannot look each other up, as in one file. The zero value has none.
type Databases struct{ first map[database]string }

// Claim gives a DruidCluster its database, or the fault if an earlier one has it. What else is wrong with it is the
// hook's to say.
func (d *Databases) Claim(druidCluster []byte) api.Faults {
	parent, _, err := api.Decode(druidCluster)
	if err != nil {
		return nil //nolint:nilerr // the hook reports what cannot be read
	}
	cluster, _ := api.Resolve(parent)
	db, name := plannedDatabase(cluster), cluster.Namespace+"/"+cluster.Name
	if d.first == nil {
		d.first = map[database]string{}
	}
	d.first[db] = cmp.Or(d.first[db], name)
	if db.private || d.first[db] == name || cluster.Spec.Unsafe.SharedMetadataStore == db.address {
		return nil
	}
	return sharedFault(db, d.first[db])
}

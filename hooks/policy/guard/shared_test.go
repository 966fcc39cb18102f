package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/policy/guard"
)

var taken = verdict{"spec.metadataStore", "analytics/wiki", "sharedMetadataStore"}

func trial(t *testing.T, namespace, spec string) *site {
	return planned(t, spec).patch("metadata: {name: trial, namespace: " + namespace + "}")
}

func (s *site) beside(other *site) *site {
	s.others = append(s.others, other.sets["coordinator"])
	return s
}

func TestTheLaterClusterOnADatabaseIsRefused(t *testing.T) {
	host := func(name string) string { return "metadataStore: {postgresql: {host: " + name + "}}" }
	for _, test := range []struct {
		name, first, namespace, later string
		want                          verdict
	}{
		{"one name in one namespace", "", "analytics", "", taken},
		{"a Service of another namespace", "", "other", host("pg.analytics.svc"), taken},
		{"an address", host("192.0.2.7"), "other", host("192.0.2.7"), taken},
		{"an outside name", host("db.example.com"), "other", host("DB.example.com."), taken},
		{"another user does not help", "", "analytics", "metadataStore: {postgresql: {user: other}}", taken},
		{"one name in two namespaces is two hosts", "", "other", "", accepted},
		{"so is one pod's name", host("pg-0.pg-headless"), "other", host("pg-0.pg-headless"), accepted},
		{"another database", "", "analytics", "metadataStore: {postgresql: {database: trial}}", accepted},
		{"another schema", "", "analytics", "properties: {druid.metadata.postgres.dbTableSchema: trial}", accepted},
		{"other tables", "", "analytics", "properties: {druid.metadata.storage.tables.base: trial}", accepted},
		{"a proxy in each pod", host("127.0.0.1"), "analytics", host("127.0.0.1"), accepted},
		{"Derby", "metadataStore: null", "analytics", "metadataStore: null", accepted},
		{"consent", "", "analytics", "unsafe: {sharedMetadataStore: 'pg.analytics:5432/druid'}", accepted},
	} {
		t.Run(test.name, func(t *testing.T) {
			first, later := running(t, test.first), trial(t, test.namespace, test.later)
			later.beside(first).expect(test.want)

			var file guard.Databases
			expectFaults(t, file.Claim(first.parent), accepted)
			expectFaults(t, file.Claim(later.parent), test.want)
			expectFaults(t, file.Claim(first.parent), accepted)
		})
	}
}

func TestOfTwoMadeAtOnceOneYields(t *testing.T) {
	wiki, other := planned(t, "").apply(), trial(t, "analytics", "").apply()
	wiki.beside(other).expect(verdict{"spec.metadataStore", "analytics/trial"})
	other.beside(wiki).expect(accepted)
	assert.True(t, wiki.review().Yields)
	assert.False(t, other.review().Yields)

	wiki.ready().expect(accepted)
	assert.True(t, other.review().Yields, "the one that has worked keeps the database")
}

func TestTwoThatRunAlreadyGoOn(t *testing.T) {
	first, later := running(t, "").fromFirstRelease().record(), trial(t, "analytics", "").apply().ready().fromFirstRelease()
	later.sets["coordinator"].CreationTimestamp = metav1.NewTime(epoch.Add(time.Hour))
	later.beside(first).expect(taken)
	first.beside(later.record()).expect(accepted)
	assert.False(t, later.review().Yields)
}

func TestARefusedMoveClaimsNoDatabase(t *testing.T) {
	first, later := running(t, ""), trial(t, "analytics", otherHost).apply().ready()
	label := later.review().Labels["trial-coordinator"]
	assert.Equal(t, guard.SharedStoreLabel(later.cluster()), label)
	later.beside(first).edit("metadataStore: {postgresql: {host: pg}}").expect(taken)
	assert.Equal(t, label, later.review().Labels["trial-coordinator"])
	assert.False(t, later.review().Yields)
}

package api

// The marks that guard the stores. Like all marks, they must never be renamed.
const (
	// HistoryMark, on Coordinators, is the stores and versions that the cluster has run on.
	HistoryMark = "druid-hooks.dev/history"
	// CacheStoreMark is a checksum of the database whose segments a Historical group's caches hold.
	// On a claim it is that of the database that the claim was made for.
	CacheStoreMark = "druid-hooks.dev/cache-store"
	// MetadataStoreLabel is that checksum as a label of the Coordinators' StatefulSets, by which clusters on one database
	// find each other.
	MetadataStoreLabel = "druid-hooks.dev/database"
	// TierMark is how users name the tier of a Historical StatefulSet of their own, as an annotation or a label.
	TierMark = "druid-hooks.dev/tier"
)

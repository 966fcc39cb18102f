package api

// PreviousDeepStorage is the deep storage that is only read. It is empty if the spec names none.
func (c *Cluster) PreviousDeepStorage() PreviousDeepStorage {
	if store := c.Spec.DeepStorage; store != nil && store.Previous != nil {
		return *store.Previous
	}
	return PreviousDeepStorage{}
}

// DeepStorageClaim names the claim at DeepStoragePath, whether segments are written or only read there, or gives "".
// ours says that it is the one made beside the Coordinator.
func (c *Cluster) DeepStorageClaim() (name string, ours bool) {
	previous, holder := c.PreviousDeepStorage().Volume, c.StoreHolder()
	switch {
	case c.DeepStorage == StoreClaim:
		return c.Spec.DeepStorage.Volume.ClaimName, false
	case c.DeepStorage != StoreVolume && previous != nil && previous.ClaimName != "":
		return previous.ClaimName, false
	case holder != nil && (c.DeepStorage == StoreVolume || previous != nil):
		return ClaimName(DeepStorageVolume, holder.StatefulSet, 0), true
	}
	return "", false
}

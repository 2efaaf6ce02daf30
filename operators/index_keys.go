package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/physical"
)

// indexKeys builds the index of a parent's keys, share by share, and leaves it in the cache. If
// the memory limit has no room for one, the set stays as it is, to be joined shard by shard.
type indexKeys struct {
	idle
	set      *keySet
	shards   *keyShards
	building *keys.Lease
	cached   bool
}

func newIndexKeys(r *run, node *physical.IndexKeys, shards *keyShards) *indexKeys {
	x := &indexKeys{set: r.set(node.Set), shards: shards}
	if x.cached = x.set.index != nil; !x.cached && x.set.Len() > 0 {
		x.building = r.Indexes.New(string(node.Set.Table.ID), r.Snapshot.Stamp(node.Set.Table), keys.IndexBytes(&x.set.Set))
		x.set.index = x.building
	}
	return x
}

// Part returns the sink itself: shares do not overlap, so parts need no state.
func (x *indexKeys) Part(*exec.Task) exec.Part { return x }

func (x *indexKeys) Seal(t *exec.Task) error {
	if x.building == nil {
		return nil
	}
	return x.building.Build(&x.set.Set, x.shards.share(t))
}

func (x *indexKeys) Finish(t *exec.Task) error {
	switch {
	case x.cached:
		t.Count("cached", 1)
	case x.building != nil:
		t.Count("index_bytes", keys.IndexBytes(&x.set.Set))
		x.building.Keep()
		x.set.Close()
	}
	return nil
}

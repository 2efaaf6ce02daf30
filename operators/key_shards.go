package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/vec"
)

// keyShards is the source that hands out shares of the shards of some sets. The keys stay where
// they are: a slice is one batch with no columns, and its number says which share is meant.
type keyShards struct {
	sets   []*keySet
	within keys.Share // all the shards, except in a task
	shares int
}

func (k *keyShards) Slices(*exec.Task) (int, error) {
	for _, s := range k.sets {
		if s.Len() > 0 {
			k.shares = max(k.shares, keys.Shares(s.Len()))
		}
	}
	return k.shares, nil
}

func (k *keyShards) share(t *exec.Task) keys.Share { return k.within.Part(t.Slice, k.shares) }

func (k *keyShards) Read(t *exec.Task, push exec.Push) error {
	var b vec.Batch
	for _, s := range k.sets {
		b.Rows += int(s.Count(k.share(t)))
	}
	return push(&b)
}

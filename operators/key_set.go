package operators

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

// keySet is a plan.KeySet while its statement runs.
type keySet struct {
	keys.Set
	index *keys.Lease // if set, it stands for the keys, which are gone
	span  types.Span  // of the first column of the new keys, if the plan says Bounded
}

// set returns the state of a set. It is called only while pipelines are built.
func (r *run) set(p *physical.KeySet) *keySet {
	if s, ok := r.keySets[p]; ok {
		return s
	}
	s := &keySet{Set: keys.Set{Layout: catalog.Types(p.Table.Pick(p.Columns))}}
	if r.keySets[p] = s; p.Indexed {
		s.index = r.Indexes.Get(r.Snapshot.Stamp(p.Table))
	}
	r.atEnd(func() {
		if s.Close(); s.index != nil {
			s.index.Release()
		}
	})
	return s
}

func (r *run) sets(plans []*physical.KeySet) (sets []*keySet) {
	for _, p := range plans {
		sets = append(sets, r.set(p))
	}
	return sets
}

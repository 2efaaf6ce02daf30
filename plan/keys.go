package plan

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/physical"
)

// keySets hands out one set for each choice of columns.
type keySets []*physical.KeySet

func (sets *keySets) of(t *catalog.Table, columns []catalog.ColumnID) (set *physical.KeySet, fresh bool) {
	for _, set := range *sets {
		if set.Table == t && slices.Equal(set.Columns, columns) {
			return set, false
		}
	}
	*sets = append(*sets, &physical.KeySet{Table: t, Columns: columns})
	return (*sets)[len(*sets)-1], true
}

// scanKeys adds a pipeline that fills some sets of one table from its stored rows.
func (b *binder) scanKeys(scan *physical.Scan, sets ...*physical.KeySet) (workers int, _ error) {
	collect := &physical.CollectKeys{}
	for _, set := range sets {
		use := physical.KeyUse{Set: set}
		for _, c := range scan.Table.Pick(set.Columns) {
			use.Positions = append(use.Positions, scan.Read(c))
		}
		collect.Uses = append(collect.Uses, use)
	}
	extent, err := b.Extent(scan.Table)
	return b.add(b.workers(extent.RowGroups), scan, nil, collect).Workers, err
}

// validate adds the pipeline that judges checks.
func (b *binder) validate(workers int, checks []physical.KeyCheck) *physical.Validate {
	shards := &physical.KeyShards{}
	for _, c := range checks {
		if c.Probed() {
			shards.Standby = append(shards.Standby, c.Keys, c.In)
		}
		for _, set := range []*physical.KeySet{c.Keys, c.In} {
			if set != nil && !slices.Contains(shards.Sets, set) {
				shards.Sets = append(shards.Sets, set)
			}
		}
	}
	v := &physical.Validate{Checks: checks}
	b.add(workers, shards, nil, v)
	return v
}

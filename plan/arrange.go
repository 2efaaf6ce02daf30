package plan

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/sorter"
)

// arrangement puts rows in the order that a table stores them. Either step may be nil.
type arrangement struct {
	partition *physical.Partition
	sort      *physical.Sort
}

// arrange plans the way of batches with all of a table's columns into its files.
func (b *binder) arrange(t *catalog.Table) (a arrangement, stage *physical.StageFiles) {
	stage = &physical.StageFiles{Table: t, TargetBytes: b.TargetFileBytes}
	sort, derived := &physical.Sort{Columns: catalog.Types(t.Columns), RangeBytes: b.SliceBytes}, &physical.Partition{}
	by := func(column int, name string) {
		sort.Keys, sort.KeyNames = append(sort.Keys, sorter.Key{Column: column}), append(sort.KeyNames, name)
	}
	for _, l := range t.Scheme() {
		at := l.Position
		if l.Func != catalog.ByValue {
			at, sort.Columns = len(sort.Columns), append(sort.Columns, l.Type)
			a.partition, derived.Levels = derived, append(derived.Levels, l)
		}
		stage.Levels = append(stage.Levels, at)
		by(at, l.Name)
	}
	for _, at := range t.Positions(t.OrderBy) {
		by(at, t.Columns[at].Name)
	}
	if sort.Keys != nil {
		a.sort = sort
	}
	return a, stage
}

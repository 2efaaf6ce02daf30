package plan

import (
	"fmt"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/sorter"
)

// Partition adds a column for each level that is not a column already.
type Partition struct{ Levels catalog.Scheme }

// Describe implements Node.
func (p *Partition) Describe() (name, detail string) { return "Partition", list(p.Levels.Names()) }

// LimitPartitions refuses a write as soon as its rows name too many partitions.
type LimitPartitions struct {
	Table  *catalog.Table
	Levels []int // where a batch has the value of each level
}

// Describe implements Node.
func (*LimitPartitions) Describe() (name, detail string) {
	return "LimitPartitions", fmt.Sprintf("at most %d", catalog.MaxPartitions)
}

// arrangement puts rows in the order that a table stores them. Either step may be nil.
type arrangement struct {
	partition *Partition
	sort      *Sort
}

// arrange plans the way of batches with all of a table's columns into its files.
func (b *binder) arrange(t *catalog.Table) (a arrangement, stage *StageFiles) {
	stage = &StageFiles{Table: t, TargetBytes: b.TargetFileBytes}
	sort, derived := &Sort{Columns: catalog.Types(t.Columns), RangeBytes: b.SliceBytes}, &Partition{}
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

package operators

import (
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// RowCounts is what a statement did to the rows of a table.
type RowCounts struct {
	Table                      string
	Inserted, Updated, Deleted int64
}

// define adds the changes that need no pipeline.
func (r *run) define(p *plan.Plan) error {
	if p.CreateRejects != nil {
		r.change(&storage.Change{Kind: storage.CreateTable, Table: p.CreateRejects})
	}
	switch {
	case p.Create != nil:
		r.change(&storage.Change{Kind: storage.CreateTable, Table: p.Create})
	case p.Alter != nil:
		r.change(&storage.Change{Kind: storage.AlterTable, Table: p.Alter})
	case p.Drop != nil:
		r.change(&storage.Change{Kind: storage.DropTable, Table: p.Drop})
	case p.History != nil:
		r.change(&storage.Change{Kind: storage.SetHistory, History: *p.History})
	case p.DropPartitions != nil:
		return r.dropPartitions(p.DropPartitions)
	}
	return nil
}

func (r *run) change(c *storage.Change) { r.result.Changes = append(r.result.Changes, c) }

func (r *run) dropPartitions(d *plan.DropPartitions) error {
	partitions, err := r.Snapshot.Segments(d.Table, nil)
	change, counts := &storage.Change{Kind: storage.DropPartition, Table: d.Table}, &RowCounts{Table: d.Table.Name}
	for _, p := range partitions {
		if d.Spec.Matches(p.Key) {
			change.Swaps = append(change.Swaps, storage.Swap{Old: p.Segments})
			counts.Deleted += storage.ExtentOf(p.Segments).Rows
		}
	}
	if r.result.Changed = counts; change.Swaps != nil {
		r.change(change)
	}
	return err
}

package operators

import (
	"context"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/storage"
)

// define adds the changes that need no pipeline.
func (r *run) define(ctx context.Context, p *physical.Plan) error {
	for _, t := range []*catalog.Table{p.CreateRejects, p.Create} {
		if t == nil {
			continue
		}
		if err := r.Stage.CreatePartitions(ctx, t); err != nil {
			return err
		}
		r.change(&storage.Change{Kind: storage.CreateTable, Table: t})
	}
	switch {
	case p.Alter != nil:
		r.change(&storage.Change{Kind: storage.AlterTable, Table: p.Alter})
	case p.Drop != nil:
		r.change(&storage.Change{Kind: storage.DropTable, Table: p.Drop})
	case p.Grace != nil:
		r.change(&storage.Change{Kind: storage.SetGrace, Grace: *p.Grace})
	case p.History != nil:
		r.change(&storage.Change{Kind: storage.SetHistory, History: *p.History})
	case p.Export != nil:
		change, err := r.Snapshot.ExportDelta(p.Export)
		if change == nil || err != nil {
			return err
		}
		r.change(change)
	case p.DropPartitions != nil:
		return r.dropPartitions(p.DropPartitions)
	}
	return nil
}

func (r *run) change(c *storage.Change) {
	r.Stage.Settle(c)
	r.result.Changes = append(r.result.Changes, c)
}

func (r *run) dropPartitions(d *physical.DropPartitions) error {
	partitions, err := r.Snapshot.Segments(d.Table, nil)
	change, counts := &storage.Change{Kind: storage.DropPartition, Table: d.Table, Spec: d.Spec}, &physical.RowCounts{Table: d.Table.Name}
	for _, p := range partitions {
		if d.Spec.Matches(p.Key) {
			change.Swaps = append(change.Swaps, storage.Swap{Old: p.Segments})
			counts.Deleted += storage.ExtentOf(p.Segments).Rows
		}
	}
	if r.result.Changed = counts; change.Swaps != nil || d.Claimed {
		r.change(change)
	}
	return err
}

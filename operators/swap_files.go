package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/storage"
)

// swapFiles hands the merges of a table of the database to the transaction, which commits them at once.
type swapFiles struct {
	idle
	run *run
}

func (*swapFiles) Part(*exec.Task) exec.Part { return idle{} }

func (s *swapFiles) Finish(t *exec.Task) error {
	c, sorted := s.run.compaction, map[string][]storage.Segment{}
	for _, segment := range s.run.staged {
		sorted[segment.Partition] = append(sorted[segment.Partition], segment)
	}
	change := &storage.Change{Kind: c.kind, Table: c.table}
	t.Produced(0)
	for _, m := range c.merges {
		if c.sorted {
			m.done(sorted[m.partition.Name]) // such a partition has one merge
		}
		countFiles(t, m.New)
		change.Swaps = append(change.Swaps, m.Swap)
	}
	if change.Swaps == nil && c.kind != storage.Move {
		return nil
	}
	s.run.change(change)
	return s.run.Stage.Sync()
}

package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/parser"
)

// The scheduler picks a sealed partition with more files than this, or with several and a small one.
const (
	mostQuietFiles = 4
	smallFileBytes = 128 << 20
)

// Compaction is the files that one statement replaces.
type Compaction struct {
	Table       *catalog.Table
	Partitions  []CompactedPartition // in key order
	TargetBytes int64
}

// CompactedPartition is one partition of a compaction.
type CompactedPartition struct {
	catalog.Partition
	// Each run is two or more files, by their index, whose rows go to new files in the place of
	// the first. With none, the partition stays as it is.
	Runs [][]int
}

func (c *Compaction) inputs() (sum catalog.Extent) {
	for _, p := range c.Partitions {
		for _, i := range slices.Concat(p.Runs...) {
			sum = sum.Plus(p.Files[i].Extent)
		}
	}
	return sum
}

// MergeFiles writes the row groups that its scan reads to new files, value for value. A large
// row group is copied as bytes.
type MergeFiles struct{ *Compaction }

// Describe implements Node.
func (m *MergeFiles) Describe() (name, detail string) {
	if detail = m.Table.Name + " as Parquet"; m.Table.Kind == catalog.External {
		detail += "; commit each partition"
	}
	return "MergeFiles", detail
}

// SwapFiles makes the staged files durable, and has the transaction put them in the place of the inputs.
type SwapFiles struct{ *Compaction }

// Describe implements Node.
func (s *SwapFiles) Describe() (name, detail string) {
	return "SwapFiles", errs.Count(s.inputs().Files, "file") + " of " + s.Table.Name
}

func (b *binder) compact(s *parser.Compact) error {
	t, err := b.table(*cmp.Or(s.Partition, s.Table))
	if err != nil {
		return err
	}
	var spec catalog.Spec
	if b.plan.Statement = "COMPACT TABLE " + t.Name; s.Spec != nil {
		b.plan.Statement = "COMPACT PARTITION " + t.Name
		if spec, err = b.spec(t, s.Spec); err != nil {
			return err
		}
	}
	if t, err = b.Resolve(t, spec, false); err != nil {
		return err
	}
	partitions, err := b.picked(t, spec)
	if err != nil {
		return err
	}
	c, scheme := &Compaction{Table: t, TargetBytes: b.TargetFileBytes}, t.Scheme()
	for _, p := range partitions {
		if s.Only != nil && !s.Only[p.Name] {
			continue
		}
		if !s.Sealed || p.Err != nil || b.due(t, &p) {
			c.Partitions = append(c.Partitions, CompactedPartition{p, c.runs(p.Files)})
		}
	}
	b.plan.Compaction, b.plan.Alone = c, t.Kind == catalog.External

	scan, workers := &Scan{Table: t, Only: c, Audited: true}, b.workers(c.inputs().RowGroups)
	if t.OrderBy != nil {
		order, stage := b.arrange(t)
		var transforms []Node
		if order.partition != nil {
			transforms = append(transforms, order.partition)
		}
		b.add(workers, scan.readAll(), transforms, order.sort).Main = true
		b.add(workers, order.sort, nil, stage, &SwapFiles{c})
		return nil
	}
	for _, l := range scheme {
		scan.read(t.Columns[l.Position])
	}
	sinks := []Node{&MergeFiles{c}}
	if t.Kind != catalog.External {
		sinks = append(sinks, &SwapFiles{c})
	}
	b.add(workers, scan, nil, sinks...).Main = true
	return nil
}

// runs groups the files that are under the target size. A larger one ends a run, which keeps the
// order of the rows, unless the table sorts them anyway.
func (c *Compaction) runs(files []catalog.File) [][]int {
	runs := [][]int{nil}
	for i, f := range files {
		if last := len(runs) - 1; f.Bytes < c.TargetBytes {
			runs[last] = append(runs[last], i)
		} else if c.Table.OrderBy == nil {
			runs = append(runs, nil)
		}
	}
	return slices.DeleteFunc(runs, func(run []int) bool { return len(run) < 2 })
}

// due reports whether a partition is sealed, and has files enough to be worth compacting.
func (b *binder) due(t *catalog.Table, p *catalog.Partition) bool {
	small := slices.ContainsFunc(p.Files, func(f catalog.File) bool { return f.Bytes < smallFileBytes })
	if len(p.Files) <= mostQuietFiles && (len(p.Files) < 2 || !small) {
		return false
	}
	quietFrom, timed := t.End(p.Key)
	if !timed {
		quietFrom = slices.MaxFunc(p.Files, func(x, y catalog.File) int { return x.Written.Compare(y.Written) }).Written
	}
	return b.Now.Sub(quietFrom) >= time.Duration(b.SealGrace)*time.Second
}

package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/sorter"
	"github.com/penstockdb/penstock/internal/vec"
)

// sortRows is the breaker that orders rows. As a sink it makes runs of each slice; as a source it
// merges one range of the runs a slice.
type sortRows struct {
	idle
	sorter              sorter.Sorter
	batchRows, runBytes int
}

func newSort(r *run, node *physical.Sort) *sortRows {
	return &sortRows{
		batchRows: int(r.BatchRows), runBytes: int(4 * r.runBytes()),
		sorter: sorter.Sorter{Keys: node.Keys, Columns: node.Columns, Keep: node.Keep, RangeBytes: int(node.RangeBytes)},
	}
}

func (s *sortRows) Close() { s.sorter.Close() }

type sortPart struct {
	idle
	sink    *sortRows
	builder *sorter.Builder
	rows    int
	runs    []*sorter.Run
}

func (s *sortRows) Part(t *exec.Task) exec.Part {
	builder := exec.Local(t, s.sorter.Builder)
	builder.Reset()
	return &sortPart{sink: s, builder: builder}
}

func (p *sortPart) Push(t *exec.Task, b *vec.Batch) error {
	p.builder.Add(b, t.Slice, p.rows)
	p.rows += b.Rows
	if err := t.Scratch(p.builder.Size()); err != nil || p.builder.Bytes() < p.sink.runBytes {
		return err
	}
	return p.Seal(t)
}

func (p *sortPart) Seal(t *exec.Task) error {
	run, err := p.builder.Seal(t.Mem)
	p.builder.Reset()
	p.runs = append(p.runs, run)
	return err
}

func (p *sortPart) Merge(t *exec.Task) error {
	for _, run := range p.runs {
		p.sink.sorter.Add(run)
		t.Produced(int64(run.Rows))
	}
	return nil
}

func (s *sortRows) Slices(*exec.Task) (int, error) { return s.sorter.Cut(), nil }

func (s *sortRows) Read(t *exec.Task, push exec.Push) error {
	merger := exec.Local(t, s.sorter.Merger)
	bytes, err := merger.Start(t.Slice)
	if err != nil {
		return err
	}
	t.ReadBytes(bytes)
	for b := merger.Next(s.batchRows); b != nil; b = merger.Next(s.batchRows) {
		if err := t.Scratch(merger.Size()); err != nil {
			return err
		}
		if err := push(b); err != nil {
			return err
		}
	}
	return nil
}

package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/storage"
)

// rewriteFiles writes a file in the place of each that its scan has slices of.
type rewriteFiles struct {
	idle
	run   *run
	scan  *scan
	files fileSeries
	swap  int // the first of the removal's that may still get a file
}

func newRewriteFiles(r *run, source *scan) *rewriteFiles {
	s := &rewriteFiles{run: r, scan: source, files: fileSeries{target: r.TargetFileBytes}}
	r.atEnd(s.files.abandon)
	return s
}

// rewriter is one worker's buffers.
type rewriter struct {
	writer *storage.GroupWriter
	merger *pq.Merger
}

// rewritePart keeps its input open, because a copied chunk is read when it is written.
type rewritePart struct {
	groupPart
	sink  *rewriteFiles
	local *rewriter
	input openSegment
}

func (s *rewriteFiles) Part(t *exec.Task) exec.Part {
	local := exec.Local(t, func() *rewriter {
		table := s.scan.Table
		return &rewriter{s.run.Stage.NewGroupWriter(table), pq.NewMerger(pq.LayoutOf(storage.FileColumns(table, table.Columns)))}
	})
	local.writer.Discard()
	local.merger.Discard()
	return &rewritePart{groupPart: s.run.newGroupPart(t, local.writer), sink: s, local: local}
}

func (p *rewritePart) Push(t *exec.Task, b *vec.Batch) error {
	if err := p.appendTo(t, p.sink.scan.slices[t.Slice][0].segment.Partition, b); err != nil {
		return err
	}
	return t.Scratch(p.writer.Size() + p.local.merger.Size())
}

func (p *rewritePart) Seal(t *exec.Task) error {
	g := p.sink.scan.slices[t.Slice][0]
	var dropped []int64
	if without := p.sink.scan.without; without.of(g) == nil {
		t.Count("row_groups_copied", 1)
	} else if t.Count("row_groups_rewritten", 1); without.copies(g) {
		dropped = without.of(g).marked()
	} else {
		return p.end(t)
	}
	if err := p.input.open(p.sink.run.Snapshot, g.segment); err != nil || int64(len(dropped)) == p.input.GroupRows(g.index) {
		return err
	}
	if err := p.local.merger.AddWithout(p.input.File, g.index, dropped); err != nil {
		return err
	}
	if err := t.Scratch(p.writer.Size() + p.local.merger.Size()); err != nil {
		return err
	}
	return p.hold(p.local.merger.Finish())
}

func (p *rewritePart) Merge(t *exec.Task) (err error) {
	s, g := p.sink, p.sink.scan.slices[t.Slice][0]
	for i := 0; i < len(p.groups) && err == nil; i++ {
		err = s.files.append(atOnce, p.groups[i].Group, func() (*storage.SegmentWriter, error) { return s.run.Stage.Create(s.scan.Table, g.segment.Partition) })
	}
	if err != nil || int64(g.index+1) < g.segment.RowGroups {
		return err
	}
	swaps := s.scan.without.swaps
	for swaps[s.swap].Old[0].Path != g.segment.Path {
		s.swap++
	}
	swaps[s.swap].New, err = s.files.take()
	countFiles(t, swaps[s.swap].New)
	return err
}

func (p *rewritePart) Close() {
	p.groupPart.Close()
	p.input.Close()
}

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
	encoder *pq.Encoder
	merger  *pq.Merger
}

// rewritePart keeps its input open, because a copied chunk is read when it is written.
type rewritePart struct {
	heldGroups
	sink  *rewriteFiles
	local *rewriter
	input openSegment
}

func (s *rewriteFiles) Part(t *exec.Task) exec.Part {
	local := exec.Local(t, func() *rewriter {
		columns := storage.FileColumns(s.scan.Table, s.scan.Table.Columns)
		return &rewriter{pq.NewEncoder(columns), pq.NewMerger(pq.LayoutOf(columns))}
	})
	local.encoder.Discard()
	local.merger.Discard()
	return &rewritePart{heldGroups: heldGroups{account: t.Mem}, sink: s, local: local}
}

func (p *rewritePart) Push(t *exec.Task, b *vec.Batch) error {
	if err := p.local.encoder.Append(b); err != nil {
		return err
	}
	return t.Scratch(p.local.encoder.Size() + p.local.merger.Size())
}

func (p *rewritePart) Seal(t *exec.Task) error {
	g := p.sink.scan.slices[t.Slice][0]
	if p.sink.scan.without.of(g) != nil {
		t.Count("row_groups_rewritten", 1)
		return p.hold(p.local.encoder.Finish())
	}
	t.Count("row_groups_copied", 1)
	if err := p.input.open(p.sink.run.Snapshot, g.segment); err != nil {
		return err
	}
	if err := p.local.merger.Add(p.input.File, g.index, true); err != nil {
		return err
	}
	return p.hold(p.local.merger.Finish())
}

func (p *rewritePart) Merge(t *exec.Task) (err error) {
	s, g := p.sink, p.sink.scan.slices[t.Slice][0]
	if group := p.groups[0]; group.Rows > 0 {
		err = s.files.append(group, func() (*storage.SegmentWriter, error) { return s.run.Stage.Create(s.scan.Table, g.segment.Partition) })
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
	p.heldGroups.Close()
	p.input.Close()
}

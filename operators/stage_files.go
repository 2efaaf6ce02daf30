package operators

import (
	"sort"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/storage"
)

// stageFiles writes rows to new segments. A part encodes and compresses its slice as a row group
// for each partition; merging only gives those bytes their place in a file. Rows come in the order of
// their partitions, so at most a file for each worker is open, and the last, however many there are.
type stageFiles struct {
	*physical.StageFiles
	run       *run
	scheme    catalog.Scheme
	files     fileSeries
	partition string // of the open file
}

func newStageFiles(r *run, node *physical.StageFiles) *stageFiles {
	s := &stageFiles{StageFiles: node, run: r, scheme: node.Table.Scheme(), files: fileSeries{target: node.TargetBytes, growing: r.compaction == nil}}
	r.atEnd(s.files.abandon)
	return s
}

// stager is one worker's buffers.
type stager struct {
	writer *storage.GroupWriter
	piece  *vec.Batch
}

func (s *stager) Close() { s.writer.Close() }

type stagePart struct {
	groupPart
	sink  *stageFiles
	piece *vec.Batch
}

func (s *stageFiles) Part(t *exec.Task) exec.Part {
	local := exec.Local(t, func() *stager {
		return &stager{s.run.Stage.NewGroupWriter(s.Table), vec.NewBatch(catalog.Types(s.Table.Columns))}
	})
	local.writer.Discard()
	return &stagePart{groupPart: s.run.newGroupPart(t, local.writer), sink: s, piece: local.piece}
}

func (s *stageFiles) keyAt(b *vec.Batch, row int) catalog.Key { return valuesAt(b, s.Levels, row) }

// lost reports whether the rows will never be published. They may then hold a NULL where none belongs.
func (p *stagePart) lost() bool { return p.sink.run.verdict.refused() }

func (p *stagePart) Push(t *exec.Task, b *vec.Batch) error {
	var to int
	for from := 0; from < b.Rows && !p.lost(); from = to {
		key, piece := p.sink.keyAt(b, from), b
		to = from + sort.Search(b.Rows-from, func(i int) bool { return p.sink.keyAt(b, from+i).Compare(key) != 0 })
		if to-from < b.Rows {
			piece = p.piece
			piece.Reset()
			piece.AppendRange(b, from, to)
		}
		if err := p.appendTo(t, p.sink.scheme.Name(key), piece); err != nil {
			return err
		}
	}
	return t.Scratch(p.writer.Size() + p.piece.Bytes())
}

func (p *stagePart) Seal(t *exec.Task) error {
	if p.lost() {
		return nil
	}
	return p.end(t)
}

func (p *stagePart) Merge(t *exec.Task) error {
	s := p.sink
	when := afterMerge(t, len(s.Table.Columns))
	create := func() (*storage.SegmentWriter, error) { return s.run.Stage.Create(s.Table, s.partition) }
	for i := 0; i < len(p.groups) && !p.lost(); i++ {
		if err := t.Ctx.Err(); err != nil {
			return err
		}
		if p.groups[i].partition != s.partition {
			if err := s.files.endFile(when); err != nil {
				return err
			}
			s.partition = p.groups[i].partition
		}
		if err := s.files.append(when, p.groups[i].Group, create); err != nil {
			return err
		}
	}
	return nil
}

func (s *stageFiles) Finish(*exec.Task) (err error) {
	if !s.run.verdict.refused() {
		s.run.staged, err = s.files.take()
	}
	return err
}

package operators

import (
	"sort"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// stageFiles writes rows to new segments. A part encodes and compresses its slice as a row group
// for each partition; merging only appends those bytes to the open file. Rows come in the order of
// their partitions, so one file is open however many there are.
type stageFiles struct {
	*plan.StageFiles
	run       *run
	scheme    catalog.Scheme
	files     fileSeries
	partition string // of the open file
}

func newStageFiles(r *run, node *plan.StageFiles) *stageFiles {
	s := &stageFiles{StageFiles: node, run: r, scheme: node.Table.Scheme(), files: fileSeries{target: node.TargetBytes}}
	r.atEnd(s.files.abandon)
	return s
}

// stager is one worker's buffers.
type stager struct {
	encoder *pq.Encoder
	piece   *vec.Batch
}

// stagePart has its worker's encoder until Seal, and from then on only the row groups.
type stagePart struct {
	heldGroups
	sink  *stageFiles
	local *stager
	key   catalog.Key // of the rows in the encoder
	names []string    // the partition of each row group
}

func (s *stageFiles) Part(t *exec.Task) exec.Part {
	local := exec.Local(t, func() *stager {
		return &stager{pq.NewEncoder(storage.FileColumns(s.Table, s.Table.Columns)), vec.NewBatch(catalog.Types(s.Table.Columns))}
	})
	local.encoder.Discard()
	return &stagePart{heldGroups: heldGroups{account: t.Mem}, sink: s, local: local}
}

func (s *stageFiles) keyAt(b *vec.Batch, row int) catalog.Key { return valuesAt(b, s.Levels, row) }

// lost reports whether the rows will never be published. They may then hold a NULL where none belongs.
func (p *stagePart) lost() bool { return p.sink.run.verdict.refused() }

func (p *stagePart) Push(t *exec.Task, b *vec.Batch) error {
	var to int
	for from := 0; from < b.Rows && !p.lost(); from = to {
		key, piece := p.sink.keyAt(b, from), b
		to = from + sort.Search(b.Rows-from, func(i int) bool { return p.sink.keyAt(b, from+i).Compare(key) != 0 })
		if key.Compare(p.key) != 0 {
			if err := p.Seal(t); err != nil {
				return err
			}
		}
		if p.key = key; to-from < b.Rows {
			piece = p.local.piece
			piece.Reset()
			piece.AppendRange(b, from, to)
		}
		if err := p.local.encoder.Append(piece); err != nil {
			return err
		}
	}
	return t.Scratch(p.local.encoder.Size() + p.local.piece.Bytes())
}

func (p *stagePart) Seal(*exec.Task) error {
	if p.lost() || p.local.encoder.Rows() == 0 {
		return nil
	}
	p.names = append(p.names, p.sink.scheme.Name(p.key))
	return p.hold(p.local.encoder.Finish())
}

func (p *stagePart) Merge(t *exec.Task) error {
	s := p.sink
	create := func() (*storage.SegmentWriter, error) { return s.run.Stage.Create(s.Table, s.partition) }
	for i := 0; i < len(p.groups) && !p.lost(); i++ {
		if err := t.Ctx.Err(); err != nil {
			return err
		}
		if p.names[i] != s.partition {
			if err := s.files.endFile(); err != nil {
				return err
			}
			s.partition = p.names[i]
		}
		if err := s.files.append(p.groups[i], create); err != nil {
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

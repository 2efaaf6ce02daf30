package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// stageFiles writes rows to new segments. A part encodes and compresses its slice as a row group;
// merging only appends those bytes to the open file.
type stageFiles struct {
	*plan.StageFiles
	run      *run
	open     *storage.SegmentWriter
	segments []storage.Segment
}

func newStageFiles(r *run, node *plan.StageFiles) *stageFiles {
	s := &stageFiles{StageFiles: node, run: r}
	r.staged = s
	r.atEnd(func() {
		if s.open != nil {
			s.open.Abandon()
		}
	})
	return s
}

// stagePart has its worker's encoder until Seal, and from then on only the row group, which is
// reserved for until Close.
type stagePart struct {
	sink     *stageFiles
	encoder  *pq.Encoder
	group    *pq.RowGroup
	account  *mem.Account
	reserved int64
}

func (s *stageFiles) Part(t *exec.Task) exec.Part {
	encoder := exec.Local(t, func() *pq.Encoder { return pq.NewEncoder(storage.FileColumns(s.Table.Columns)) })
	encoder.Discard()
	return &stagePart{sink: s, encoder: encoder, account: t.Mem}
}

// lost reports whether the rows will never be published. They may then hold a NULL where none belongs.
func (p *stagePart) lost() bool { return p.sink.run.verdict.refused() }

func (p *stagePart) Push(t *exec.Task, b *vec.Batch) error {
	if p.lost() {
		return nil
	}
	if err := p.encoder.Append(b); err != nil {
		return err
	}
	return t.Scratch(p.encoder.Size())
}

func (p *stagePart) Seal(*exec.Task) (err error) {
	if p.lost() || p.encoder.Rows() == 0 {
		return nil
	}
	if p.group, err = p.encoder.Finish(); err != nil {
		return err
	}
	if err = p.account.Reserve(p.group.Size()); err == nil {
		p.reserved = p.group.Size()
	}
	return err
}

func (p *stagePart) Merge(*exec.Task) (err error) {
	s := p.sink
	if p.lost() || p.group == nil {
		return nil
	}
	if s.open == nil {
		if s.open, err = s.run.Stage.Create(s.Table); err != nil {
			return err
		}
	}
	if err := s.open.Append(p.group); err != nil || s.open.Size() < s.TargetBytes {
		return err
	}
	return s.closeFile()
}

func (p *stagePart) Close() {
	if p.account.Release(p.reserved); p.group != nil {
		p.group.Release()
	}
}

func (s *stageFiles) Finish(*exec.Task) error {
	if s.open == nil || s.run.verdict.refused() {
		return nil
	}
	return s.closeFile()
}

func (s *stageFiles) closeFile() error {
	segment, err := s.open.Finish()
	s.open, s.segments = nil, append(s.segments, segment)
	return err
}

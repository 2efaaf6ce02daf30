package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/rowtext"
	"github.com/penstockdb/penstock/internal/spill"
	"github.com/penstockdb/penstock/internal/vec"
)

// textBlock is about how much text a part keeps in one piece.
const textBlock = 128 << 10

// writeText writes a file with a line a row.
type writeText struct {
	*destination
	scratch []byte
	blanks  int64 // the rows at the end so far that are empty lines
}

func (s *writeText) encoder() rowtext.Encoder {
	if s.Format == physical.JSONLFile {
		return rowtext.JSONLines(s.Fields)
	}
	return &rowtext.CSV{Fields: s.Fields, EscapeFormulas: s.EscapeFormulas, QuoteLoneNull: true}
}

// textEncoder is one worker's buffers.
type textEncoder struct {
	rowtext.Encoder
	text []byte
}

// textPart keeps the text of one slice. A join can make any number of rows of a slice, so it may spill.
type textPart struct {
	sink         *writeText
	local        *textEncoder
	store        spill.Store
	blocks       []spooled
	rows, blanks int64
}

func (s *writeText) Part(t *exec.Task) exec.Part {
	local := exec.Local(t, func() *textEncoder { return &textEncoder{Encoder: s.encoder()} })
	local.text = local.text[:0]
	return &textPart{sink: s, local: local}
}

func (p *textPart) Push(t *exec.Task, b *vec.Batch) error {
	local := p.local
	for row := range b.Rows {
		start := len(local.text)
		if local.text = local.Row(local.text, b, row); len(local.text)-start == len("\n") {
			p.blanks++
		} else {
			p.blanks = 0
		}
		if len(local.text) >= textBlock-textBlock/8 {
			if err := p.Seal(t); err != nil {
				return err
			}
		}
	}
	p.rows += int64(b.Rows)
	return t.Scratch(int64(cap(local.text)))
}

func (p *textPart) Seal(t *exec.Task) error {
	text := p.local.text
	if len(text) == 0 {
		return nil
	}
	block, err := p.store.Keep(t.Mem, append(mem.Buffer(len(text))[:0], text...))
	p.blocks, p.local.text = append(p.blocks, spooled{block: block, size: len(text)}), text[:0]
	return err
}

func (p *textPart) Merge(*exec.Task) error {
	s := p.sink
	if err := s.begin(); err != nil {
		return err
	}
	for _, b := range p.blocks {
		text, err := b.block.Read(0, b.size, &s.scratch)
		if err == nil {
			_, err = s.Write(text)
		}
		if err != nil {
			return err
		}
	}
	if p.blanks < p.rows {
		s.blanks = 0
	}
	s.rows, s.blanks = s.rows+p.rows, s.blanks+p.blanks
	return nil
}

func (p *textPart) Close() { p.store.Close() }

func (s *writeText) begin() (err error) {
	if s.file == nil {
		_, err = s.Write(s.encoder().Header(nil))
	}
	return err
}

func (s *writeText) Finish(t *exec.Task) error {
	if err := s.begin(); err != nil {
		return err
	}
	if s.blanks > 0 {
		s.warn("it ends in %s of NULL, which a load drops as empty lines; add a column, or write Parquet", errs.Count(s.blanks, "row"))
	}
	return s.commit(t)
}

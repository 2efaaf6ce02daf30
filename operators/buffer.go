package operators

import (
	"sort"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/spill"
	"github.com/penstockdb/penstock/internal/vec"
)

// buffer is the breaker that keeps rows as they are. A slice of it is the rows that start within
// one stretch of their total weight, which no batch size, width or spill can move.
type buffer struct {
	idle
	*physical.Buffer
	verdict *verdict
	store   spill.Store
	batches []spooled
	starts  []extent // of each batch, and then the end
	filled  []int64  // the rows that were kept before each slice that filled it, and then all
	like    *buffer
	seen    int64
	firsts  []int64 // the rows before each slice that was read
}

// extent measures some rows.
type extent struct{ rows, weight int64 }

func newBuffer(r *run, node *physical.Buffer) *buffer {
	b := &buffer{Buffer: node, verdict: &r.verdict, starts: []extent{{}}, filled: []int64{0}}
	if node.Like != nil {
		b.like = r.breakers[node.Like].(*buffer)
	}
	return b
}

type bufferPart struct {
	spoolPart
	sink *buffer
}

func (b *buffer) Part(*exec.Task) exec.Part {
	return &bufferPart{spoolPart{store: &b.store, stretch: b.Stretch}, b}
}

func (p *bufferPart) Push(t *exec.Task, b *vec.Batch) error {
	return p.spoolPart.Push(t, &vec.Batch{Rows: b.Rows, Columns: b.Columns[:len(p.sink.Columns)]})
}

func (p *bufferPart) Merge(t *exec.Task) error {
	b := p.sink
	err := p.each(t, &b.seen, func(s *spooled, from, to int) (err error) {
		if to-from < s.rows {
			whole := vec.NewBatch(b.Columns)
			if err = s.read(whole, new([]byte)); err == nil {
				*s, err = spool(&b.store, t.Mem, whole.Copy(from, to))
			}
		}
		b.batches, b.starts = append(b.batches, *s), append(b.starts, extent{b.end().rows + int64(s.rows), b.end().weight + s.weight})
		return err
	})
	b.filled = append(b.filled, b.end().rows)
	return err
}

func (b *buffer) end() extent { return b.starts[len(b.batches)] }

func (b *buffer) Slices(*exec.Task) (int, error) {
	n := int((b.end().weight + b.SliceBytes - 1) / b.SliceBytes)
	if b.like != nil {
		n = len(b.like.filled) - 1
	}
	if b.firsts = make([]int64, n); b.Numbered {
		b.verdict.origin = nil
		b.verdict.locate = func(at keys.Position) (string, int64) { return "", b.firsts[at.Slice] + int64(at.Row) + 1 }
	}
	return n, nil
}

// unspooler is one worker's buffers.
type unspooler struct {
	whole, piece *vec.Batch
	scratch      []byte
}

func (b *buffer) Read(t *exec.Task, push exec.Push) error {
	local := exec.Local(t, func() *unspooler { return &unspooler{whole: vec.NewBatch(b.Columns), piece: vec.NewBatch(b.Columns)} })
	// measure returns what lies before a row of a batch, in the unit that slices are cut by.
	measure := func(batch, row int) int64 {
		if row == 0 {
			return b.starts[batch].weight
		}
		return b.starts[batch].weight + local.whole.Weight(row)
	}
	low, high := int64(t.Slice)*b.SliceBytes, int64(t.Slice+1)*b.SliceBytes
	if b.like != nil {
		measure = func(batch, row int) int64 { return b.starts[batch].rows + int64(row) }
		low, high = b.like.filled[t.Slice], b.like.filled[t.Slice+1]
	}
	first := sort.Search(len(b.batches), func(i int) bool { return measure(i+1, 0) > low })
	for i := first; i < len(b.batches) && measure(i, 0) < high; i++ {
		if err := b.batches[i].read(local.whole, &local.scratch); err != nil {
			return err
		}
		out := local.whole
		from := sort.Search(out.Rows, func(row int) bool { return measure(i, row) >= low })
		to := sort.Search(out.Rows, func(row int) bool { return measure(i, row) >= high })
		if i == first {
			b.firsts[t.Slice] = b.starts[i].rows + int64(from)
		}
		if to-from < out.Rows {
			out = local.piece
			out.Reset()
			out.AppendRange(local.whole, from, to)
		}
		if err := t.Scratch(local.whole.Bytes() + local.piece.Bytes() + int64(cap(local.scratch))); err != nil {
			return err
		}
		if err := push(out); err != nil {
			return err
		}
	}
	return nil
}

func (b *buffer) Close() { b.store.Close() }

package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/plan"
)

// output hands the result to the caller in slice order. A slow caller holds up the merge, and with
// it the claims, so a result is never held whole.
type output struct {
	idle
	*plan.Output
	emit func(*vec.Batch) error
	seen int64 // rows merged, those before the offset included
}

// outputPart keeps copies of one slice's batches, reserved for until Close.
type outputPart struct {
	idle
	sink     *output
	batches  []*vec.Batch
	rows     int64
	account  *mem.Account
	reserved int64
}

func (o *output) Part(t *exec.Task) exec.Part { return &outputPart{sink: o, account: t.Mem} }

// enough reports whether so many rows are all that is wanted.
func (o *output) enough(rows int64) bool { return o.Limit >= 0 && rows >= o.Offset+o.Limit }

func (p *outputPart) Push(_ *exec.Task, b *vec.Batch) error {
	kept := b.Copy(0, b.Rows)
	if err := p.account.Reserve(kept.Bytes()); err != nil {
		return err
	}
	p.batches, p.rows, p.reserved = append(p.batches, kept), p.rows+int64(b.Rows), p.reserved+kept.Bytes()
	if p.sink.enough(p.rows) {
		return exec.ErrLastSlice
	}
	return nil
}

func (p *outputPart) Merge(t *exec.Task) (err error) {
	o := p.sink
	t.Produced(0)
	for _, b := range p.batches {
		from, to := max(0, o.Offset-o.seen), int64(b.Rows)
		if o.Limit >= 0 {
			to = min(to, o.Offset+o.Limit-o.seen)
		}
		if o.seen += int64(b.Rows); from >= to {
			continue
		}
		if to-from < int64(b.Rows) {
			b = b.Copy(int(from), int(to))
		}
		t.Produced(to - from)
		if t.Wait(func() { err = o.emit(b) }); err != nil {
			return err
		}
	}
	if o.enough(o.seen) {
		return exec.ErrLastSlice
	}
	return nil
}

func (p *outputPart) Close() { p.account.Release(p.reserved) }

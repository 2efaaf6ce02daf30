// Package sorter sorts rows stably, in parallel, and beyond memory.
//
// Each input slice becomes one sorted run. The runs are then cut at common keys into ranges, and
// each range is merged on its own. Where they are cut depends only on the rows.
package sorter

import (
	"bytes"
	"slices"

	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/spill"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Sorter holds the runs of one sort.
type Sorter struct {
	Keys       []Key
	Columns    []types.Type // the first columns of the input, which the output has
	Keep       int64        // if not 0, only this many of the first rows are wanted
	RangeBytes int
	// Together keeps the rows that agree in the first key, a BIGINT that is never NULL, in one range.
	Together bool

	store spill.Store
	runs  []*Run
	cuts  [][]byte // the least key of each range
}

// Run is the sorted rows of one slice.
type Run struct {
	Rows  int
	block spill.Block
	size  int
	marks []mark
}

// mark is the first row of a stretch of a run, so that a range reads little outside itself.
type mark struct {
	key          []byte
	offset, size int
}

// Builder makes runs, one after another. It belongs to one worker.
type Builder struct {
	sorter   *Sorter
	data     []byte
	items    []item
	worst    []byte // once Keep rows are known, the key that a row must beat
	ordinals [][]int64
	scratch  [][]int64
	rows     []int32
	values   vec.Rows
	first    []byte
}

// item is a row, with the start of its key at hand.
type item struct {
	high, low uint64
	offset    int
}

func itemOf(row []byte, offset int) item {
	var prefix [16]byte
	copy(prefix[:], keyOf(row))
	return item{be.Uint64(prefix[:]), be.Uint64(prefix[8:]), offset}
}

// Builder returns an empty builder.
func (s *Sorter) Builder() *Builder {
	return &Builder{sorter: s, ordinals: make([][]int64, len(s.Keys)), scratch: make([][]int64, len(s.Keys))}
}

// Reset forgets the rows added.
func (b *Builder) Reset() { b.data, b.items, b.worst = b.data[:0], b.items[:0], nil }

// Bytes returns the size of the rows added.
func (b *Builder) Bytes() int { return len(b.data) }

// Size returns the memory that b needs, with what Seal takes for a moment.
func (b *Builder) Size() int64 {
	return int64(cap(b.data)+len(b.data)+24*cap(b.items)) + b.values.Size()
}

// Add adds a batch of a slice. Rows counts those of the slice that were added before.
func (b *Builder) Add(batch *vec.Batch, slice, rows int) {
	for i, k := range b.sorter.Keys {
		if v := batch.Columns[k.Column]; v.Type.Kind != types.Text && v.Type.Kind != types.Decimal && v.Type.Kind != types.Null {
			b.ordinals[i] = v.Ordinals(&b.scratch[i])
		}
	}
	b.rows = b.contenders(batch)
	b.values.Encode(batch.Columns[:len(b.sorter.Columns)], b.rows)
	for rank, at := range b.rows {
		row, start := int(at), len(b.data)
		data := le.AppendUint64(mem.Grow(b.data, 1<<10), 0)
		for i, k := range b.sorter.Keys {
			data = k.append(data, batch.Columns[k.Column], b.ordinals[i], row)
		}
		data = be.AppendUint32(be.AppendUint32(data, uint32(slice)), uint32(rows+row))
		if b.worst != nil && bytes.Compare(data[start+rowHeader:], b.worst) > 0 {
			b.data = data[:start]
			continue
		}
		le.PutUint32(data[start+4:], uint32(len(data)-start-rowHeader))
		data = append(data, b.values.Row(rank)...)
		le.PutUint32(data[start:], uint32(len(data)-start))
		b.data, b.items = data, append(b.items, itemOf(data[start:], start))
	}
	if b.sorter.Keep > 0 && int64(len(b.items)/2) > b.sorter.Keep {
		b.sort()
		b.worst = bytes.Clone(keyOf(b.data[b.items[len(b.items)-1].offset:]))
	}
}

// contenders returns the rows that their first key alone does not put after the worst one kept.
func (b *Builder) contenders(batch *vec.Batch) []int32 {
	if b.worst == nil {
		return vec.AllRows(b.rows, batch.Rows)
	}
	rows, k := b.rows[:0], b.sorter.Keys[0]
	for row := range batch.Rows {
		b.first = k.append(b.first[:0], batch.Columns[k.Column], b.ordinals[0], row)
		if bytes.Compare(b.first, b.worst) <= 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (b *Builder) sort() {
	slices.SortFunc(b.items, func(x, y item) int {
		switch {
		case x.high < y.high || x.high == y.high && x.low < y.low:
			return -1
		case x.high != y.high || x.low != y.low:
			return 1
		}
		return bytes.Compare(keyOf(b.data[x.offset:]), keyOf(b.data[y.offset:]))
	})
	if b.sorter.Keep > 0 && int64(len(b.items)) > b.sorter.Keep {
		b.items = b.items[:b.sorter.Keep]
	}
}

// Seal sorts the rows added into a run, which the sorter keeps but does not hold yet.
func (b *Builder) Seal(account *mem.Account) (_ *Run, err error) {
	const stretch = 16 << 10
	b.sort()
	r := &Run{Rows: len(b.items)}
	for _, it := range b.items {
		r.size += len(rowAt(b.data[it.offset:]))
	}
	out, markBytes := mem.Buffer(r.size)[:0], 0
	for _, it := range b.items {
		row := rowAt(b.data[it.offset:])
		if n := len(r.marks); n == 0 || r.marks[n-1].size >= min(stretch, b.sorter.RangeBytes) {
			r.marks = append(r.marks, mark{key: bytes.Clone(keyOf(row)), offset: len(out)})
			markBytes += len(keyOf(row)) + 80 // with the mark, and its copy when the runs are cut
		}
		r.marks[len(r.marks)-1].size += len(row)
		out = append(out, row...)
	}
	if err := account.Reserve(int64(markBytes)); err != nil {
		return nil, err
	}
	r.block, err = b.sorter.store.Keep(account, out)
	return r, err
}

// Add puts a sealed run into the sort. Calls must not overlap.
func (s *Sorter) Add(r *Run) {
	if r.Rows > 0 {
		s.runs = append(s.runs, r)
	}
}

// Cut ends the input, and returns how many ranges the output has.
func (s *Sorter) Cut() int {
	var marks []mark
	for _, r := range s.runs {
		marks = append(marks, r.marks...)
	}
	slices.SortFunc(marks, func(a, b mark) int { return bytes.Compare(a.key, b.key) })
	size := s.RangeBytes
	for _, m := range marks {
		if s.Together {
			m.key = m.key[:1+8]
		}
		if size >= s.RangeBytes {
			s.cuts, size = append(s.cuts, m.key), 0
		}
		size += m.size
	}
	return len(s.cuts)
}

// Close frees the runs.
func (s *Sorter) Close() {
	s.store.Close()
	s.runs, s.cuts = nil, nil
}

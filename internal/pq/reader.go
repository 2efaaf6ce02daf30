package pq

import (
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vec"
)

// Reader reads some columns of row groups, one group after another. It belongs to one worker.
type Reader struct {
	columns []Column
	chunks  []chunkReader
	scratch readScratch
	batch   *vec.Batch
	file    *File
	left    int64

	gathered gathered
}

// NewReader returns a reader of these columns. One that a file lacks reads as its Initial.
func NewReader(columns []Column) *Reader {
	r := &Reader{columns: columns, chunks: make([]chunkReader, len(columns)), batch: &vec.Batch{}}
	for i, c := range columns {
		r.chunks[i].readScratch = &r.scratch
		r.chunks[i].values.Type, r.chunks[i].dictionary.Type = c.Type, c.Type
		r.batch.Columns = append(r.batch.Columns, vec.New(c.Type))
	}
	return r
}

// Start moves to a row group, and returns the stored bytes of the columns to be read.
func (r *Reader) Start(f *File, group int) (bytes int64, err error) {
	g := &f.meta.RowGroups[group]
	if f, err = r.near(f, g); err != nil {
		return 0, err
	}
	r.file, r.left = f, g.NumRows
	for i, column := range r.columns {
		c := &r.chunks[i]
		if c.leaf = f.find(column); c.leaf == nil || c.leaf.untyped() {
			c.leaf = nil
			continue
		}
		if c.leaf.Type != column.Type {
			e := errs.New(errs.Bind, "column %s is %s here, and %s in the table", errs.Quote(column.Name), c.leaf.shape(), column.Type)
			e.File, e.Column = f.name, column.Name
			return 0, errs.Hinted(e, "rewrite the file with the schema of the others")
		}
		c.open(f, &g.Columns[c.leaf.chunk].MetaData)
		c.left, c.row, c.rows = g.NumRows, 0, 0
		c.dictionary.Reset(0)
		bytes += c.end - c.next
	}
	return bytes, nil
}

// Has reports whether the current file has the ith column.
func (r *Reader) Has(i int) bool { return r.chunks[i].leaf != nil }

// Next returns up to most rows, valid until the next call, or nil at the end of the row group.
// A batch never spans pages, which with spelledBytes bounds its bytes.
func (r *Reader) Next(most int) (_ *vec.Batch, err error) {
	defer r.file.recoverInto(&err)
	n := int(min(r.left, int64(most)))
	if n == 0 {
		return nil, nil
	}
	for i := range r.chunks {
		if c := &r.chunks[i]; c.leaf != nil {
			if n, err = c.available(n); err != nil {
				return nil, err
			}
		}
	}
	for i, out := range r.batch.Columns {
		if c := &r.chunks[i]; c.leaf != nil {
			c.read(out, n)
		} else {
			out.Fill(r.columns[i].Initial, n)
		}
	}
	r.batch.Rows, r.left = n, r.left-int64(n)
	return r.batch, nil
}

// Size returns the memory that r takes.
func (r *Reader) Size() int64 {
	n := r.batch.Bytes() + r.scratch.size() + r.gathered.size()
	for i := range r.chunks {
		n += r.chunks[i].size()
	}
	return n
}

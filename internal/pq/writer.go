package pq

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/vec"
)

// RowGroup is an encoded row group that no file holds yet.
type RowGroup struct {
	Rows   int64
	chunks []chunk

	gathered int64 // bytes that its copied chunks keep in memory
}

// Size returns the memory that g takes.
func (g *RowGroup) Size() (n int64) {
	for _, c := range g.chunks {
		n += int64(cap(c.dictionary) + cap(c.pages) + cap(c.bloom))
	}
	return n + g.gathered
}

// StoredSize returns the bytes that g will take in a file.
func (g *RowGroup) StoredSize() (n int64) {
	for i := range g.chunks {
		n += g.chunks[i].meta.TotalCompressedSize
	}
	return n
}

// Release gives g's buffers up for reuse.
func (g *RowGroup) Release() {
	for _, c := range g.chunks {
		mem.Recycle(c.dictionary)
		mem.Recycle(c.pages)
	}
	g.chunks = nil
}

// Encoder makes row groups, one after another. Their bytes depend only on their rows.
type Encoder struct {
	columns []chunkWriter
	scratch scratch
	rows    int64
}

// NewEncoder returns an encoder of batches with these columns.
func NewEncoder(columns []Column) *Encoder {
	e := &Encoder{columns: make([]chunkWriter, len(columns))}
	for i, c := range columns {
		e.columns[i] = chunkWriter{Column: c, scratch: &e.scratch, pending: vec.New(c.Type)}
	}
	return e
}

// Append adds rows to the current row group. A required column must have no NULL.
func (e *Encoder) Append(b *vec.Batch) error {
	e.rows += int64(b.Rows)
	for i := range e.columns {
		if err := e.columns[i].append(b.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

// Rows returns the rows of the current row group.
func (e *Encoder) Rows() int64 { return e.rows }

// Finish returns the current row group, and starts the next.
func (e *Encoder) Finish() (_ *RowGroup, err error) {
	g := &RowGroup{Rows: e.rows, chunks: make([]chunk, len(e.columns))}
	e.rows = 0
	for i := range e.columns {
		if g.chunks[i], err = e.columns[i].finish(); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Discard drops the current row group.
func (e *Encoder) Discard() {
	e.rows = 0
	for i := range e.columns {
		e.columns[i].reset()
	}
}

// Size returns the memory that e takes.
func (e *Encoder) Size() int64 {
	n := e.scratch.size()
	for i := range e.columns {
		n += e.columns[i].size()
	}
	return n
}

// Writer lays row groups out in a file.
type Writer struct {
	out    *bufio.Writer // keeps its first error, which each method ends by reporting
	footer format.FileMetaData
	size   int64
}

// NewWriter starts a file.
func NewWriter(out io.Writer, layout *Layout) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 32<<10), footer: layout.footer()}
	w.write([]byte(magic))
	return w
}

func (w *Writer) write(b []byte) {
	n, _ := w.out.Write(b)
	w.size += int64(n)
}

// Size returns the bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Append writes a row group.
func (w *Writer) Append(g *RowGroup) error {
	if g.Rows == 0 {
		return nil // some readers refuse an empty one
	}
	group := format.RowGroup{NumRows: g.Rows, FileOffset: w.size, Ordinal: int16(min(len(w.footer.RowGroups), 1<<15-1))}
	for _, c := range g.chunks {
		meta := c.meta
		if meta.DataPageOffset > 0 {
			meta.DictionaryPageOffset = w.size
		}
		meta.DataPageOffset += w.size
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		w.write(c.dictionary)
		written := 0
		for _, e := range c.excerpts {
			w.write(c.pages[written:e.after])
			if err := w.copy(e.SectionReader); err != nil {
				return err
			}
			written = e.after
		}
		w.write(c.pages[written:])
	}
	for i, c := range g.chunks {
		if meta := &group.Columns[i].MetaData; c.bloom != nil {
			meta.BloomFilterOffset, meta.BloomFilterLength, meta.KeyValueMetadata = w.size, int32(len(c.bloom)), []format.KeyValue{bloomChecksum(c.bloom)}
			w.write(c.bloom)
		}
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += g.Rows
	return w.out.Flush()
}

func (w *Writer) copy(source *io.SectionReader) error {
	buf := mem.Buffer(256 << 10)
	defer mem.Recycle(buf)
	for left := source.Size(); left > 0; left -= int64(len(buf)) {
		piece := buf[:min(left, int64(len(buf)))]
		if _, err := io.ReadFull(source, piece); err != nil {
			return err
		}
		w.write(piece)
	}
	return nil
}

// Close writes the footer, and returns what it says.
func (w *Writer) Close() (*Footer, error) {
	encoded, err := thrift.Marshal(protocol, &w.footer)
	if err != nil {
		return nil, err
	}
	w.write(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...))
	leaves, _, _ := leavesOf(w.footer.Schema)
	return newFooter(&w.footer, leaves, encoded), w.out.Flush()
}

package pq

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/penstockdb/penstock/internal/vec"
)

// splicer takes a few rows out of a chunk, and encodes again only the pages that had them.
type splicer struct {
	*Merger
	out  *mergeColumn
	gone chunkWriter // finds the bounds of the values taken out
}

// splice makes the output of c the open chunk without some rows. It reports false, and leaves c empty,
// if the chunk's bounds or dictionary may tell of a value that only those rows had. Its Bloom filter is
// kept, since that may always admit a value that is not there.
func (m *Merger) splice(c *mergeColumn, in *leaf, meta *format.ColumnMetaData, all int64, dropped []int64) (_ bool, err error) {
	if meta.Codec != format.Snappy {
		return false, nil
	}
	defer func(bloom bool) { c.Bloom = bloom }(c.Bloom)
	defer c.reset()
	c.Bloom = false
	r := m.readAs(c, *in, all)
	s := splicer{m, c, chunkWriter{Column: c.Column, scratch: c.scratch, pending: vec.New(c.Type), dictTried: true}}
	start, from := r.next, r.next
	c.dictTried, c.chunk.meta = true, c.metaOfCopy(meta, r.end-start)
	keepUpTo := func(end int64) {
		c.chunk.excerpts = append(c.chunk.excerpts, excerpt{len(c.chunk.pages), io.NewSectionReader(r.file.in, from, end-from)})
	}
	for row := int64(0); row < all; {
		at := r.position()
		header, body, err := r.page()
		if err != nil {
			return false, err
		}
		rows := rowsIn(&header)
		n, _ := slices.BinarySearch(dropped, row+rows)
		if header.Type == format.DictionaryPage {
			c.chunk.meta.DataPageOffset = r.position() - start
			err = r.enter(&header, body)
		} else if n > 0 {
			keepUpTo(at)
			from = r.position()
			c.chunk.meta.TotalCompressedSize -= from - at
			c.chunk.meta.TotalUncompressedSize -= from - at + int64(header.UncompressedPageSize-header.CompressedPageSize)
			if err = r.enter(&header, body); err == nil {
				err = s.replacePage(row, dropped[:n])
			}
		}
		if errors.Is(err, errLastUse) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		row, dropped = row+rows, dropped[n:]
	}
	if stands, err := s.boundsStand(&meta.Statistics); !stands || err != nil {
		return false, err
	}
	keepUpTo(r.end)
	c.copied = new(c.chunk)
	c.copied.bloom, err = r.file.readBloom(meta)
	return true, err
}

var errLastUse = errors.New("no other row of the page has that entry of the dictionary")

// replacePage writes the reader's page, which starts at a row of the group, without some rows.
func (s *splicer) replacePage(first int64, dropped []int64) error {
	r, c := &s.reader, s.out
	c.chunk.meta.NumValues -= int64(r.rows)
	c.chunk.meta.Statistics.NullCount -= int64(r.rows - r.present(r.rows))
	var lost []int32
	gone := s.gone.pending
	if len(r.numbers) > 0 {
		gone = vec.New(c.Type) // other rows must have the same values, so these have no say in the bounds
	}
	c.numbers, c.pending.Data = c.numbers[:0], slices.Grow(c.pending.Data, len(r.values.Data))
	move := func(end int, to *vec.Vector, numbers *[]int32) {
		for r.row < end {
			from := r.value
			r.read(&s.batch, min(end-r.row, pageRows/8))
			if to.AppendRange(&s.batch, 0, s.batch.Len); len(r.numbers) > 0 {
				*numbers = append(*numbers, r.numbers[from:r.value]...)
			}
		}
	}
	for _, row := range dropped {
		move(int(row-first), c.pending, &c.numbers)
		move(r.row+1, gone, &lost)
	}
	move(r.rows, c.pending, &c.numbers)
	switch {
	case slices.ContainsFunc(lost, func(n int32) bool { return !slices.Contains(c.numbers, n) }):
		return errLastUse
	case c.pending.Len == 0:
		return nil
	case len(r.numbers) == 0:
		return c.flushPage()
	}
	return c.flushPageWith(func(*vec.Vector, int) (format.Encoding, []byte, error) { return c.encodeNumbers() })
}

// boundsStand reports whether the rows that stay are sure to reach both of the stored bounds.
func (s *splicer) boundsStand(stored *format.Statistics) (bool, error) {
	if _, _, err := s.gone.encodeValues(s.gone.pending, s.gone.pending.NullCount()); err != nil || !s.gone.bounds.seen {
		return true, err
	}
	goneLow, goneHigh := s.gone.bounds.encode(s.out.Type)
	low, high := s.out.bounds.encode(s.out.Type)
	stands := func(bound, gone, kept []byte) bool {
		return !bytes.Equal(gone, bound) || kept != nil && bytes.Equal(kept, bound)
	}
	return len(stored.MaxValue) > 0 && stands(stored.MinValue, goneLow, low) && stands(stored.MaxValue, goneHigh, high), nil
}

package pq

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/parquet-go/parquet-go/format"
)

// Skip passes over some of the rows that the row group has left, and decodes no page that has only those.
func (r *Reader) Skip(rows int64) (err error) {
	defer r.file.recoverInto(&err)
	for i := 0; i < len(r.chunks) && err == nil; i++ {
		if c := &r.chunks[i]; c.leaf != nil {
			err = c.skip(rows)
		}
	}
	r.left -= rows
	return err
}

func (c *chunkReader) skip(rows int64) error {
	for {
		n := int(min(rows, int64(c.rows-c.row)))
		c.row, c.value = c.row+n, c.value+c.present(n)
		if rows -= int64(n); rows == 0 {
			return nil
		}
		header, body, err := c.page()
		if err != nil {
			return err
		}
		if all := rowsIn(&header); all > 0 && all <= rows {
			rows, c.left = rows-all, c.left-all
		} else if err := c.enter(&header, body); err != nil {
			return err
		}
	}
}

// present returns how many of the next n rows of the page are not NULL.
func (c *chunkReader) present(n int) int {
	if len(c.valid) == 0 || n == 0 {
		return n
	}
	return bitutil.CountSetBits(c.valid, c.row, n)
}

// rowsIn returns the rows in a page of a column that is not nested.
func rowsIn(header *format.PageHeader) int64 {
	switch header.Type {
	case format.DataPage:
		return int64(header.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		return int64(header.DataPageHeaderV2.V.NumValues)
	}
	return 0
}

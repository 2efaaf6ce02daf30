package pq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// levelledPage is a data page of any column, nested or not, with its levels decoded and its values
// as they are stored. That is enough to move it to another file.
type levelledPage struct {
	count                    int
	repetitions, definitions []byte
	encoding                 format.Encoding
	values                   []byte
}

// present counts the values that are not NULL.
func (p *levelledPage) present(c stored) int {
	if c.definitions == 0 {
		return p.count
	}
	return bytes.Count(p.definitions, []byte{byte(c.definitions)})
}

func levelCodec(highest int) *rle.Encoding { return &rle.Encoding{BitWidth: bits.Len(uint(highest))} }

func (c *chunkReader) levelled(header *format.PageHeader, body []byte, column stored) (_ *levelledPage, err error) {
	page, err := c.split(header, body, column.repetitions > 0, column.definitions > 0)
	if err != nil {
		return nil, err
	}
	decode := func(encoded []byte, highest int) []byte {
		if highest == 0 || err != nil {
			return nil
		}
		var levels []byte
		if levels, err = levelCodec(highest).DecodeLevels(nil, encoded); err != nil || len(levels) < page.count {
			err = errors.Join(err, errTooFew)
			return nil
		}
		return levels[:page.count]
	}
	page.repetitions, page.definitions = decode(page.repetitions, column.repetitions), decode(page.definitions, column.definitions)
	return &page, err
}

// carryPages moves the pages of a chunk to the output. A chunk has one dictionary, so those of the
// inputs are spelled out.
func (m *Merger) carryPages(c *mergeColumn, values int64, source stored) error {
	r := &m.reader
	var dictionary [][]byte
	for values > 0 {
		header, body, err := r.page()
		if err != nil {
			return err
		}
		var page *levelledPage
		if header.Type == format.DictionaryPage {
			if body, err = r.inflate(&r.inflated, body, int(header.UncompressedPageSize)); err == nil {
				dictionary = splitPlain(bytes.Clone(body), source.element)
			}
		} else if page, err = r.levelled(&header, body, source); err == nil {
			err = page.spellOut(dictionary, page.present(source))
		}
		if err != nil {
			return r.file.damaged(fmt.Errorf("column %q: %w", c.Name, err))
		}
		if page == nil || page.count == 0 {
			continue
		}
		if c.definitions > source.definitions { // the field was required, and now is optional
			page.definitions = append(page.definitions, make([]byte, page.count-len(page.definitions))...)
			for i := range page.definitions {
				page.definitions[i]++
			}
		}
		if err := c.writeLevelledPage(page); err != nil {
			return err
		}
		values -= int64(page.count)
	}
	return nil
}

// splitPlain cuts PLAIN values apart.
func splitPlain(data []byte, e format.SchemaElement) (values [][]byte) {
	size := map[format.Type]int{format.Int32: 4, format.Float: 4, format.Int64: 8, format.Double: 8, format.Int96: 12, format.FixedLenByteArray: int(e.TypeLength.V)}[e.Type.V]
	for len(data) > 0 {
		n := size
		if n <= 0 {
			n = 4 + int(binary.LittleEndian.Uint32(data))
		}
		values, data = append(values, data[:n]), data[n:]
	}
	return values
}

func (p *levelledPage) spellOut(dictionary [][]byte, present int) error {
	if present == 0 {
		p.encoding, p.values = format.Plain, nil // which suits any type that the column has by now
	}
	if p.encoding != format.RLEDictionary && p.encoding != format.PlainDictionary { //nolint:staticcheck // other programs still write it
		return nil
	}
	numbers, err := parquet.RLEDictionary.DecodeInt32(nil, p.values)
	if err != nil || len(numbers) < present {
		return errors.Join(err, errTooFew)
	}
	p.encoding, p.values = format.Plain, nil
	for _, n := range numbers[:present] {
		p.values = append(p.values, dictionary[n]...)
	}
	return nil
}

func (c *mergeColumn) writeLevelledPage(p *levelledPage) (err error) {
	c.body = c.body[:0]
	for i, highest := range []int{c.repetitions, c.definitions} {
		if highest > 0 {
			if c.values, err = levelCodec(highest).EncodeLevels(c.values, [][]byte{p.repetitions, p.definitions}[i]); err != nil {
				return err
			}
			c.body = append(binary.LittleEndian.AppendUint32(c.body, uint32(len(c.values))), c.values...)
		}
	}
	c.body = append(c.body, p.values...)
	return c.writeDataPage(p.count, p.count-p.present(c.stored), p.encoding)
}

package expr

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// startPicking begins a result whose rows each come from one of several vectors, or else are NULL.
// It returns the bitmap of the rows that need a value, and room for another.
func (s *scratch) startPicking(out *vec.Vector) (open, spare []byte) {
	valid := out.Validity()
	s.bitmaps[0], s.bitmaps[1] = append(s.bitmaps[0][:0], valid...), vec.Resize(s.bitmaps[1], len(valid))
	trim(s.bitmaps[0], out.Len)
	clear(valid)
	if s.sources = s.sources[:0]; out.Type.Kind == types.Text {
		s.choices = vec.Resize(s.choices, out.Len)
	}
	return s.bitmaps[0], s.bitmaps[1]
}

// pick gives the rows in a bitmap their values from an argument, and takes them out of open.
func (s *scratch) pick(out, from *vec.Vector, rows, open []byte) {
	switch width := out.Type.Width(); {
	case out.Type.Kind == types.Text:
		for i, set := range rows {
			for ; set != 0; set &= set - 1 {
				s.choices[8*i+bits.TrailingZeros8(set)] = int32(len(s.sources))
			}
		}
	case out.Type.Kind == types.Boolean:
		for i, set := range rows {
			out.Data[i] = out.Data[i]&^set | byteOf(from.Data, from, i)&set
		}
	case width == 2:
		blend[int16](out, from, rows, len(s.sources) == 0)
	case width == 4:
		blend[int32](out, from, rows, len(s.sources) == 0)
	case width == 8:
		blend[int64](out, from, rows, len(s.sources) == 0)
	case width == 16:
		blend[decimal128.Num](out, from, rows, len(s.sources) == 0)
	}
	s.sources = append(s.sources, from)
	for i, set := range rows {
		out.Valid[i] |= set & validByte(from, i)
		open[i] &^= set
	}
}

// blend copies the rows in a bitmap. The first source may as well fill in all of them.
func blend[T vec.Fixed](out, from *vec.Vector, rows []byte, first bool) {
	results, values, step := vec.Values[T](out), vec.Values[T](from), stride(from)
	if first {
		for row := range results {
			results[row] = values[row&step]
		}
		return
	}
	for at := 0; at < len(rows); at += 8 {
		for set := wordAt(rows, at); set != 0; set &= set - 1 {
			row := 8*at + bits.TrailingZeros64(set)
			results[row] = values[row&step]
		}
	}
}

func (s *scratch) finishPicking(out *vec.Vector) *Fault {
	if dropFullValidity(out); out.Type.Kind != types.Text {
		return nil
	}
	return fillTexts(out, func(dst []byte, row int) []byte { return append(dst, textAt(s.sources[s.choices[row]], row)...) })
}

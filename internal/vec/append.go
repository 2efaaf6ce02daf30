package vec

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/types"
)

// Value returns row i. It is for messages and single values, not for loops over a table.
func (v *Vector) Value(i int) types.Value {
	out := types.Value{Type: v.Type, Valid: !v.IsNull(i)}
	if !out.Valid {
		return out
	}
	switch v.Type.Kind {
	case types.Boolean:
		return types.BoolValue(v.Bool(i))
	case types.SmallInt:
		out.Int = int64(Values[int16](v)[i])
	case types.Integer, types.Date:
		out.Int = int64(Values[int32](v)[i])
	case types.Decimal:
		out.Dec = Values[decimal128.Num](v)[i]
	case types.Real:
		out.Float = float64(Values[float32](v)[i])
	case types.Double:
		out.Float = Values[float64](v)[i]
	case types.Text:
		out.Text = string(v.Text(i))
	default:
		out.Int = Values[int64](v)[i]
	}
	return out
}

// Append adds one value of v's type.
func (v *Vector) Append(x types.Value) { v.Set(v.Extend(1), x) }

// Set fills in row i with a value of v's type. Texts must be filled in in order.
func (v *Vector) Set(i int, x types.Value) {
	if !x.Valid {
		v.SetNull(i)
		x = types.Value{}
	}
	switch v.Type.Kind {
	case types.Null:
	case types.Boolean:
		v.SetBool(i, x.Int != 0)
	case types.SmallInt:
		Values[int16](v)[i] = int16(x.Int)
	case types.Integer, types.Date:
		Values[int32](v)[i] = int32(x.Int)
	case types.Decimal:
		Values[decimal128.Num](v)[i] = x.Dec
	case types.Real:
		Values[float32](v)[i] = float32(x.Float)
	case types.Double:
		Values[float64](v)[i] = x.Float
	case types.Text:
		v.Data = append(v.Data, x.Text...)
		v.Offsets[i+1] = int32(len(v.Data))
	default:
		Values[int64](v)[i] = x.Int
	}
}

// Fill makes v hold n copies of x.
func (v *Vector) Fill(x types.Value, n int) {
	v.Reset(0)
	if n > 0 {
		v.Append(x)
	}
	for v.Len < n {
		whole := *v
		v.AppendRange(&whole, 0, min(v.Len, n-v.Len))
	}
}

// AppendRange adds rows from up to to of src.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	n := to - from
	if n == 0 {
		return
	}
	at := v.Extend(n)
	if src.HasNulls() {
		bitutil.CopyBitmap(src.Valid, from, n, v.Validity(), at)
	}
	switch v.Type.Kind {
	case types.Text:
		shift := int32(len(v.Data)) - src.Offsets[from]
		v.Data = append(v.Data, src.Data[src.Offsets[from]:src.Offsets[to]]...)
		ends := v.Offsets[at+1:][:n]
		for i, end := range src.Offsets[from+1:][:n] {
			ends[i] = end + shift
		}
	case types.Boolean:
		bitutil.CopyBitmap(src.Data, from, n, v.Data, at)
	default:
		w := v.Type.Width()
		copy(v.Data[at*w:], src.Data[from*w:to*w])
	}
}

// AppendRows adds the given rows of src, in the order given.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	at := v.Extend(len(rows))
	if src.HasNulls() {
		for i, row := range rows {
			if src.IsNull(int(row)) {
				v.SetNull(at + i)
			}
		}
	}
	switch width := v.Type.Width(); {
	case v.Type.Kind == types.Text:
		for i, row := range rows {
			v.Data = append(v.Data, src.Text(int(row))...)
			v.Offsets[at+i+1] = int32(len(v.Data))
		}
	case v.Type.Kind == types.Boolean:
		for i, row := range rows {
			v.SetBool(at+i, src.Bool(int(row)))
		}
	case width == 2:
		gather(Values[int16](v)[at:], Values[int16](src), rows)
	case width == 4:
		gather(Values[int32](v)[at:], Values[int32](src), rows)
	case width == 8:
		gather(Values[int64](v)[at:], Values[int64](src), rows)
	case width == 16:
		gather(Values[decimal128.Num](v)[at:], Values[decimal128.Num](src), rows)
	}
}

func gather[T Fixed](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// SetRows appends to rows the positions, below n, of the bits that are set.
func SetRows(rows []int32, bitmap []byte, n int) []int32 {
	at := len(rows)
	rows = Resize(rows, at+n)
	for i := range n {
		rows[at] = int32(i) // kept only if the bit is set, which spares a branch
		at += int(bitmap[i>>3] >> (i & 7) & 1)
	}
	return rows[:at]
}

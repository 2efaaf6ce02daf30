// Package vec holds columns of values in Arrow's memory layout.
//
// Arrow's own arrays are immutable and counted by reference. A Vector is the same buffers with one
// owner, who refills them batch after batch, so the hot loops allocate nothing.
package vec

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/types"
)

// Vector is a column of values.
// Invariant: a NULL text has no bytes. The slot of any other NULL holds an arbitrary value.
type Vector struct {
	Type    types.Type
	Len     int
	Valid   []byte  // a bit a row, set where it is not NULL; empty if no row is NULL
	Data    []byte  // fixed-width values, a bit a boolean, or the bytes of all texts
	Offsets []int32 // text only: Len+1 positions in Data, from 0
}

// Fixed is the Go type of a fixed-width value.
type Fixed interface {
	int16 | int32 | int64 | float32 | float64 | decimal128.Num
}

// New returns an empty vector.
func New(t types.Type) *Vector {
	v := &Vector{Type: t}
	v.Reset(0)
	return v
}

// Values returns the values of v, whose type must be as wide as T.
func Values[T Fixed](v *Vector) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), v.Len)
}

// Reset makes v a vector of n rows, none NULL, whose values the caller then fills in.
func (v *Vector) Reset(n int) {
	v.Len, v.Valid, v.Data, v.Offsets = 0, v.Valid[:0], v.Data[:0], v.Offsets[:0]
	if v.Type.Kind == types.Text {
		v.Offsets = append(v.Offsets, 0)
	}
	v.Extend(n)
}

// Extend adds n rows that are not NULL and not yet filled in, and returns the first.
func (v *Vector) Extend(n int) int {
	at := v.Len
	v.Len += n
	switch v.Type.Kind {
	case types.Text:
		v.Offsets = Resize(v.Offsets, v.Len+1)
	case types.Boolean:
		v.Data = Resize(v.Data, bitmapBytes(v.Len))
	default:
		v.Data = Resize(v.Data, v.Len*v.Type.Width())
	}
	if v.HasNulls() {
		v.Valid = Resize(v.Valid, bitmapBytes(v.Len))
		bitutil.SetBitsTo(v.Valid, int64(at), int64(n), true)
	}
	return at
}

// Resize returns s with n elements, keeping those it has. New ones hold arbitrary values.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	// At least 64, since the allocator does not align smaller byte slices for wide values.
	grown := make([]T, n, max(n, cap(s)+cap(s)/2, 64))
	copy(grown, s)
	return grown
}

func bitmapBytes(rows int) int { return (rows + 7) / 8 }

// HasNulls reports whether any row may be NULL.
func (v *Vector) HasNulls() bool { return len(v.Valid) > 0 }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Valid) > 0 && v.Valid[i>>3]&(1<<(i&7)) == 0 }

// NullCount counts the NULLs.
func (v *Vector) NullCount() int {
	if !v.HasNulls() {
		return 0
	}
	return v.Len - bitutil.CountSetBits(v.Valid, 0, v.Len)
}

// Validity returns the bitmap of rows that are not NULL, which it makes if there is none.
func (v *Vector) Validity() []byte {
	if !v.HasNulls() {
		v.Valid = Resize(v.Valid, bitmapBytes(v.Len))
		bitutil.SetBitsTo(v.Valid, 0, int64(8*len(v.Valid)), true)
	}
	return v.Valid
}

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) { v.Validity()[i>>3] &^= 1 << (i & 7) }

// InheritNulls makes NULL each row that is NULL in src.
func (v *Vector) InheritNulls(src *Vector) {
	if src.HasNulls() {
		for i, bits := range v.Validity() {
			v.Valid[i] = bits & src.Valid[i]
		}
	}
}

// Text returns row i of a text vector, without copying it.
func (v *Vector) Text(i int) []byte { return v.Data[v.Offsets[i]:v.Offsets[i+1]] }

// Bool returns row i of a boolean vector.
func (v *Vector) Bool(i int) bool { return bitutil.BitIsSet(v.Data, i) }

// SetBool sets row i of a boolean vector.
func (v *Vector) SetBool(i int, b bool) { bitutil.SetBitTo(v.Data, i, b) }

// Bytes returns the memory that v holds.
func (v *Vector) Bytes() int64 { return int64(cap(v.Valid) + cap(v.Data) + 4*cap(v.Offsets)) }

// Ordinals returns integers that order and compare as the values of v do, for every type but text
// and decimal. They are either v's own buffer or *scratch.
func (v *Vector) Ordinals(scratch *[]int64) []int64 {
	if v.Type.Width() == 8 && !v.Type.IsFloat() {
		return Values[int64](v)
	}
	*scratch = Resize(*scratch, v.Len)
	out := *scratch
	switch v.Type.Kind {
	case types.Boolean:
		for i := range out {
			out[i] = int64(v.Data[i>>3] >> (i & 7) & 1)
		}
	case types.SmallInt:
		Convert(out, Values[int16](v))
	case types.Real:
		for i, f := range Values[float32](v) {
			out[i] = types.FloatOrder(float64(f))
		}
	case types.Double:
		for i, f := range Values[float64](v) {
			out[i] = types.FloatOrder(f)
		}
	default:
		Convert(out, Values[int32](v))
	}
	return out
}

// SetOrdinals undoes Ordinals: it fills in the values of v, which has as many rows.
func (v *Vector) SetOrdinals(ordinals []int64) {
	switch v.Type.Kind {
	case types.Boolean:
		for i, n := range ordinals {
			v.SetBool(i, n != 0)
		}
	case types.SmallInt:
		Convert(Values[int16](v), ordinals)
	case types.Integer, types.Date:
		Convert(Values[int32](v), ordinals)
	case types.Real:
		for i, n := range ordinals {
			Values[float32](v)[i] = float32(types.FloatFromOrder(n))
		}
	case types.Double:
		for i, n := range ordinals {
			Values[float64](v)[i] = types.FloatFromOrder(n)
		}
	default:
		copy(Values[int64](v), ordinals)
	}
}

// Number is a fixed-width value that Go converts by itself.
type Number interface {
	int16 | int32 | int64 | float32 | float64
}

// Convert fills dst with the values of src, converted as Go does.
func Convert[D, S Number](dst []D, src []S) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = D(x)
	}
}

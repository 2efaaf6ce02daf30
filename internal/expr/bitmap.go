package expr

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/penstockdb/penstock/internal/vec"
)

// bit compiles to no branch.
func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// mark sets the bit of each row that passes a cheap test.
func mark(bitmap []byte, rows int, test func(row int) bool) {
	for row := range rows {
		bitmap[row>>3] |= bit(test(row)) << (row & 7)
	}
}

// markValid sets each row of out that is not NULL and passes a costly test.
func markValid(out *vec.Vector, test func(row int) bool) {
	for row := range out.Len {
		if !out.IsNull(row) {
			out.Data[row>>3] |= bit(test(row)) << (row & 7)
		}
	}
}

// validByte returns the validity of eight rows of an argument that may be a constant.
func validByte(arg *vec.Vector, i int) byte {
	if !arg.HasNulls() {
		return 0xFF
	}
	return byteOf(arg.Valid, arg, i)
}

// byteOf returns eight rows from one of the bitmaps of an argument that may be a constant.
func byteOf(bitmap []byte, arg *vec.Vector, i int) byte {
	if arg.Len == 1 {
		return -(bitmap[0] & 1)
	}
	return bitmap[i]
}

// dropFullValidity lets later loops take their path for a vector without NULLs.
func dropFullValidity(v *vec.Vector) {
	if v.NullCount() == 0 {
		v.Valid = v.Valid[:0]
	}
}

// trim clears the bits after the last row.
func trim(bitmap []byte, rows int) {
	if rows&7 != 0 {
		bitmap[rows>>3] &= 1<<(rows&7) - 1
	}
}

func anySet(bitmap []byte) bool {
	return slices.ContainsFunc(bitmap, func(b byte) bool { return b != 0 })
}

func invert(bitmap []byte) {
	for i, set := range bitmap {
		bitmap[i] = ^set
	}
}

// intersect leaves bitmap as it is if other is empty, as the validity of a vector without NULLs is.
func intersect(bitmap, other []byte) {
	for i, set := range other {
		bitmap[i] &= set
	}
}

// wordAt returns up to eight bytes from a position, which may lie at the end of b or before its start.
func wordAt(b []byte, at int) (w uint64) {
	if at >= 0 && at+8 <= len(b) {
		return binary.LittleEndian.Uint64(b[at:])
	}
	for i := len(b) - 1; i >= at && at >= 0; i-- {
		w = w<<8 | uint64(b[i])
	}
	return w
}

// RowsThatAre appends to rows those where the boolean v is the given value, and not NULL.
func RowsThatAre(rows []int32, v *vec.Vector, want bool) []int32 {
	flip := uint64(bit(want)) - 1
	at := len(rows)
	rows = vec.Resize(rows, at+v.Len)
	for first := 0; first < v.Len; first += 64 {
		set := (wordAt(v.Data, first>>3) ^ flip) & (1<<min(64, v.Len-first) - 1)
		if v.HasNulls() {
			set &= wordAt(v.Valid, first>>3)
		}
		for ; set != 0; set &= set - 1 {
			rows[at] = int32(first + bits.TrailingZeros64(set))
			at++
		}
	}
	return rows[:at]
}

package expr

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// castKernel converts the common values in loops. types.Cast has the last word on the hard rows,
// which those leave to it, and the loops must agree with it on the rest.
func castKernel(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
	in, from, to := args[0], args[0].Type, out.Type
	s.bitmaps[0] = vec.Resize(s.bitmaps[0], (out.Len+7)/8)
	hard := hardRows(s.bitmaps[0])
	clear(hard)
	switch {
	case to.Kind == types.Text:
		return fillTexts(out, func(dst []byte, row int) []byte { return appendText(dst, in.Value(row)) })
	case from.IsTime():
		castTimes(out, in, hard, s)
	case from.Kind == types.Real && to.Kind == types.Double:
		vec.Convert(vec.Values[float64](out), vec.Values[float32](in))
	case from.IsInteger() && to.Kind == types.Double:
		vec.Convert(vec.Values[float64](out), in.Ordinals(&s.ordinals[0]))
	case from.IsInteger() && to.Kind == types.Real:
		vec.Convert(vec.Values[float32](out), in.Ordinals(&s.ordinals[0]))
	case from.Kind == types.Decimal && to.Kind == types.Double && from.Scale <= mostSmallDigits:
		// The quotient of two exact floats is correctly rounded.
		results, unit := vec.Values[float64](out), math.Pow10(from.Scale)
		for row, n := range digitsOf(in, hard, s) {
			results[row] = float64(n) / unit
			hard.addIf(n < -1<<53 || n > 1<<53, row)
		}
	case isExact(from) && to.Kind == types.Decimal && widens(from.AsDecimal(), to):
		widenDecimal(out, in, s)
	case isExact(from) && isExact(to) && to.Scale <= from.Scale && from.Scale-to.Scale <= mostSmallDigits,
		from.Kind == types.Double && to.IsInteger():
		narrowNumbers(out, in, hard, s)
	default:
		invert(hard)
	}
	if !anySet(hard) {
		return nil
	}
	for row := range out.Len {
		if hard.has(row) && !out.IsNull(row) {
			v := in.Value(row)
			converted, misfit := types.Cast(v, to)
			if misfit != nil {
				return &Fault{row, refuseCast(v, to, misfit)}
			}
			out.Set(row, converted)
		}
	}
	return nil
}

func refuseCast(v types.Value, to types.Type, misfit *types.Misfit) *errs.Error {
	e := misfit.Refuse(v.String(), to)
	if misfit == types.HasFraction && v.Type.IsNumber() {
		return errs.Hinted(e, "write round(value, %d) first, or keep it in a type with more digits after the point", to.Scale)
	}
	return e
}

// mostSmallDigits is how many digits always fit 64 bits.
const mostSmallDigits = 18

// hardRows is a bitmap.
type hardRows []byte

func (h hardRows) has(row int) bool { return h[row>>3]>>(row&7)&1 != 0 }

func (h hardRows) addIf(hard bool, row int) {
	if hard {
		h[row>>3] |= 1 << (row & 7)
	}
}

// digitsOf returns exact numbers without their point, and floats that are whole.
func digitsOf(in *vec.Vector, hard hardRows, s *scratch) []int64 {
	if in.Type.IsInteger() {
		return in.Ordinals(&s.ordinals[0])
	}
	s.ordinals[0] = vec.Resize(s.ordinals[0], in.Len)
	digits := s.ordinals[0]
	if in.Type.Kind == types.Double {
		for row, f := range vec.Values[float64](in) {
			digits[row] = int64(f)
			hard.addIf(math.Abs(f) > 1<<53 || float64(digits[row]) != f, row)
		}
		return digits
	}
	for row, d := range vec.Values[decimal128.Num](in) {
		n, ok := small(d)
		digits[row] = n
		hard.addIf(!ok, row)
	}
	return digits
}

// narrowNumbers converts to an exact type that has no more digits after the point.
func narrowNumbers(out, in *vec.Vector, hard hardRows, s *scratch) {
	digits, to := digitsOf(in, hard, s), out.Type
	if unit := int64(math.Pow10(in.Type.Scale - to.Scale)); unit > 1 {
		for row, n := range digits { // those of a decimal, so a copy
			digits[row] = n / unit
			hard.addIf(n%unit != 0, row)
		}
	}
	if to.Kind == types.Decimal {
		results := vec.Values[decimal128.Num](out)
		for row, n := range digits {
			results[row] = decimal128.FromI64(n)
			hard.addIf(!results[row].FitsInPrecision(int32(to.Precision)), row)
		}
		return
	}
	if out.SetOrdinals(digits); to.Kind < min(in.Type.Kind, types.BigInt) {
		shift := 64 - 8*to.Width()
		for row, n := range digits {
			hard.addIf(n<<shift>>shift != n, row)
		}
	}
}

func widens(from, to types.Type) bool {
	return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}

func widenDecimal(out, in *vec.Vector, s *scratch) {
	values := vec.Values[decimal128.Num](out)
	if in.Type.Kind == types.Decimal {
		copy(values, vec.Values[decimal128.Num](in))
	} else {
		for i, n := range in.Ordinals(&s.ordinals[0]) {
			values[i] = decimal128.FromI64(n)
		}
	}
	if shift := out.Type.Scale - in.Type.Scale; shift > 0 {
		for i, d := range values {
			values[i] = d.Mul(decimal128.GetScaleMultiplier(shift))
		}
	}
}

func castTimes(out, in *vec.Vector, hard hardRows, s *scratch) {
	switch out.Type.Kind {
	case types.Date:
		s.ordinals[0] = daysOf(s.ordinals[0], in)
		out.SetOrdinals(s.ordinals[0])
	case types.Timestamp:
		if microsOf(vec.Values[int64](out), in); in.Type.Kind == types.TimestampNano {
			for row, nanos := range vec.Values[int64](in) {
				hard.addIf(nanos%1e3 != 0, row)
			}
		}
	default:
		results := vec.Values[int64](out)
		low, high := out.Type.TickRange()
		for row, micros := range microsOf(results, in) {
			results[row] = micros * 1e3
			hard.addIf(micros < low/1e3 || micros > high/1e3, row)
		}
	}
}

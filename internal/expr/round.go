package expr

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
)

func isNumeric(e *Expr) bool { return e.Type.IsNumber() || e.Type.Kind == types.Null }

// bindSign binds abs, and the + and - before a number. All keep the type.
func bindSign(op Op, args []*Expr) (*Expr, error) {
	if len(args) != 1 || !isNumeric(args[0]) {
		return nil, mismatch(op, args)
	}
	t, abs := args[0].Type, op == "abs"
	var k kernel
	switch {
	case op == "+" || t.Kind == types.Null:
		return args[0], nil
	case t.Kind == types.Decimal:
		k = combine(op, func(d, _ decimal128.Num) (decimal128.Num, outcome) {
			if abs {
				return d.Abs(), exact
			}
			return d.Negate(), exact
		})
	case t.Kind == types.Real:
		k = combine(op, floatSign[float32](abs))
	case t.Kind == types.Double:
		k = combine(op, floatSign[float64](abs))
	case t.Kind == types.SmallInt:
		k = combine(op, integerSign[int16](abs))
	case t.Kind == types.Integer:
		k = combine(op, integerSign[int32](abs))
	default:
		k = combine(op, integerSign[int64](abs))
	}
	return node(op, t, args, strict(k))
}

func floatSign[T float32 | float64](abs bool) func(x, _ T) (T, outcome) {
	if abs {
		return func(x, _ T) (T, outcome) { return T(math.Abs(float64(x))), exact }
	}
	return func(x, _ T) (T, outcome) { return -x, exact }
}

func integerSign[T int16 | int32 | int64](abs bool) func(n, _ T) (T, outcome) {
	if abs {
		return func(n, _ T) (T, outcome) { return max(n, -n), overflowIf(n&-n < 0) }
	}
	return func(n, _ T) (T, outcome) { return -n, overflowIf(n&-n < 0) }
}

// bindRound binds round, floor and ceil. An exact number stays exact.
func bindRound(op Op, args []*Expr) (*Expr, error) {
	if len(args) == 0 || !isNumeric(args[0]) || len(args) > 1+int(bit(op == "round")) {
		return nil, mismatch(op, args)
	}
	if err := take(op, args[1:], 0, anInteger); errs.CodeOf(err) == errs.Bind {
		return nil, mismatch(op, args)
	} else if err != nil {
		return nil, err
	}
	t := args[0].Type
	var k kernel
	switch {
	case t.Kind == types.Decimal:
		return bindDecimalRound(op, args)
	case t.Kind == types.Null || t.IsInteger() && len(args) == 1:
		return args[0], nil
	case t.Kind == types.Real:
		k = floatRound[float32](op, len(args))
	case t.Kind == types.Double:
		k = floatRound[float64](op, len(args))
	case t.Kind == types.SmallInt:
		k = combine(op, roundInteger[int16])
	case t.Kind == types.Integer:
		k = combine(op, roundInteger[int32])
	default:
		k = combine(op, roundInteger[int64])
	}
	return node(op, t, args, strict(k))
}

func floatRound[T float32 | float64](op Op, args int) kernel {
	if args == 2 {
		return combine(op, roundFloat[T])
	}
	f := map[Op]func(float64) float64{"round": math.Round, "floor": math.Floor, "ceil": math.Ceil}[op]
	return combine(op, func(x, _ T) (T, outcome) { return T(f(float64(x))), exact })
}

func roundFloat[T float32 | float64](x T, digits int64) (T, outcome) {
	const beyond = 400 // digits, either way, which no float has
	f, places := float64(x), int(min(max(digits, -beyond), beyond))
	scale := math.Pow10(max(places, -places))
	switch {
	case math.IsInf(f, 0) || f != f, places >= 0 && !(math.Abs(f*scale) <= math.MaxFloat64):
		return x, exact
	case places >= 0:
		return T(math.Round(f*scale) / scale), exact
	case math.IsInf(scale, 0):
		return 0, exact
	}
	x = T(math.Round(f/scale) * scale)
	return x, overflowIf(math.IsInf(float64(x), 0))
}

func roundInteger[T int16 | int32 | int64](n T, digits int64) (T, outcome) {
	if digits >= 0 {
		return n, exact
	}
	rounded, ok := small(dropDigits("round", decimal128.FromI64(int64(n)), digits, 0))
	return T(rounded), overflowIf(!ok || int64(T(rounded)) != rounded)
}

// bindDecimalRound gives the result the scale that is asked for, which must therefore be a constant.
func bindDecimalRound(op Op, args []*Expr) (*Expr, error) {
	from, digits := args[0].Type, int64(0)
	if len(args) == 2 {
		if varies(args[1]) {
			e := errs.New(errs.Bind, "round of a DECIMAL needs a constant number of digits, since they decide its type")
			return nil, errs.Hinted(e, "cast the number to DOUBLE first")
		}
		digits = min(args[1].value.Int, int64(from.Scale))
	}
	t := types.DecimalOf(from.Precision, int(max(digits, 0)))
	if from.Scale == 0 && digits < 0 {
		t.Precision = min(t.Precision+1, types.MaxPrecision) // 999 may become 1000
	}
	checked := within(t)
	round := func(d decimal128.Num) (decimal128.Num, outcome) {
		return checked(dropDigits(op, d, digits, from.Scale))
	}
	if len(args) == 1 {
		return node(op, t, args, strict(combine(op, func(d, _ decimal128.Num) (decimal128.Num, outcome) { return round(d) })))
	}
	return node(op, t, args, strict(combine(op, func(d decimal128.Num, _ int64) (decimal128.Num, outcome) { return round(d) })))
}

// dropDigits rounds a decimal to at most as many digits after the point as its scale. The result has
// that many, or none if digits is negative. round takes a half away from zero.
func dropDigits(op Op, d decimal128.Num, digits int64, scale int) decimal128.Num {
	if digits < int64(scale-types.MaxPrecision) {
		return decimal128.Num{}
	}
	unit := decimal128.GetScaleMultiplier(scale - int(digits))
	quotient, rest := quoRem(d, unit)
	switch sign := rest.Sign(); {
	case op == "round" && !rest.Abs().Less(unit.Sub(rest.Abs())), op == "floor" && sign < 0, op == "ceil" && sign > 0:
		quotient = quotient.Add(decimal128.FromI64(int64(sign)))
	}
	return quotient.Mul(decimal128.GetScaleMultiplier(int(max(-digits, 0))))
}

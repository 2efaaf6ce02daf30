package expr

import (
	"math"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// outcome is what became of one row of arithmetic.
type outcome int

const (
	exact     outcome = iota
	overflow          // an error
	undefined         // NULL
)

func bindArithmetic(op Op, args []*Expr) (*Expr, error) {
	if len(args) == 1 {
		op, args = "*", []*Expr{Constant(types.IntValue(types.SmallInt, map[Op]int64{"+": 1, "-": -1}[op])), args[0]}
	}
	written := slices.Clone(args)
	t, err := unify(op, args)
	switch {
	case err != nil:
		return nil, err
	case written[0].Type.Kind == types.Null && written[1].Type.Kind == types.Null:
		return written[0], nil
	case !t.IsNumber():
		return nil, mismatch(op, written)
	case t.Kind == types.Decimal && op == "*":
		return bindDecimalProduct(written, t)
	case op == "/" && t.Kind != types.Real:
		t = types.Of(types.Double)
	case t.Kind == types.Decimal && op != "%":
		t.Precision = min(t.Precision+1, types.MaxPrecision)
	}
	for i := range args {
		if args[i], err = convert(args[i], t); err != nil {
			return nil, err
		}
	}
	return node(op, t, args, strict(arithmeticKernel(op, t)))
}

// bindDecimalProduct keeps each side's own scale, since the scales of a product add up.
func bindDecimalProduct(args []*Expr, common types.Type) (_ *Expr, err error) {
	t := types.DecimalOf(0, 0)
	for i, a := range args {
		own := common
		if !untyped(a) {
			own = a.Type.AsDecimal()
		}
		if args[i], err = convert(a, own); err != nil {
			return nil, err
		}
		t = types.DecimalOf(min(t.Precision+own.Precision, types.MaxPrecision), t.Scale+own.Scale)
	}
	if t.Scale > types.MaxPrecision {
		return nil, errs.Hinted(errs.New(errs.Bind, "the product has more than %d digits after the point", types.MaxPrecision), "cast one side to DOUBLE")
	}
	return node("*", t, args, strict(arithmeticKernel("*", t)))
}

func arithmeticKernel(op Op, t types.Type) kernel {
	return func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
		switch t.Kind {
		case types.Decimal:
			return combine(op, out, args, decimalOp(op, t))
		case types.Real:
			return combine(op, out, args, floatOp[float32](op))
		case types.Double:
			return combine(op, out, args, floatOp[float64](op))
		case types.SmallInt:
			return combine(op, out, args, integerOp[int16](op))
		case types.Integer:
			return combine(op, out, args, integerOp[int32](op))
		}
		return combine(op, out, args, integerOp[int64](op))
	}
}

func combine[T vec.Fixed](op Op, out *vec.Vector, args []*vec.Vector, f func(a, b T) (T, outcome)) *Fault {
	results, a, b := vec.Values[T](out), vec.Values[T](args[0]), vec.Values[T](args[1])
	for row := range results {
		var o outcome
		switch results[row], o = f(a[row], b[row]); {
		case o == exact || out.IsNull(row):
		case o == undefined:
			out.SetNull(row)
		default:
			e := errs.New(errs.Value, "%s %s %s overflows %s", args[0].Value(row), op, args[1].Value(row), out.Type)
			return &Fault{row, errs.Hinted(e, "cast to a wider type first")}
		}
	}
	return nil
}

func overflowIf(overflowed bool) outcome {
	if overflowed {
		return overflow
	}
	return exact
}

func integerOp[T int16 | int32 | int64](op Op) func(a, b T) (T, outcome) {
	switch op {
	case "+":
		return func(a, b T) (T, outcome) { return a + b, overflowIf(a+b > a != (b > 0)) }
	case "-":
		return func(a, b T) (T, outcome) { return a - b, overflowIf(a-b < a != (b > 0)) }
	case "*":
		return func(a, b T) (T, outcome) {
			return a * b, overflowIf(a != 0 && (a*b/a != b || a == -1 && b < 0 && -b < 0))
		}
	}
	return func(a, b T) (T, outcome) {
		if b == 0 {
			return 0, undefined
		}
		return a % b, exact
	}
}

func floatOp[T float32 | float64](op Op) func(a, b T) (T, outcome) {
	infinite := func(x T) bool { return math.IsInf(float64(x), 0) }
	checked := func(a, b, result T) (T, outcome) {
		return result, overflowIf(infinite(result) && !infinite(a) && !infinite(b) && b != 0)
	}
	switch op {
	case "+":
		return func(a, b T) (T, outcome) { return checked(a, b, a+b) }
	case "-":
		return func(a, b T) (T, outcome) { return checked(a, b, a-b) }
	case "*":
		return func(a, b T) (T, outcome) { return checked(a, b, a*b) }
	case "/":
		return func(a, b T) (T, outcome) { return checked(a, b, a/b) }
	}
	return func(a, b T) (T, outcome) { return T(math.Mod(float64(a), float64(b))), exact }
}

func decimalOp(op Op, t types.Type) func(a, b decimal128.Num) (decimal128.Num, outcome) {
	// A sum that wraps around lands beyond 38 digits on the other side, so this catches it too.
	checked := func(d decimal128.Num) (decimal128.Num, outcome) {
		return d, overflowIf(!d.FitsInPrecision(int32(t.Precision)))
	}
	small := func(d decimal128.Num) bool { return d.HighBits() == int64(d.LowBits())>>63 }
	return func(a, b decimal128.Num) (decimal128.Num, outcome) {
		switch {
		case op == "+":
			return checked(a.Add(b))
		case op == "-":
			return checked(a.Sub(b))
		case op == "*" && (small(a) && small(b) || new(big.Int).Mul(a.BigInt(), b.BigInt()).BitLen() <= 127):
			return checked(a.Mul(b))
		case op == "*":
			return a, overflow
		case b.Sign() == 0:
			return a, undefined
		}
		return decimal128.FromBigInt(new(big.Int).Rem(a.BigInt(), b.BigInt())), exact
	}
}

func bindAbs(op Op, args []*Expr) (*Expr, error) {
	if len(args) != 1 || !args[0].Type.IsNumber() && args[0].Type.Kind != types.Null {
		return nil, mismatch(op, args)
	}
	t := args[0].Type
	return node(op, t, args, func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		out.Reset(0)
		for row := range args[0].Len {
			v := args[0].Value(row)
			if v.Int < 0 && (-v.Int < 0 || !t.Holds(-v.Int)) {
				return &Fault{row, errs.Hinted(errs.New(errs.Value, "abs(%s) overflows %s", v, t), "cast to a wider type first")}
			}
			v.Int, v.Float, v.Dec = max(v.Int, -v.Int), math.Abs(v.Float), v.Dec.Abs()
			out.Append(v)
		}
		return nil
	})
}

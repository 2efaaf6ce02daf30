package expr

import (
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Cast converts e as a statement's CAST does.
func Cast(e *Expr, to types.Type) (*Expr, error) {
	if !types.CanCast(e.Type, to) {
		return nil, errs.New(errs.Bind, "%s cannot be cast to %s", e.Type, to)
	}
	out, err := convert(e, to)
	if err == nil && out != e {
		out.name = to.String()
	}
	return out, err
}

// Assign converts e to the type of a column that is to hold it.
func Assign(e *Expr, to types.Type) (*Expr, error) {
	if _, err := unify("=", []*Expr{e, Constant(types.Value{Type: to})}); errs.CodeOf(err) == errs.Bind {
		return nil, errs.New(errs.Bind, "%s is of type %s, not %s", e, e.Type, to)
	}
	return convert(e, to)
}

// untyped reports whether e takes its type from its context, as NULL and a quoted literal do.
func untyped(e *Expr) bool {
	return e.Type.Kind == types.Null || e.op == constant && e.Type.Kind == types.Text
}

// unify converts args to their common type.
func unify(op Op, args []*Expr) (t types.Type, err error) {
	for _, a := range args {
		if untyped(a) {
			continue
		}
		var ok bool
		if t, ok = types.Common(t, a.Type); !ok {
			return t, mismatch(op, args)
		}
	}
	if len(args) == 0 {
		return t, mismatch(op, args)
	}
	if t.Kind == types.Null {
		t.Kind = types.Text
	}
	for i := 0; i < len(args) && err == nil; i++ {
		args[i], err = convert(args[i], t)
	}
	return t, err
}

func convert(e *Expr, to types.Type) (*Expr, error) {
	if e.Type == to {
		return e, nil
	}
	return node(cast, to, []*Expr{e}, castKernel(e.Type, to))
}

// castKernel has loops for the widenings that binding adds. Any other cast goes value by value.
func castKernel(from, to types.Type) kernel {
	switch {
	case from.IsInteger() && to.IsInteger() && from.Kind < to.Kind, from.Kind == types.Real && to.Kind == types.Double:
		return strict(func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
			out.SetOrdinals(args[0].Ordinals(&s.ordinals[0]))
			return nil
		})
	case from.IsInteger() && to.Kind == types.Double:
		return strict(func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
			vec.Convert(vec.Values[float64](out), args[0].Ordinals(&s.ordinals[0]))
			return nil
		})
	case (from.IsInteger() || from.Kind == types.Decimal) && to.Kind == types.Decimal && widens(from.AsDecimal(), to):
		return strict(widenDecimal)
	}
	return func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		out.Reset(0)
		for row := range args[0].Len {
			v := args[0].Value(row)
			converted, misfit := types.Cast(v, to)
			if misfit != nil {
				return &Fault{row, misfit.Refuse(v.String(), to)}
			}
			out.Append(converted)
		}
		return nil
	}
}

func widens(from, to types.Type) bool {
	return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}

func widenDecimal(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
	in, values := args[0], vec.Values[decimal128.Num](out)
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
	return nil
}

package expr

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

func bindCompare(op Op, args []*Expr) (*Expr, error) {
	if _, err := unify(op, args); err != nil {
		return nil, err
	}
	// Every comparison is = or <, with the sides swapped or the result negated.
	swap, negate := op == Greater || op == AtMost, op == Unequal || op == AtMost || op == AtLeast
	return node(op, boolean, args, strict(func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
		a, b := args[0], args[1]
		if swap {
			a, b = b, a
		}
		if op == Equal || op == Unequal {
			fillBools(out, equalRows(a, b, s))
		} else {
			less := vec.Less(a, b, &s.ordinals)
			fillBools(out, func(row int) bool { return less(row, row) })
		}
		for i := 0; negate && i < len(out.Data); i++ {
			out.Data[i] = ^out.Data[i]
		}
		return nil
	}))
}

func equalRows(a, b *vec.Vector, s *scratch) func(row int) bool {
	switch a.Type.Kind {
	case types.Text:
		return func(row int) bool { return bytes.Equal(a.Text(row), b.Text(row)) }
	case types.Decimal:
		x, y := vec.Values[decimal128.Num](a), vec.Values[decimal128.Num](b)
		return func(row int) bool { return x[row] == y[row] }
	}
	x, y := a.Ordinals(&s.ordinals[0]), b.Ordinals(&s.ordinals[1])
	return func(row int) bool { return x[row] == y[row] }
}

func bindBetween(_ Op, args []*Expr) (*Expr, error) {
	low, err := bindCompare(AtLeast, []*Expr{args[0], args[1]})
	if err != nil {
		return nil, err
	}
	high, err := bindCompare(AtMost, []*Expr{args[0], args[2]})
	if err != nil {
		return nil, err
	}
	return bindLogic(And, []*Expr{low, high})
}

func bindIn(op Op, args []*Expr) (*Expr, error) {
	t, err := unify(op, args)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(args[1:], func(a *Expr) bool { return a.op != constant || !a.value.Valid }) {
		return anyEqual(args[0], args[1:])
	}
	list := vec.New(t)
	for _, a := range args[1:] {
		list.Append(a.value)
	}
	member := memberOf(list)
	return node(op, boolean, args, strict(func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
		fillBools(out, member(args[0], s))
		return nil
	}))
}

func anyEqual(e *Expr, list []*Expr) (_ *Expr, err error) {
	tests := make([]*Expr, len(list))
	for i, item := range list {
		if tests[i], err = bindCompare(Equal, []*Expr{e, item}); err != nil {
			return nil, err
		}
	}
	if len(tests) == 1 {
		return tests[0], nil
	}
	return bindLogic(Or, tests)
}

// memberOf returns a maker of tests for whether a row's value is in list.
func memberOf(list *vec.Vector) func(*vec.Vector, *scratch) func(row int) bool {
	switch list.Type.Kind {
	case types.Text:
		set := map[string]bool{}
		for i := range list.Len {
			set[string(list.Text(i))] = true
		}
		return func(v *vec.Vector, _ *scratch) func(int) bool {
			return func(row int) bool { return set[string(v.Text(row))] }
		}
	case types.Decimal:
		set := setOf(vec.Values[decimal128.Num](list))
		return func(v *vec.Vector, _ *scratch) func(int) bool {
			return func(row int) bool { return set[vec.Values[decimal128.Num](v)[row]] }
		}
	}
	set := setOf(list.Ordinals(new([]int64)))
	return func(v *vec.Vector, s *scratch) func(int) bool {
		values := v.Ordinals(&s.ordinals[0])
		return func(row int) bool { return set[values[row]] }
	}
}

func setOf[T comparable](values []T) map[T]bool {
	set := make(map[T]bool, len(values))
	for _, v := range values {
		set[v] = true
	}
	return set
}

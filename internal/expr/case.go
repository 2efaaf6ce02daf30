package expr

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

func bindCase(op Op, args []*Expr) (_ *Expr, err error) {
	if len(args)%2 == 0 {
		return nil, mismatch(op, args)
	}
	last := len(args) - 1
	var values []*Expr
	for i := 0; i < last; i += 2 {
		if args[i], err = Condition(args[i], "WHEN"); err != nil {
			return nil, err
		}
		values = append(values, args[i+1])
	}
	values = append(values, args[last])
	t, err := unifyResults(op, values)
	if err != nil {
		return nil, err
	}
	for i, value := range values {
		args[min(2*i+1, last)] = value
	}
	return node(op, t, args, nil)
}

func bindSimpleCase(_ Op, args []*Expr) (_ *Expr, err error) {
	operand, args := args[0], args[1:]
	for i := 0; i < len(args)-1; i += 2 {
		if args[i], err = bindCompare(Equal, []*Expr{operand, args[i]}); err != nil {
			return nil, err
		}
	}
	return bindCase(Case, args)
}

func bindCoalesce(op Op, args []*Expr) (*Expr, error) {
	t, err := unifyResults(op, args)
	if err != nil {
		return nil, err
	}
	return node(op, t, args, nil)
}

// unifyResults is unify for values of which one is the result. If all are NULL, it stays untyped.
func unifyResults(op Op, values []*Expr) (types.Type, error) {
	if len(values) > 0 && !slices.ContainsFunc(values, func(e *Expr) bool { return e.Type.Kind != types.Null }) {
		return types.Type{}, nil
	}
	return unify(op, values)
}

func (e *Expr) spellCase() string {
	words, last := []string{"CASE"}, len(e.args)-1
	for i := 0; i < last; i += 2 {
		words = append(words, "WHEN", e.args[i].String(), "THEN", e.args[i+1].String())
	}
	if otherwise := e.args[last]; otherwise.op != constant || otherwise.value.Valid {
		words = append(words, "ELSE", otherwise.String())
	}
	return strings.Join(append(words, "END"), " ")
}

// startChoosing returns the bitmap of the rows that have not yet chosen an argument, which is all
// of them, and room for another.
func (v *Evaluator) startChoosing(rows int) (open, taken []byte) {
	s := &v.scratch
	s.choices = vec.Resize(s.choices, rows)
	for i := range s.bitmaps {
		s.bitmaps[i] = vec.Resize(s.bitmaps[i], (rows+7)/8)
	}
	open = s.bitmaps[0]
	for i := range open {
		open[i] = byte(1<<min(8, rows-8*i) - 1)
	}
	clear(v.values)
	return open, s.bitmaps[1]
}

// choose has the rows in a bitmap take an argument.
func (s *scratch) choose(arg int, rows []byte) {
	for i, set := range rows {
		for ; set != 0; set &= set - 1 {
			s.choices[8*i+bits.TrailingZeros8(set)] = int32(arg)
		}
	}
}

func anySet(bitmap []byte) bool {
	return slices.ContainsFunc(bitmap, func(b byte) bool { return b != 0 })
}

// branch evaluates an argument for the rows that may take it.
func (v *Evaluator) branch(arg int, b *vec.Batch, rows []byte) (fault *Fault) {
	if a := v.args[arg]; a.expr.op == constant {
		v.values[arg] = a.scalar()
	} else {
		v.values[arg], fault = a.evalWhere(b, rows)
	}
	return fault
}

// scalar returns a constant as one row.
func (v *Evaluator) scalar() *vec.Vector {
	if v.out.Len != 1 {
		v.out.Fill(v.expr.value, 1)
	}
	return v.out
}

func (v *Evaluator) evalCase(b *vec.Batch) *Fault {
	open, taken := v.startChoosing(b.Rows)
	for i, last := 0, len(v.args)-1; anySet(open); i += 2 {
		copy(taken, open)
		if i < last {
			condition, fault := v.args[i].evalWhere(b, open)
			if fault != nil {
				return fault
			}
			intersect(taken, condition.Data)
			intersect(taken, condition.Valid)
		}
		if !anySet(taken) {
			continue
		}
		value := min(i+1, last)
		if fault := v.branch(value, b, taken); fault != nil {
			return fault
		}
		v.scratch.choose(value, taken)
		remove(open, taken)
	}
	v.out.Reset(b.Rows)
	return pick(v.out, v.values, v.scratch.choices)
}

func (v *Evaluator) evalCoalesce(b *vec.Batch) *Fault {
	open, taken := v.startChoosing(b.Rows)
	for i := 0; anySet(open); i++ {
		if fault := v.branch(i, b, open); fault != nil {
			return fault
		}
		copy(taken, open)
		switch value := v.values[i]; {
		case i == len(v.args)-1:
		case value.Len > 1:
			intersect(taken, value.Valid)
		case value.IsNull(0):
			continue
		}
		v.scratch.choose(i, taken)
		remove(open, taken)
	}
	v.out.Reset(b.Rows)
	return pick(v.out, v.values, v.scratch.choices)
}

// intersect leaves bitmap as it is if other is empty, as the validity of a vector without NULLs is.
func intersect(bitmap, other []byte) {
	for i, set := range other {
		bitmap[i] &= set
	}
}

func remove(bitmap, other []byte) {
	for i, set := range other {
		bitmap[i] &^= set
	}
}

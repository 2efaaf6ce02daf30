// Package expr holds typed expressions and evaluates them a column at a time.
package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Op is an operator, spelled as a statement spells it, or a function's name in lower case.
type Op string

// The operations that the planner and pruning look for. Call knows the rest by their spelling.
const (
	column   Op = "column"
	constant Op = "constant"
	cast     Op = "cast"
	coalesce Op = "coalesce"

	And     Op = "AND"
	Or      Op = "OR"
	Not     Op = "NOT"
	Equal   Op = "="
	Less    Op = "<"
	AtMost  Op = "<="
	Greater Op = ">"
	AtLeast Op = ">="
	Unequal Op = "<>"
	In      Op = "IN"
	Between Op = "BETWEEN"
	IsNull  Op = "IS NULL"
	Case    Op = "CASE" // of a condition and a value, in turn, and last the value for ELSE
)

// Expr is an expression whose names and types are settled. It is immutable.
type Expr struct {
	Type types.Type

	op     Op
	args   []*Expr
	index  int // of a column in the batch
	name   string
	value  types.Value
	kernel kernel
}

// kernel fills out, which has the rows of the batch, from the values of the arguments.
type kernel func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault

// scratch is a kernel's own, for as long as its evaluator lives.
type scratch struct {
	ordinals [2][]int64
	choices  []int32 // for each row, the argument that it takes
	bitmaps  [2][]byte
}

// Fault is a row for which an expression has no value.
type Fault struct {
	Row int
	Err *errs.Error
}

// Column returns the expression for a column of the batch.
func Column(index int, name string, t types.Type) *Expr {
	return &Expr{Type: t, op: column, index: index, name: name}
}

// Constant returns the expression for a value.
func Constant(v types.Value) *Expr { return &Expr{Type: v.Type, op: constant, value: v} }

// Value returns the value of a constant. Expressions over constants alone are constants.
func (e *Expr) Value() (types.Value, bool) { return e.value, e.op == constant }

// binder checks and converts the arguments of an operation, and picks its type and kernel.
type binder func(op Op, args []*Expr) (*Expr, error)

var operators = map[Op]binder{
	And: bindLogic, Or: bindLogic, Not: bindNot, IsNull: bindIsNull, In: bindIn, Between: bindBetween,
	Equal: bindCompare, Unequal: bindCompare, Less: bindCompare, AtMost: bindCompare, Greater: bindCompare, AtLeast: bindCompare,
	"+": bindArithmetic, "-": bindArithmetic, "*": bindArithmetic, "/": bindArithmetic, "%": bindArithmetic,
	"||": bindConcat, "~": bindMatch, "LIKE": bindMatch, "ILIKE": bindMatch,
	Case: bindCase, "CASE OF": bindSimpleCase,
}

var functions = map[Op]binder{
	"abs": bindAbs, coalesce: bindCoalesce, "date_trunc": bindDateTrunc, "extract": bindExtract, "length": bindLength,
	"lower": bindTextMap, "upper": bindTextMap, "trim": bindTextMap,
}

// Call applies an operator or a function.
func Call(op Op, args ...*Expr) (*Expr, error) {
	bind, ok := operators[op]
	if !ok {
		if bind, ok = functions[op]; !ok {
			var names []string
			for _, name := range slices.Sorted(maps.Keys(functions)) {
				names = append(names, string(name))
			}
			return nil, errs.Unknown("function", string(op), names)
		}
	}
	return bind(op, slices.Clone(args))
}

// node makes an expression, or its value if it reads no column.
func node(op Op, t types.Type, args []*Expr, k kernel) (*Expr, error) {
	e := &Expr{Type: t, op: op, args: args, kernel: k}
	if slices.ContainsFunc(args, func(a *Expr) bool { return a.op != constant }) {
		return e, nil
	}
	v, fault := e.Evaluator().Eval(&vec.Batch{Rows: 1})
	if fault != nil {
		return nil, fault.Err
	}
	return Constant(v.Value(0)), nil
}

// Columns returns the columns that e reads, each once, in order.
func (e *Expr) Columns() []int {
	var found []int
	if e.op == column {
		found = append(found, e.index)
	}
	for _, a := range e.args {
		found = append(found, a.Columns()...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// String spells e for a plan, without the casts that binding added.
func (e *Expr) String() string {
	switch e.op {
	case column:
		return e.name
	case constant:
		return e.value.Literal()
	case Case:
		return e.spellCase()
	case cast:
		if e.name == "" {
			return e.args[0].String()
		}
		return "CAST(" + e.args[0].String() + " AS " + e.name + ")"
	}
	_, infix := operators[e.op]
	args := make([]string, len(e.args))
	for i, a := range e.args {
		for a.op == cast && a.name == "" {
			a = a.args[0]
		}
		_, nested := operators[a.op]
		if args[i] = a.String(); infix && nested && (a.op == And || a.op == Or || e.op != And && e.op != Or) {
			args[i] = "(" + args[i] + ")"
		}
	}
	switch {
	case !infix:
		return string(e.op) + "(" + strings.Join(args, ", ") + ")"
	case e.op == In:
		return args[0] + " IN (" + strings.Join(args[1:], ", ") + ")"
	case e.op == IsNull:
		return args[0] + " IS NULL"
	case len(args) == 1:
		return string(e.op) + " " + args[0]
	}
	return strings.Join(args, " "+string(e.op)+" ")
}

func mismatch(op Op, args []*Expr) error {
	names := make([]string, len(args))
	for i, a := range args {
		names[i] = a.Type.String()
	}
	e := errs.New(errs.Bind, "%s cannot take (%s)", op, strings.Join(names, ", "))
	return errs.Hinted(e, "check the arguments; CAST(value AS type) changes a type")
}

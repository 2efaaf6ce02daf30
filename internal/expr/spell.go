package expr

import (
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/vec"
)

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
	args := make([]string, len(e.args))
	for i, a := range e.args {
		for a.op == cast && a.name == "" {
			a = a.args[0]
		}
		if args[i] = a.String(); e.op.isOperator() && a.op.isOperator() && (a.op == And || a.op == Or || e.op != And && e.op != Or) {
			args[i] = "(" + args[i] + ")"
		}
	}
	return spell(e.op, args)
}

func (op Op) isOperator() bool { return op[0] < 'a' || op[0] > 'z' }

func spell(op Op, args []string) string {
	switch {
	case op == extract:
		return "extract(" + strings.Trim(args[0], "'") + " FROM " + args[1] + ")"
	case op == trimLeading || op == trimTrailing:
		return strings.Replace(string(op), " ", "(", 1) + " " + strings.Join(slices.Concat(args[1:], []string{"FROM", args[0]}), " ") + ")"
	case !op.isOperator():
		return string(op) + "(" + strings.Join(args, ", ") + ")"
	case op == In:
		return args[0] + " IN (" + strings.Join(args[1:], ", ") + ")"
	case op == IsNull:
		return args[0] + " IS NULL"
	case (op == Later || op == Earlier) && args[2] != "1":
		return spell(op, []string{args[0], args[1], "1"}) + " * " + args[2]
	case op == Later || op == Earlier:
		args = args[:2]
	case (op == "LIKE" || op == "ILIKE") && len(args) == 3:
		return spell(op, args[:2]) + " ESCAPE " + args[2]
	case len(args) == 1:
		return string(op) + " " + args[0]
	}
	return strings.Join(args, " "+string(op)+" ")
}

// onRow spells an operation on the values of one row, for a message.
func onRow(op Op, args []*vec.Vector, row int) string {
	values := make([]string, len(args))
	for i, a := range args {
		values[i] = a.Value(row & stride(a)).Literal()
	}
	return spell(op, values)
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

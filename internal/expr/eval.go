package expr

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Evaluator evaluates one expression over batch after batch. It belongs to one worker.
type Evaluator struct {
	expr    *Expr
	args    []*Evaluator
	values  []*vec.Vector
	out     *vec.Vector
	scratch scratch
}

// Evaluator returns a new evaluator of e.
func (e *Expr) Evaluator() *Evaluator {
	v := &Evaluator{expr: e, out: vec.New(e.Type)}
	for _, a := range e.operands() {
		v.args = append(v.args, a.Evaluator())
	}
	v.values = make([]*vec.Vector, len(v.args))
	return v
}

// operands are the arguments that the kernel takes as columns. It has the others compiled in.
func (e *Expr) operands() []*Expr {
	if e.op == In || e.op == "~" || e.op == "LIKE" || e.op == "ILIKE" {
		return e.args[:1]
	}
	return e.args
}

// Eval returns a value for each row of b, valid until the next call and while b is. On a fault,
// there may be another in an earlier row.
func (v *Evaluator) Eval(b *vec.Batch) (_ *vec.Vector, fault *Fault) {
	switch e := v.expr; e.op {
	case column:
		return b.Columns[e.index], nil
	case constant:
		if v.out.Len != b.Rows {
			v.out.Fill(e.value, b.Rows)
		}
		return v.out, nil
	case And, Or:
		return v.out, v.evalLogic(b)
	case Case:
		return v.out, v.evalCase(b)
	case coalesce:
		return v.out, v.evalCoalesce(b)
	}
	for i, a := range v.args {
		if v.values[i], fault = a.Eval(b); fault != nil {
			return nil, fault
		}
	}
	v.out.Reset(b.Rows)
	return v.out, v.expr.kernel(v.out, v.values, &v.scratch)
}

// evalWhere is Eval for a caller who needs only the rows in a bitmap, so that no other row can make
// it fail. Faults are rare: it first tries all the rows, which copies nothing.
func (v *Evaluator) evalWhere(b *vec.Batch, needed []byte) (*vec.Vector, *Fault) {
	out, fault := v.Eval(b)
	if fault == nil || bitutil.BitIsSet(needed, fault.Row) && fault.Err.Code != errs.Limit {
		return out, fault
	}
	rows := vec.SetRows(nil, needed, b.Rows)
	if len(rows) == b.Rows {
		return nil, fault
	}
	some := &vec.Batch{Rows: len(rows), Columns: make([]*vec.Vector, len(b.Columns))}
	for _, c := range v.expr.Columns() {
		some.Columns[c] = vec.New(b.Columns[c].Type)
		some.Columns[c].AppendRows(b.Columns[c], rows)
	}
	values, fault := v.Eval(some)
	if fault != nil {
		return nil, &Fault{int(rows[fault.Row]), fault.Err}
	}
	out = vec.New(v.expr.Type)
	for i, row := range rows {
		padWithNulls(out, int(row))
		out.AppendRange(values, i, i+1)
	}
	padWithNulls(out, b.Rows)
	return out, nil
}

func padWithNulls(v *vec.Vector, rows int) {
	for v.Len < rows {
		v.Append(types.Value{})
	}
}

// EvalPrefix returns values for all the rows of b before the first that has none, and that fault.
func (v *Evaluator) EvalPrefix(b *vec.Batch) (*vec.Vector, *Fault) {
	var first *Fault
	for {
		out, fault := v.Eval(b)
		if fault == nil {
			return out, first
		}
		first, b = fault, b.Copy(0, fault.Row)
	}
}

// Size returns the memory that v takes.
func (v *Evaluator) Size() int64 {
	n := v.out.Bytes()
	for _, a := range v.args {
		n += a.Size()
	}
	return n
}

// strict wraps a kernel whose result is NULL wherever an argument is. The kernel finds those rows
// already marked in out.
func strict(k kernel) kernel {
	return func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
		for _, a := range args {
			out.InheritNulls(a)
		}
		return k(out, args, s)
	}
}

// stride returns what to AND a row with to find it in an argument, which has only one row if it
// is a constant.
func stride(arg *vec.Vector) int {
	if arg.Len == 1 {
		return 0
	}
	return -1
}

// fillBools sets each row of out from a test.
func fillBools(out *vec.Vector, test func(row int) bool) {
	clear(out.Data)
	for row := range out.Len {
		if test(row) {
			out.Data[row>>3] |= 1 << (row & 7)
		}
	}
}

// RowsThatAre appends to rows those where the boolean v is the given value, and not NULL.
func RowsThatAre(rows []int32, v *vec.Vector, want bool) []int32 {
	flip := byte(0xFF)
	if want {
		flip = 0
	}
	for i, bits := range v.Data {
		if bits ^= flip; v.HasNulls() {
			bits &= v.Valid[i]
		}
		for row := 8 * i; bits != 0 && row < v.Len; row, bits = row+1, bits>>1 {
			if bits&1 != 0 {
				rows = append(rows, int32(row))
			}
		}
	}
	return rows
}

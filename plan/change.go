package plan

import (
	"fmt"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
)

// target is the rows that an UPDATE or a DELETE picks.
type target struct {
	*stored
	picked relation
	scope  scope
}

func (b *binder) target(name ast.Name, alias *ast.Alias, where ast.Expr) (*target, error) {
	t, err := b.writable(name)
	if err != nil {
		return nil, err
	}
	r, err := b.bindTable(t)
	if err != nil {
		return nil, err
	}
	names := &namespace{}
	if name.Text = t.Name; alias != nil {
		name = alias.Name
	}
	names.add(name.Text, r.outputs)
	rows := &target{r.relation.(*stored), r.relation, b.scopeOf(names)}
	if rows.marks = (&physical.Removal{Table: t}); where == nil {
		return rows, nil
	}
	condition, err := b.condition(where, rows.scope, "WHERE")
	if err == nil {
		rows.picked = pushFilters(rows.picked, condition.Conjuncts())
	}
	return rows, err
}

func (b *binder) delete(s *ast.Delete) error {
	rows, err := b.target(s.Table, s.Alias, s.Where)
	if err != nil {
		return err
	}
	b.plan.Statement = "DELETE FROM " + rows.table.Name
	b.into(b.exactly(rows.picked, []int{rows.rowID()}), &physical.MarkRows{Removal: rows.marks, Column: 0}).Main = true
	b.publish(&write{table: rows.table, kind: physical.Delete, removal: rows.marks}, rows.extent)
	return nil
}

// update deletes the rows and adds them again, so they pass every check and find their partition as
// new rows do.
func (b *binder) update(s *ast.Update) error {
	rows, err := b.target(s.Table, s.Alias, s.Where)
	if err != nil {
		return err
	}
	t := rows.table
	b.plan.Statement = "UPDATE " + t.Name
	w := &write{table: t, kind: physical.Update, removal: rows.marks, assigned: map[catalog.ColumnID]bool{}, rows: rows.picked.estimate()}
	values, x := mapped(upTo(rows.count), func(i int) *expr.Expr { return b.ref(rows.first + i) }), indexColumns(t)
	for _, set := range s.Set {
		at, err := b.column(x, set.Column)
		if err != nil {
			return err
		}
		if w.assigned[t.Columns[at].ID] {
			return b.refuse(set.Column.Offset, fmt.Sprintf("column %s is set twice", errs.Quote(set.Column.Text)), "set it once")
		}
		w.assigned[t.Columns[at].ID] = true
		if values[at], err = b.valueFor(t, at, set.Value, rows.scope); err != nil {
			return err
		}
	}
	if rows.isLookup() {
		w.rows = 1
	}
	w.input = b.buffered(t, rows.picked, values, &physical.MarkRows{Removal: rows.marks, Column: len(t.Columns)})
	return b.write(w)
}

// isLookup reports whether the rows are picked by one value of a key.
func (t *target) isLookup() bool {
	f, ok := t.picked.(*filtered)
	if key := t.table.Key(); ok && len(key) == 1 {
		for _, c := range f.conditions {
			if sides := c.Operands(expr.Equal); sides != nil {
				id, plain := sides[0].AsColumn()
				if _, constant := sides[1].Value(); plain && constant && id == t.first+t.table.Position(key[0]) {
					return true
				}
			}
		}
	}
	return false
}

// valueFor binds what a column is given.
func (b *binder) valueFor(t *catalog.Table, column int, given ast.Value, in scope) (*expr.Expr, error) {
	if given.Expr == nil {
		v, err := b.defaultOf(t.Columns[column])
		return expr.Constant(v), err
	}
	value, err := b.expr(given.Expr, in)
	if err == nil {
		value, err = assign(value, t, column)
	}
	return value, b.src.Locate(given.Expr.Offset(), err)
}

func assign(value *expr.Expr, t *catalog.Table, column int) (*expr.Expr, error) {
	value, err := expr.Assign(value, t.Columns[column].Type)
	if err != nil {
		return nil, physical.InColumn(errs.From(err), t, column)
	}
	return value, nil
}

// buffered computes a table's columns from the rows of r, and returns them as the input of a write.
// Values after those are for the other sinks. The buffer cuts the rows into slices that depend on
// nothing else, and has them all before the first is checked.
func (b *binder) buffered(t *catalog.Table, r relation, values []*expr.Expr, beside ...physical.Node) *stream {
	s := b.lower(r, needing(nil, values...))
	s.project(values, nil).Into = t
	buffer := &physical.Buffer{Columns: catalog.Types(t.Columns), Stretch: everything, SliceBytes: b.SliceBytes}
	b.into(s, append(beside, buffer)...)
	return &stream{workers: s.workers, source: buffer}
}

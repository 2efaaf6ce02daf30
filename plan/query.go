package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/sorter"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// result is a bound query: a relation, and which of its columns the query shows.
type result struct {
	relation
	outputs []output
}

type output struct {
	name string
	id   int
	// value is the column or, if that is a constant, the constant. NULL and a quoted text can then
	// still take their type from a union or from the column that they go into.
	value *expr.Expr
}

func (r *result) ids() []int {
	ids := make([]int, len(r.outputs))
	for i, o := range r.outputs {
		ids[i] = o.id
	}
	return ids
}

// namedQuery is a query that WITH named, with those that it can see itself. It is bound anew at each use.
type namedQuery struct {
	*ast.With
	sees withs
}

type withs map[string]*namedQuery

func (b *binder) query(q *ast.Query) error {
	b.plan.Statement, b.plan.Streams = "SELECT", true
	s, stretch, fields, err := b.rowsOf(q)
	if err != nil {
		return err
	}
	b.plan.Result = fields
	if len(b.scanned) > 0 {
		b.plan.Statement += " FROM " + strings.Join(b.scanned, ", ")
	}
	b.into(s, &physical.Output{Stretch: stretch})
	b.plan.Pipelines[0].Main = true
	return nil
}

// rowsOf plans a query up to its last sink, which must keep only a stretch of the rows.
func (b *binder) rowsOf(q *ast.Query) (s *stream, stretch physical.Stretch, fields []vec.Field, _ error) {
	r, err := b.bindQuery(q, nil)
	if err != nil {
		return nil, stretch, nil, err
	}
	for _, o := range r.outputs {
		fields = append(fields, vec.Field{Name: o.name, Type: b.variables[o.id].typ})
	}
	top, stretch := optimize(r.relation), everything
	if l, ok := top.(*limited); ok {
		top, stretch = l.relation, l.Stretch
	}
	return b.exactly(top, r.ids()), stretch, fields, nil
}

func (b *binder) bindQuery(q *ast.Query, visible withs) (r *result, err error) {
	own := map[string]bool{}
	for i := range q.With {
		w := &q.With[i]
		if own[fold(w.Name)] {
			return nil, b.refuse(w.Name.Offset, fmt.Sprintf("WITH has %s twice", errs.Quote(w.Name.Text)), "rename one")
		}
		if err := b.spend(len(visible)); err != nil {
			return nil, b.src.Locate(w.Name.Offset, err)
		}
		more := withs{}
		maps.Copy(more, visible)
		own[fold(w.Name)], more[fold(w.Name)], visible = true, &namedQuery{w, visible}, more
	}
	if only := q.Terms[0].Select; only != nil && len(q.Terms) == 1 {
		r, err = b.bindSelect(only, q.OrderBy, visible)
	} else if r, err = b.bindUnion(q.Terms, visible); err == nil && q.OrderBy != nil {
		err = b.orderOutputs(r, q.OrderBy)
	}
	if err != nil || q.Limit == nil && q.Offset == nil {
		return r, err
	}
	l := &limited{relation: r.relation}
	if l.Limit, err = b.rowCount(q.Limit, -1); err != nil {
		return nil, err
	}
	l.Offset, err = b.rowCount(q.Offset, 0)
	return &result{l, r.outputs}, err
}

func (b *binder) rowCount(e ast.Expr, otherwise int64) (int64, error) {
	if e == nil {
		return otherwise, nil
	}
	v, err := b.constant(e)
	if err == nil && (!v.Valid || !v.Type.IsInteger() || v.Int < 0) {
		err = b.refuse(e.Offset(), v.Literal()+" is not a number of rows", "give a whole number from 0")
	}
	return min(v.Int, math.MaxInt64/2), err // so that a limit and an offset add up
}

func (b *binder) bindUnion(terms []ast.Term, visible withs) (_ *result, err error) {
	sides := make([]*result, len(terms))
	for i, term := range terms {
		if term.Nested != nil {
			sides[i], err = b.bindQuery(term.Nested, visible)
		} else {
			sides[i], err = b.bindSelect(term.Select, nil, visible)
		}
		if err != nil {
			return nil, err
		}
		if has, first := len(sides[i].outputs), len(sides[0].outputs); has != first {
			return nil, b.refuse(term.Pos.Offset, fmt.Sprintf("this side of UNION ALL has %s, and the first has %d", errs.Count(has, "column"), first), "give every side the same columns")
		}
	}
	if len(sides) == 1 {
		return sides[0], nil
	}
	u, columns := &united{branches: make([]branch, len(sides)), Stretch: everything}, make([][]*expr.Expr, len(sides))
	var kinds []types.Type
	for c, first := range sides[0].outputs {
		values := make([]*expr.Expr, len(sides))
		for i, side := range sides {
			values[i] = side.outputs[c].value
		}
		t, err := expr.Unify("column "+errs.Quote(first.name)+" of UNION ALL", values)
		if err != nil {
			return nil, b.src.Locate(terms[1].Pos.Offset, err)
		}
		kinds = append(kinds, t)
		for i := range sides {
			columns[i] = append(columns[i], values[i])
		}
	}
	for i, side := range sides {
		u.branches[i].relation, u.branches[i].ids = b.extend(side.relation, columns[i])
	}
	u.span = span{len(b.variables), len(kinds)}
	r := &result{relation: u}
	for c, first := range sides[0].outputs {
		notNull := !slices.ContainsFunc(u.branches, func(side branch) bool { return !b.variables[side.ids[c]].notNull })
		id := b.newVariable(first.name, kinds[c], notNull)
		r.outputs = append(r.outputs, output{first.name, id, b.ref(id)})
	}
	return r, nil
}

// extend returns a relation that has each of some values as a variable.
func (b *binder) extend(r relation, values []*expr.Expr) (_ relation, ids []int) {
	e := &extended{relation: r}
	for _, value := range values {
		id, plain := value.AsColumn()
		if !plain {
			if value.Type.Kind == types.Null {
				value = expr.Constant(types.Value{Type: types.Of(types.Integer)})
			}
			id = b.newVariable(value.String(), value.Type, false)
			e.more = append(e.more, computed{id, value})
		}
		ids = append(ids, id)
	}
	if e.more == nil {
		return r, ids
	}
	return e, ids
}

// orderOutputs sorts a union, whose keys can name only its results.
func (b *binder) orderOutputs(r *result, items []ast.OrderItem) (err error) {
	names := &namespace{}
	names.add("", r.outputs)
	keys := make([]*expr.Expr, len(items))
	for i, item := range items {
		at, err := b.position(item.Value, len(r.outputs))
		if at >= 0 {
			keys[i] = b.ref(r.outputs[at].id)
		} else if err == nil {
			keys[i], err = b.expr(item.Value, b.scopeOf(names))
		}
		if err != nil {
			return err
		}
	}
	var ids []int
	r.relation, ids = b.extend(r.relation, keys)
	r.relation = orderBy(r.relation, items, ids)
	return nil
}

func orderBy(r relation, items []ast.OrderItem, ids []int) relation {
	o := &ordered{relation: r}
	for i, item := range items {
		o.keys = append(o.keys, sorter.Key{Column: ids[i], Descending: item.Descending, NullsFirst: item.NullsFirst})
	}
	return o
}

// position returns the result column whose position e is, or -1 if e is no literal.
func (b *binder) position(e ast.Expr, columns int) (int, error) {
	literal, ok := e.(*ast.Literal)
	if !ok {
		return -1, nil
	}
	n, err := strconv.Atoi(literal.Text)
	if err != nil || literal.Kind != ast.NumberLiteral || n < 1 || n > columns {
		return -1, b.refuse(e.Offset(), "this constant names no result column", fmt.Sprintf("give a column's name, or its position from 1 to %d", columns))
	}
	return n - 1, nil
}

// spend bounds the size of a statement's plan, which a few lines of WITH can double many times over.
func (b *binder) spend(size int) error {
	const most = 100 * catalog.MaxColumns
	if b.spent += size; b.spent > most {
		return errs.Hinted(errs.New(errs.Limit, "the query is too large to plan"), "read fewer tables, counting each use of a WITH; CREATE TABLE AS keeps a step's result")
	}
	return nil
}

package plan

import (
	"fmt"
	"slices"

	"github.com/penstockdb/penstock/internal/aggregate"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/types"
)

// comparisonsPerUnit prices the search for an equal key or aggregate, so that a query may have one
// for each column of the widest table, and not many more.
const comparisonsPerUnit = 128

func (q *selection) isGrouped() bool { return q.keys != nil || q.aggregates != nil }

// aggregate binds a call of one, and returns the variable that holds its result.
func (q *selection) aggregate(call *ast.Call) (_ *expr.Expr, err error) {
	name := aggregate.Name(call.Name)
	a, argType := aggregated{distinct: call.Distinct && name != aggregate.Min && name != aggregate.Max}, types.Type{}
	switch {
	case name == aggregate.Count && len(call.Args) == 0:
		a.Text = "count(*)"
	case len(call.Args) != 1:
		return nil, errs.New(errs.Bind, "%s takes one argument", name)
	default:
		if a.arg, err = q.expr(call.Args[0], q.rowScope()); err != nil {
			return nil, err
		}
		if a.arg.Type.Kind == types.Null {
			a.arg = expr.Constant(types.Value{Type: types.Of(types.Integer)})
		}
		if a.Text, argType = fmt.Sprintf("%s(%s)", name, a.arg), a.arg.Type; a.distinct {
			a.Text = fmt.Sprintf("%s(DISTINCT %s)", name, a.arg)
		}
	}
	if a.Func, err = aggregate.Bind(name, argType); err != nil {
		return nil, err
	}
	for _, known := range q.aggregates {
		if known.AggregateCall == a.AggregateCall && (a.arg == nil || expr.Same(known.arg, a.arg)) {
			return q.ref(known.id), nil
		}
	}
	a.id = q.newVariable(a.Text, a.Type, name == aggregate.Count)
	q.aggregates = append(q.aggregates, a)
	return q.ref(a.id), q.spend(len(q.aggregates) / comparisonsPerUnit)
}

func (q *selection) addKey(e ast.Expr) error {
	at, err := q.position(e, len(q.items))
	var value *expr.Expr
	if at >= 0 {
		value, err = q.beforeGrouping(&q.items[at])
	} else if err == nil {
		value, err = q.expr(e, q.rowScope())
	}
	if err != nil || q.keyFor(value) != nil {
		return q.src.Locate(e.Offset(), err)
	}
	if value.Type.Kind == types.Null {
		value = expr.Constant(types.Value{Type: types.Of(types.Integer)})
	}
	id, plain := value.AsColumn()
	if !plain {
		id = q.newVariable(value.String(), value.Type, false)
	}
	q.keys = append(q.keys, computed{id, value})
	return q.spend(len(q.keys) / comparisonsPerUnit)
}

// keyFor returns the variable of the key that e is, or nil.
func (q *selection) keyFor(e *expr.Expr) *expr.Expr {
	if at := slices.IndexFunc(q.keys, func(k computed) bool { return expr.Same(k.value, e) }); at >= 0 {
		return q.ref(q.keys[at].id)
	}
	return nil
}

// group returns the relation that some items are computed over, and moves them above the grouping.
func (q *selection) group(s *ast.Select, items []item) (_ relation, err error) {
	having := item{value: expr.Constant(types.BoolValue(true))}
	if s.Having != nil {
		having.offset = s.Having.Offset()
		if having.value, err = q.condition(s.Having, q.groupScope(), "HAVING"); err != nil {
			return nil, err
		}
	} else if !q.isGrouped() {
		return q.input, nil
	}
	for i := range items {
		if err := q.lift(&items[i]); err != nil {
			return nil, err
		}
	}
	if err := q.lift(&having); err != nil {
		return nil, err
	}
	return &filtered{&q.grouped, having.value.Conjuncts()}, nil
}

func (q *selection) lift(it *item) error {
	it.value = it.value.Replace(q.keyFor)
	for _, id := range it.value.Columns() {
		if !q.has(id) {
			name := q.variables[id].name
			return q.refuse(it.offset, fmt.Sprintf("column %s has many values in a group", errs.Quote(name)), fmt.Sprintf("add it to GROUP BY, or take an aggregate such as min(%s)", name))
		}
	}
	return nil
}

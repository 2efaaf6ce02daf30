package plan

import (
	"fmt"
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

func (b *binder) needKey(t *catalog.Table, name ast.Name, what string) error {
	if t.Key() != nil {
		return nil
	}
	return b.refuse(name.Offset, fmt.Sprintf("%s needs a primary key, and table %s has none", what, errs.Quote(t.Name)), "append the rows, or create the table with a PRIMARY KEY")
}

// merging is a write whose rows replace the stored ones with the same primary key.
type merging struct {
	*binder
	*write
	newKeys *physical.BuildJoin
}

// startMerge names the columns of the write's input, and returns the sink that gathers its keys.
func (b *binder) startMerge(w *write) *merging {
	w.removal = &physical.Removal{Table: w.table}
	w.input.layout = mapped(w.table.Columns, func(c catalog.Column) int { return b.newVariable(c.Name, c.Type, false) })
	if len(w.lacks) > 1 {
		w.input.layout = append(w.input.layout, b.newVariable("input", types.Of(types.Integer), true))
	}
	m := &merging{binder: b, write: w}
	m.newKeys = b.buildJoin(w.input, m.keyOf(w.input.layout), nil)
	return m
}

func (m *merging) keyOf(ids []int) []*expr.Expr {
	t := m.write.table
	return mapped(t.Positions(t.Key()), func(at int) *expr.Expr { return m.ref(ids[at]) })
}

// kept returns the columns that some input lacks, so that a replaced row keeps its value.
func (m *merging) kept() []int {
	t := m.write.table
	kept := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.lacks...))))
	return slices.DeleteFunc(kept, func(at int) bool { return slices.Contains(t.Key(), t.Columns[at].ID) })
}

// markReplaced adds the pipelines that mark the stored rows with a new key. If columns are kept, it
// returns those rows as the side of a join, with these variables: their id, then those columns.
func (m *merging) markReplaced(kept []int) (side *physical.JoinSide, theirs []int, _ error) {
	m.indexJoin(m.newKeys.Side, m.input.workers)
	r, err := m.bindTable(m.write.table)
	if err != nil {
		return nil, nil, err
	}
	table, ids := r.relation.(*stored), r.ids()
	table.marks = m.removal
	key := m.keyOf(ids)
	theirs = append([]int{table.rowID()}, mapped(kept, func(at int) int { return ids[at] })...)
	s := m.lower(table, needing(theirs, key...))
	m.probeJoin(s, m.newKeys.Side, key, s.layout, nil, false).First = true
	mark := &physical.MarkRows{Removal: m.removal, Column: places(s.layout)(table.rowID())}
	if len(kept) == 0 {
		m.into(s, mark)
		return nil, nil, nil
	}
	build := m.buildJoin(s, key, theirs)
	m.indexJoin(build.Side, m.into(s, mark, build).Workers)
	return build.Side, theirs, nil
}

// fillKept looks the stored rows up before the row checks, and makes the write's input the rows with
// the values that they keep. Those come in the slices of the original, so a fault has its place.
func (m *merging) fillKept(kept []int) error {
	ours, columns := m.input.layout, len(m.write.table.Columns)
	original := m.buffer(ours)
	m.into(m.input, m.newKeys, original).Main = true
	side, theirs, err := m.markReplaced(kept)
	if err != nil {
		return err
	}
	s := &stream{workers: m.input.workers, source: original, layout: ours}
	m.probeJoin(s, side, m.keyOf(ours), ours, theirs, true)
	values := mapped(ours[:columns], m.ref)
	for i, at := range kept {
		if values[at], err = m.keptValue(at, ours, m.ref(theirs[0]), m.ref(theirs[1+i])); err != nil {
			return err
		}
	}
	s.project(values, nil)
	filled := m.buffer(ours[:columns])
	filled.Like = original
	m.into(s, filled)
	m.input = &stream{workers: s.workers, source: filled}
	return nil
}

// keptValue is the stored value if there is a stored row, and the row's input lacks the column.
func (m *merging) keptValue(column int, ours []int, rowID, stored *expr.Expr) (*expr.Expr, error) {
	fresh, err := expr.Call(expr.IsNull, rowID)
	if err != nil {
		return nil, err
	}
	own := m.ref(ours[column])
	branches, having := []*expr.Expr{fresh, own}, []*expr.Expr{m.ref(ours[len(ours)-1])}
	for input, lacks := range m.lacks {
		if !slices.Contains(lacks, column) {
			having = append(having, expr.Constant(types.IntValue(types.Integer, int64(input))))
		}
	}
	if len(having) > 1 {
		has, err := expr.Call(expr.In, having...)
		if err != nil {
			return nil, err
		}
		branches = append(branches, has, own)
	}
	return expr.Call("CASE", append(branches, stored)...)
}

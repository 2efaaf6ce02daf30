package plan

import (
	"slices"

	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

var everything = physical.Stretch{Limit: -1}

// stream is a pipeline that has no sink yet.
type stream struct {
	workers    int
	source     physical.Node
	transforms []physical.Node
	layout     []int // the variable in each column of a batch
	scanned    []int // those in the columns that the source reads, if it is a scan
}

// into ends the pipeline.
func (b *binder) into(s *stream, sinks ...physical.Node) *physical.Pipeline {
	return b.add(s.workers, s.source, s.transforms, sinks...)
}

func (s *stream) then(transform physical.Node, layout []int) {
	s.transforms, s.layout = append(s.transforms, transform), layout
}

// places returns a function from a variable to its column.
func places(layout []int) func(id int) int {
	at := make(map[int]int, len(layout))
	for i, id := range slices.Backward(layout) {
		at[id] = i
	}
	return func(id int) int { return at[id] }
}

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func (b *binder) typesOf(ids []int) []types.Type {
	return mapped(ids, func(id int) types.Type { return b.variables[id].typ })
}

// needing returns some variables and those that expressions read, each once. An expression may be nil.
func needing(ids []int, exprs ...*expr.Expr) (all []int) {
	seen := map[int]bool{}
	ids = slices.Clone(ids)
	for _, e := range exprs {
		if e != nil {
			ids = append(ids, e.Columns()...)
		}
	}
	for _, id := range ids {
		if !seen[id] {
			seen[id], all = true, append(all, id)
		}
	}
	return all
}

// project makes the stream's columns those values.
func (s *stream) project(values []*expr.Expr, layout []int) *physical.Project {
	place := places(s.layout)
	p := &physical.Project{Columns: mapped(values, func(e *expr.Expr) *expr.Expr { return e.Renumber(place) })}
	s.then(p, layout)
	return p
}

// columnsFor returns a column for each value, and adds those that the stream lacks.
func (b *binder) columnsFor(s *stream, values []*expr.Expr) (columns []int) {
	var more []*expr.Expr
	place := places(s.layout)
	for _, value := range values {
		if id, plain := value.AsColumn(); plain {
			columns = append(columns, place(id))
			continue
		}
		at := slices.IndexFunc(more, func(e *expr.Expr) bool { return expr.Same(e, value) })
		if at < 0 {
			at, more = len(more), append(more, value)
		}
		columns = append(columns, len(s.layout)+at)
	}
	if more != nil {
		added := mapped(more, func(e *expr.Expr) int { return b.newVariable(e.String(), e.Type, false) })
		s.project(append(mapped(s.layout, b.ref), more...), slices.Concat(s.layout, added))
	}
	return columns
}

// exactly returns the rows of r with just these columns, in this order.
func (b *binder) exactly(r relation, ids []int) *stream {
	s := b.lower(r, needing(ids))
	if !slices.Equal(s.layout, ids) {
		s.project(mapped(ids, b.ref), ids)
	}
	return s
}

// lower adds the pipelines that r needs, and returns its rows with at least the needed columns.
func (b *binder) lower(r relation, need []int) *stream {
	switch r := r.(type) {
	case *stored:
		return b.lowerStored(r, need)
	case *given:
		s := &stream{workers: 1, source: &physical.Values{Rows: r.rows}}
		for i := range r.count {
			s.layout = append(s.layout, r.first+i)
		}
		return s
	case *filtered:
		return b.lowerFiltered(r, need)
	case *extended:
		return b.lowerExtended(r, need)
	case *joined:
		return b.lowerJoined(r, need)
	case *grouped:
		return b.lowerGrouped(r, need)
	case *ordered:
		return b.lowerOrdered(r, need)
	case *limited:
		buffer := b.buffer(need)
		buffer.Stretch = r.Stretch
		return &stream{workers: b.into(b.exactly(r.relation, need), buffer).Workers, source: buffer, layout: need}
	}
	return b.lowerUnited(r.(*united), need)
}

func (b *binder) buffer(ids []int) *physical.Buffer {
	return &physical.Buffer{Columns: b.typesOf(ids), Stretch: everything, SliceBytes: b.SliceBytes}
}

func (b *binder) lowerStored(r *stored, need []int) *stream {
	scan := &physical.Scan{Table: r.table}
	s := &stream{workers: b.workers(r.extent.RowGroups), source: scan}
	for _, id := range need {
		if id == r.rowID() {
			scan.Marks = r.marks
		} else {
			scan.Read(r.table.Columns[id-r.first])
			s.layout = append(s.layout, id)
		}
	}
	if s.scanned = s.layout; scan.Marks != nil {
		s.layout = append(slices.Clip(s.layout), r.rowID())
	}
	return s
}

func (b *binder) lowerFiltered(r *filtered, need []int) *stream {
	condition := expr.All(r.conditions)
	s := b.lower(r.relation, needing(need, condition))
	place := places(s.layout)
	filter := &physical.Filter{Condition: condition.Renumber(place), Keep: mapped(need, place)}
	if scan, ok := s.source.(*physical.Scan); ok && s.transforms == nil {
		scan.Wanted = filter.Condition
	}
	s.then(filter, need)
	return s
}

func (b *binder) lowerExtended(r *extended, need []int) *stream {
	how := map[int]*expr.Expr{}
	for _, c := range r.more {
		how[c.id] = c.value
	}
	values, computes := mapped(need, b.ref), false
	for i, id := range need {
		if how[id] != nil {
			values[i], computes = how[id], true
		}
	}
	s := b.lower(r.relation, needing(nil, values...))
	if computes {
		s.project(values, need)
	}
	return s
}

func (b *binder) lowerOrdered(r *ordered, need []int) *stream {
	sort, all := &physical.Sort{Columns: b.typesOf(need), Keys: slices.Clone(r.keys), Keep: r.keep, RangeBytes: b.SliceBytes}, slices.Clone(need)
	for _, k := range r.keys {
		all, sort.KeyNames = append(all, k.Column), append(sort.KeyNames, b.variables[k.Column].name)
	}
	s := b.exactly(r.relation, needing(all))
	place := places(s.layout)
	for i, k := range sort.Keys {
		sort.Keys[i].Column = place(k.Column)
	}
	return &stream{workers: b.into(s, sort).Workers, source: sort, layout: need}
}

func (b *binder) lowerUnited(r *united, need []int) *stream {
	buffer, workers := b.buffer(need), int64(0)
	buffer.Stretch = r.Stretch
	for _, side := range r.branches {
		ids := mapped(need, func(id int) int { return side.ids[id-r.first] })
		workers += int64(b.into(b.exactly(side.relation, ids), buffer).Workers)
	}
	return &stream{workers: b.workers(workers), source: buffer, layout: need}
}

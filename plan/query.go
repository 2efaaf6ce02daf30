package plan

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/sorter"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/parser"
)

// stream is a pipeline that has no sink yet.
type stream struct {
	workers    int
	source     Node
	transforms []Node
	scope      scope
	star       []parser.Name // what * stands for
	hidden     []string      // what it cannot show
}

// into ends the pipeline.
func (b *binder) into(s *stream, sink Node) {
	first := b.plan.Pipelines == nil
	b.add(s.workers, s.source, s.transforms, sink).Main = first
}

// through ends the pipeline at a breaker, and starts the next there.
func (b *binder) through(s *stream, breaker Node, workers int) {
	b.into(s, breaker)
	s.workers, s.source, s.transforms = workers, breaker, nil
}

func (b *binder) query(q *parser.Select) error {
	b.plan.Statement, b.plan.Streams = "SELECT", true
	s, err := b.from(q.From)
	if err != nil {
		return err
	}
	if q.Where != nil {
		condition, err := b.condition(q.Where, s.scope, "WHERE")
		if err != nil {
			return err
		}
		if scan, ok := s.source.(*Scan); ok {
			scan.Wanted = condition
		}
		s.transforms = append(s.transforms, &Filter{condition})
	}
	if slices.ContainsFunc(q.Items, func(item parser.SelectItem) bool { return !item.Star && counts(item.Value.Expr) }) {
		b.through(s, &Count{}, 1)
		s.scope.count = expr.Column(0, "count(*)", types.Of(types.BigInt))
		s.scope.column = func(ref *parser.ColumnRef) (*expr.Expr, error) {
			return nil, b.refuse(ref.Offset(), fmt.Sprintf("column %s cannot stand beside count(*)", errs.Quote(ref.Name.Text)), "count the rows of one value with WHERE")
		}
	}
	project, err := b.results(q.Items, s)
	if err != nil {
		return err
	}
	s.transforms = append(s.transforms, project)
	output := &Output{}
	if output.Limit, err = b.rowCount(q.Limit, -1); err != nil {
		return err
	}
	if output.Offset, err = b.rowCount(q.Offset, 0); err != nil {
		return err
	}
	if q.OrderBy != nil {
		sort, err := b.sort(q.OrderBy, s.scope, project, output)
		if err != nil {
			return err
		}
		b.through(s, sort, s.workers)
	}
	b.into(s, output)
	return nil
}

func (b *binder) from(ref *parser.TableRef) (*stream, error) {
	if ref == nil {
		return &stream{workers: 1, source: &Values{&vec.Batch{Rows: 1}}, scope: scope{timed: true}}, nil
	}
	t, err := b.source(ref)
	if err != nil {
		return nil, err
	}
	b.plan.Statement = "SELECT FROM " + t.Name
	alias := t.Name
	if ref.Alias != nil {
		alias = ref.Alias.Text
	}
	scan, x := &Scan{Table: t}, indexColumns(t)
	s := &stream{source: scan, scope: scope{timed: true, column: func(ref *parser.ColumnRef) (*expr.Expr, error) {
		if ref.Table != nil && fold(*ref.Table) != catalog.Fold(alias) {
			return nil, errs.Unknown("table", ref.Table.Text, []string{alias})
		}
		i, err := b.column(x, ref.Name)
		if err != nil {
			return nil, err
		}
		if t.Columns[i].Type.Kind == types.Null {
			return nil, b.refuse(ref.Offset(), fmt.Sprintf("column %s is nested, or of a type that Penstock lacks", errs.Quote(ref.Name.Text)), "read it with another tool; compaction keeps it as it is")
		}
		return expr.Column(scan.read(t.Columns[i]), t.Columns[i].Name, t.Columns[i].Type), nil
	}}}
	for _, c := range t.Columns {
		if c.Type.Kind == types.Null {
			s.hidden = append(s.hidden, c.Name)
		} else {
			s.star = append(s.star, parser.Name{Text: c.Name})
		}
	}
	extent, err := b.Extent(t)
	s.workers = b.workers(extent.RowGroups)
	return s, err
}

// source returns the table that FROM names, as it is now or was in a version.
func (b *binder) source(ref *parser.TableRef) (*catalog.Table, error) {
	if ref.Version == nil {
		t, err := b.readable(ref.Name, true)
		if err == nil {
			b.plan.Reads = append(b.plan.Reads, t.ID)
		}
		return t, err
	}
	v, err := b.constant(ref.Version)
	if err != nil {
		return nil, err
	}
	if !v.Valid || !v.Type.IsInteger() {
		return nil, b.refuse(ref.Version.Offset(), v.Literal()+" is not a version", "give its number, as SHOW HISTORY has it")
	}
	t, err := b.TableAt(ref.Name.Text, v.Int)
	return t, b.src.Locate(ref.Version.Offset(), err)
}

func counts(e parser.Expr) bool {
	switch e := e.(type) {
	case *parser.Cast:
		return counts(e.Value)
	case *parser.Call:
		return e.Name == "count" || slices.ContainsFunc(e.Args, counts)
	}
	return false
}

func (b *binder) results(items []parser.SelectItem, s *stream) (*Project, error) {
	project := &Project{}
	add := func(e parser.Expr, name string) error {
		bound, err := b.expr(e, s.scope)
		if err == nil && bound.Type.Kind == types.Null {
			bound, err = expr.Cast(bound, types.Of(types.Integer))
		}
		if err != nil {
			return err
		}
		if name == "" {
			name = bound.String()
		}
		project.Columns, b.plan.Result = append(project.Columns, bound), append(b.plan.Result, vec.Field{Name: name, Type: bound.Type})
		return nil
	}
	for _, item := range items {
		var err error
		switch {
		case item.Star && s.star == nil:
			err = b.refuse(item.Pos.Offset, "* needs a table", "add FROM")
		case item.Star:
			if s.hidden != nil {
				b.warn("* leaves out the columns %s, which are nested or of a type that Penstock lacks", list(s.hidden))
			}
			for i := 0; i < len(s.star) && err == nil; i++ {
				err = add(&parser.ColumnRef{Name: s.star[i]}, "")
			}
		case item.Alias != nil:
			err = add(item.Value.Expr, item.Alias.Text)
		case isColumn(item.Value.Expr):
			err = add(item.Value.Expr, "")
		default:
			err = add(item.Value.Expr, item.Value.Text(b.src))
		}
		if err != nil {
			return nil, err
		}
	}
	return project, nil
}

func isColumn(e parser.Expr) bool {
	_, ok := e.(*parser.ColumnRef)
	return ok
}

func (b *binder) rowCount(e parser.Expr, otherwise int64) (int64, error) {
	if e == nil {
		return otherwise, nil
	}
	v, err := b.constant(e)
	if err == nil && (!v.Valid || !v.Type.IsInteger() || v.Int < 0) {
		err = b.refuse(e.Offset(), v.Literal()+" is not a number of rows", "give a whole number from 0")
	}
	return min(v.Int, math.MaxInt64/2), err // so that a limit and an offset add up
}

// sort adds to project the keys that are not among the results.
func (b *binder) sort(items []parser.OrderItem, in scope, project *Project, output *Output) (*Sort, error) {
	sort := &Sort{RangeBytes: b.SliceBytes}
	for _, f := range b.plan.Result {
		sort.Columns = append(sort.Columns, f.Type)
	}
	if output.Limit >= 0 {
		sort.Keep = max(1, output.Limit+output.Offset)
	}
	for _, item := range items {
		column, err := b.resultNamed(item.Value)
		if err != nil {
			return nil, err
		}
		if column < 0 {
			key, err := b.expr(item.Value, in)
			if err != nil {
				return nil, err
			}
			column, project.Columns = len(project.Columns), append(project.Columns, key)
		}
		sort.Keys = append(sort.Keys, sorter.Key{Column: column, Descending: item.Descending, NullsFirst: item.NullsFirst})
		sort.KeyNames = append(sort.KeyNames, project.Columns[column].String())
	}
	return sort, nil
}

// resultNamed returns the result column that e is the name or the position of, or -1.
func (b *binder) resultNamed(e parser.Expr) (int, error) {
	switch e := e.(type) {
	case *parser.ColumnRef:
		if e.Table == nil {
			return slices.IndexFunc(b.plan.Result, func(f vec.Field) bool { return catalog.Fold(f.Name) == fold(e.Name) }), nil
		}
	case *parser.Literal:
		n, err := strconv.Atoi(e.Text)
		if err != nil || e.Kind != parser.NumberLiteral || n < 1 || n > len(b.plan.Result) {
			return 0, b.refuse(e.Offset(), "this constant names no result column", fmt.Sprintf("give a column's name, or its position from 1 to %d", len(b.plan.Result)))
		}
		return n - 1, nil
	}
	return -1, nil
}

package plan

import (
	"fmt"
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/sorter"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Scan reads some columns of a table's stored rows. A slice is a row group.
type Scan struct {
	Table   *catalog.Table
	Columns []catalog.Column

	// These let it skip files and row groups. It never filters single rows.
	Wanted *expr.Expr  // only rows for which this holds matter
	Near   []Near      // only rows near any of these matter
	After  int64       // only segments that were added after this version matter
	Unless *KeySet     // nothing matters if this set's index is cached
	Only   *Compaction // only its inputs matter

	// Audited says that a row in the wrong partition is an error, and that a fault names its row.
	Audited bool

	positions map[catalog.ColumnID]int
}

// Near is the rows whose value in a column lies in the span of the first column of a set's new keys.
type Near struct {
	Set    *KeySet
	Column catalog.Column
}

// read makes the scan read a column, and returns its position in the batch.
func (s *Scan) read(c catalog.Column) int {
	if s.positions == nil {
		s.positions = map[catalog.ColumnID]int{}
	}
	if _, ok := s.positions[c.ID]; !ok {
		s.positions[c.ID], s.Columns = len(s.Columns), append(s.Columns, c)
	}
	return s.positions[c.ID]
}

// readAll makes a new scan read the columns of its table, in their order.
func (s *Scan) readAll() *Scan {
	for _, c := range s.Table.Columns {
		if c.Type.Kind != types.Null {
			s.read(c)
		}
	}
	return s
}

// Position returns where a batch has the column at a position of the table, if the scan reads it.
func (s *Scan) Position(column int) (at int, read bool) {
	at, read = s.positions[s.Table.Columns[column].ID]
	return at, read
}

// Describe implements Node.
func (s *Scan) Describe() (name, detail string) {
	detail = s.Table.Name + list(catalog.Names(s.Columns))
	if s.Only != nil {
		detail += ", " + errs.Count(s.Only.inputs().Files, "file")
	}
	if s.Audited && s.Table.PartitionBy != nil {
		detail += "; each row in its partition"
	}
	return "Scan", detail
}

// Values is a source of rows that binding already has.
type Values struct{ Rows *vec.Batch }

// Describe implements Node.
func (v *Values) Describe() (name, detail string) { return "Values", errs.Count(v.Rows.Rows, "row") }

// Filter passes the rows for which a condition is true.
type Filter struct{ Condition *expr.Expr }

// Describe implements Node.
func (f *Filter) Describe() (name, detail string) { return "Filter", f.Condition.String() }

// Project computes columns.
type Project struct{ Columns []*expr.Expr }

// Describe implements Node.
func (p *Project) Describe() (name, detail string) {
	return "Project", join(p.Columns, ", ", (*expr.Expr).String)
}

// Count is a breaker: the sink that counts rows, and then the source of one row with that count.
type Count struct{ _ byte } // of some size, so that each has its own address

// Describe implements Node.
func (*Count) Describe() (name, detail string) { return "Count", "count(*)" }

// Sort is a breaker: the sink that sorts rows stably, and then the source of their first columns.
type Sort struct {
	Keys       []sorter.Key
	KeyNames   []string
	Columns    []types.Type
	Keep       int64 // if not 0, only this many of the first rows are wanted
	RangeBytes int64 // of a slice of the output
}

// Describe implements Node.
func (s *Sort) Describe() (name, detail string) {
	names := slices.Clone(s.KeyNames)
	for i, k := range s.Keys {
		if k.Descending {
			names[i] += " DESC"
		}
		if k.NullsFirst {
			names[i] += " NULLS FIRST"
		}
	}
	if detail = "by " + list(names); s.Keep > 0 {
		detail += fmt.Sprintf(", keeping %d", s.Keep)
	}
	return "Sort", detail
}

// Output hands rows to the caller, in order.
type Output struct {
	Offset int64
	Limit  int64 // negative for none
}

// Describe implements Node.
func (o *Output) Describe() (name, detail string) {
	if detail = "all rows"; o.Limit >= 0 {
		detail = "at most " + errs.Count(o.Limit, "row")
	}
	if o.Offset > 0 {
		detail += fmt.Sprintf(" after %d", o.Offset)
	}
	return "Output", detail
}

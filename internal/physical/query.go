package physical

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

// Values is a source of rows that binding already has.
type Values struct{ Rows *vec.Batch }

// Describe implements Node.
func (v *Values) Describe() (name, detail string) { return "Values", errs.Count(v.Rows.Rows, "row") }

// Filter passes the rows for which a condition is true.
type Filter struct {
	Condition *expr.Expr
	Keep      []int // the columns that it passes on
}

// Describe implements Node.
func (f *Filter) Describe() (name, detail string) { return "Filter", f.Condition.String() }

// Project computes columns.
type Project struct {
	Columns []*expr.Expr
	Into    *catalog.Table // if set, the first columns are its own, and an error names them
}

// Describe implements Node.
func (p *Project) Describe() (name, detail string) {
	return "Project", Join(p.Columns, ", ", (*expr.Expr).String)
}

// Buffer is a breaker that keeps a stretch of the rows of one or more pipelines, in their order, with
// their first columns. It gives them out in slices that depend only on the rows.
type Buffer struct {
	Columns []types.Type
	Stretch
	SliceBytes int64
	// Like, if set, has as many rows, and the slices are those that it was filled with.
	Like *Buffer
	// Numbered says that a fault in a row names it by its number.
	Numbered bool
}

// Describe implements Node.
func (b *Buffer) Describe() (name, detail string) { return "Buffer", b.String() }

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
	if detail = "by " + List(names); s.Keep > 0 {
		detail += fmt.Sprintf(", keeping %d", s.Keep)
	}
	return "Sort", detail
}

// Stretch is consecutive rows.
type Stretch struct {
	Offset int64
	Limit  int64 // negative for none
}

// Within reports whether the stretch ends within so many rows.
func (s Stretch) Within(rows int64) bool { return s.Limit >= 0 && rows >= s.Offset+s.Limit }

// Of returns which of n rows that follow so many others lie in the stretch.
func (s Stretch) Of(before int64, n int) (from, to int) {
	from, to = int(min(max(0, s.Offset-before), int64(n))), n
	if s.Limit >= 0 {
		to = int(min(max(0, s.Offset+s.Limit-before), int64(n)))
	}
	return from, to
}

func (s Stretch) String() (text string) {
	if text = "all rows"; s.Limit >= 0 {
		text = "at most " + errs.Count(s.Limit, "row")
	}
	if s.Offset > 0 {
		text += fmt.Sprintf(" after %d", s.Offset)
	}
	return text
}

// Output hands rows to the caller, in order.
type Output struct{ Stretch }

// Describe implements Node.
func (o *Output) Describe() (name, detail string) { return "Output", o.String() }

package operators

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/plan"
)

// fault is a row that breaks a rule.
type fault struct {
	rule  *plan.Rule
	at    keys.Position
	first *keys.Position // of a repeated key
	err   *errs.Error    // without its place, which is known only once the slices before have ended
}

// verdict keeps the least fault of a statement.
//
// A bad row is data, not a failure of the executor. Every check reports here and carries on: what
// it then finds in that row or after it ranks later, so no check has to know of another. The source
// stops at the first slice with a fault, and the key checks still judge the rows up to there.
type verdict struct {
	// locate returns where a new row stands in its file: on a line of CSV, or as a row of Parquet.
	// The source sets it. With no file it is the row's number, and with no function the row has no place.
	locate func(keys.Position) (file string, line int64)

	mu    sync.Mutex
	least atomic.Pointer[fault]
}

func (v *verdict) report(f *fault) {
	v.mu.Lock()
	defer v.mu.Unlock()
	least := v.least.Load()
	if least == nil || cmp.Or(cmp.Compare(f.rule.Tier, least.rule.Tier), f.at.Compare(least.at), cmp.Compare(f.rule.Rank, least.rule.Rank)) < 0 {
		v.least.Store(f)
	}
}

// refused reports whether the statement is lost.
func (v *verdict) refused() bool { return v.least.Load() != nil }

// refusedBy reports whether a slice or one before it has a fault.
func (v *verdict) refusedBy(slice int) bool {
	f := v.least.Load()
	return f != nil && f.at.Slice <= slice
}

// refusal returns the least fault as an error, or nil.
func (v *verdict) refusal() error {
	f := v.least.Load()
	if f == nil {
		return nil
	}
	e := f.err
	e.Table, e.Constraint, e.Column = f.rule.Table, f.rule.Constraint, strings.Join(f.rule.Columns, ", ")
	if f.at.New && v.locate != nil {
		if e.File, e.Line = v.locate(f.at); e.File == "" {
			e.Message, e.Line = fmt.Sprintf("row %d: %s", e.Line, e.Message), 0
		}
	}
	switch {
	case f.rule.Added:
		e.Hint = "every stored row takes the new column's DEFAULT, or NULL; give it one that they can all have, then UPDATE them"
	case f.first == nil:
	case !f.first.New && f.rule.Code == errs.Cardinality:
		e.Message += "; its first edge is stored"
	case !f.first.New:
		e.Message += "; the table holds it already"
	case v.locate == nil:
	case e.File == "":
		_, row := v.locate(*f.first)
		e.Message += fmt.Sprintf("; it is first in row %d", row)
	default:
		e.FirstFile, e.FirstLine = v.locate(*f.first)
		if e.Message += fmt.Sprintf("; it is first on line %d", e.FirstLine); e.FirstFile != e.File {
			e.Message += " of " + e.FirstFile
		}
	}
	return e
}

func newRow(slice, row int) keys.Position { return keys.Position{New: true, Slice: slice, Row: row} }

// broken returns the error for values that break a rule.
func broken(rule *plan.Rule, values []types.Value, what, hint string) *errs.Error {
	plain, shown := make([]string, len(values)), make([]string, len(values))
	for i, v := range values {
		if plain[i], shown[i] = v.String(), v.String(); v.Valid && v.Type.Kind == types.Text {
			shown[i] = errs.Quote(v.Text)
		}
	}
	e := &errs.Error{Code: rule.Code, Hint: hint}
	switch len(values) {
	case 0:
		e.Message = "the row " + what
	case 1:
		if e.Message = fmt.Sprintf("column %s: %s %s", rule.Columns[0], shown[0], what); values[0].Valid {
			e.Value = &plain[0]
		}
	default:
		e.Message = fmt.Sprintf("columns (%s): (%s) %s", strings.Join(rule.Columns, ", "), strings.Join(shown, ", "), what)
		e.Value = new("(" + strings.Join(plain, ", ") + ")")
	}
	return e
}

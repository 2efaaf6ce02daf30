package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/input"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

// loaded returns the table of a load that does not create it.
func (b *binder) loaded(s *ast.Load) (*catalog.Table, error) {
	t, err := b.writable(s.Table)
	if t == nil && !strings.HasSuffix(errs.From(err).Hint, "?") { // no name is near
		errs.From(err).Hint += "; MODE CREATE makes a table from the file"
	}
	if kind := catalog.Kind(strings.ToLower(s.Kind)); err == nil && kind != "" && kind != t.Kind {
		err = b.refuse(s.Table.Offset, fmt.Sprintf("%s was not created as %s TABLE", errs.Quote(t.Name), strings.ToUpper(s.Kind)), "drop the "+s.Kind+": before its name")
	}
	return t, err
}

// created returns the table of MODE CREATE, which has no columns yet.
func (b *binder) created(s *ast.Load) (*catalog.Table, error) {
	if s.Kind != "" {
		return nil, b.refuse(s.Table.Offset, "MODE CREATE makes a table with no key", "drop the "+s.Kind+":, or create the table first and use MODE APPEND")
	}
	if t, err := b.Catalog().ByName(s.Table.Text); err == nil {
		return nil, b.refuse(s.Table.Offset, "there is a table "+errs.Quote(t.Name)+" already", "write MODE APPEND to add to its rows or MODE OVERWRITE to replace them, or name another table")
	}
	b.plan.Create = newTable(s.Table.Text)
	return b.plan.Create, nil
}

// startLoad returns the write of a load, which has no input yet.
func (b *binder) startLoad(s *ast.Load, t *catalog.Table, mode string) (*write, error) {
	format := "CSV"
	if s.Parquet {
		format = "PARQUET"
	}
	b.plan.Statement = fmt.Sprintf("LOAD %s INTO %s MODE %s", format, t.Name, mode)
	switch mode {
	case "OVERWRITE":
		return &write{table: t, kind: physical.Overwrite}, nil
	case "MERGE":
		return &write{table: t, kind: physical.Merge}, b.needKey(t, s.Table, "MODE MERGE")
	}
	return &write{table: t, kind: physical.Append}, nil
}

func (b *binder) find(path ast.Text) ([]input.File, error) {
	pattern, err := b.text(path)
	if err != nil {
		return nil, err
	}
	return b.Inputs.Find(pattern)
}

// feeds turns the column of each field into the field of each column. Either may be -1.
func feeds(columns []int, t *catalog.Table) []int {
	fields := slices.Repeat([]int{-1}, len(t.Columns))
	for field, column := range columns {
		if column >= 0 {
			fields[column] = field
		}
	}
	return fields
}

// unfed returns the columns that take a default or NULL since no field feeds them, or else the first
// that can take neither. A merge needs only the key, since stored rows keep the rest.
func unfed(fields []int, t *catalog.Table, defaults []types.Value, merging bool) (absent []string, needed string) {
	for i, c := range t.Columns {
		if fields[i] >= 0 || merging && !slices.Contains(t.Key(), c.ID) {
			continue
		}
		if c.NotNull && !defaults[i].Valid {
			return nil, c.Name
		}
		absent = append(absent, c.Name)
	}
	return absent, ""
}

// mergeFrom tells a merge the feeds of each input. It reports whether they lack different columns,
// so that each row must say which it is from.
func (w *write) mergeFrom(inputs [][]int) (tagged bool) {
	if w.kind != physical.Merge {
		return false
	}
	w.lacks = mapped(inputs, func(fields []int) []int {
		return slices.DeleteFunc(upTo(len(fields)), func(c int) bool { return fields[c] >= 0 })
	})
	if agreed := slices.CompactFunc(slices.Clone(w.lacks), slices.Equal); len(agreed) == 1 {
		w.lacks = agreed
	}
	return len(w.lacks) > 1
}

// columnError takes a format whose first operand is the column.
func columnError(column, format, hint string, more ...any) *errs.Error {
	return &errs.Error{Code: errs.Bind, Column: column, Message: fmt.Sprintf(format, append([]any{errs.Quote(column)}, more...)...), Hint: hint}
}

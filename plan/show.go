package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/contents"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/parser"
)

func textField(name string) vec.Field  { return vec.Field{Name: name, Type: types.Of(types.Text)} }
func countField(name string) vec.Field { return vec.Field{Name: name, Type: types.Of(types.BigInt)} }
func count(n int64) types.Value        { return types.IntValue(types.BigInt, n) }

func textOrNull(s string) types.Value {
	return types.Value{Type: types.Of(types.Text), Valid: s != "", Text: s}
}

// values plans a statement whose rows the caller then appends.
func (b *binder) values(statement string, fields ...vec.Field) *vec.Batch {
	rows := vec.BatchOf(fields)
	b.plan.Statement, b.plan.Result, b.plan.Streams = statement, fields, true
	b.add(1, &physical.Values{Rows: rows}, nil, &physical.Output{Stretch: everything}).Main = true
	return rows
}

func (b *binder) show(s *ast.Show) error {
	switch {
	case s.Settings:
		b.showSettings()
		return nil
	case s.Create != nil:
		return b.showCreate(*s.Create)
	case s.History:
		return b.showHistory()
	case s.Partitions != nil:
		return b.showPartitions(*s.Partitions)
	case s.Files != nil:
		return b.showFiles(*s.Files)
	}
	return b.showTables()
}

func (b *binder) showTables() error {
	rows := b.values("SHOW TABLES", textField("name"), textField("kind"), countField("columns"), countField("rows"), countField("files"), countField("bytes"))
	byName := func(x, y *catalog.Table) int { return strings.Compare(catalog.Fold(x.Name), catalog.Fold(y.Name)) }
	for _, t := range slices.SortedFunc(slices.Values(b.Catalog().Tables()), byName) {
		e, err := b.Extent(t)
		if err != nil {
			return err
		}
		counts := []types.Value{count(int64(len(t.Columns))), count(e.Rows), count(e.Files), count(e.Bytes)}
		if t.Kind == catalog.External {
			clear(counts) // only its files know, and a list of tables should not wait for them
		}
		rows.Append(append([]types.Value{types.TextValue(t.Name), types.TextValue(string(t.Kind))}, counts...)...)
	}
	return nil
}

func (b *binder) showFiles(name ast.Name) error {
	t, partitions, err := b.contents(name)
	if err != nil {
		return err
	}
	rows := b.values("SHOW FILES FROM "+t.Name, textField("path"), textField("partition"), countField("rows"), countField("bytes"))
	for _, p := range partitions {
		for _, f := range p.Files {
			path := types.TextValue(f.Path)
			path.Valid = p.Handle == ""
			rows.Append(path, types.TextValue(p.Name), count(f.Rows), count(f.Bytes))
		}
	}
	return nil
}

func (b *binder) showPartitions(name ast.Name) error {
	t, partitions, err := b.contents(name)
	if err != nil {
		return err
	}
	rows := b.values("SHOW PARTITIONS FROM "+t.Name, textField("partition"), textField("location"), countField("files"), countField("rows"), countField("bytes"))
	for _, p := range partitions {
		e := contents.Total(p.Files)
		rows.Append(types.TextValue(p.Name), types.TextValue(cmp.Or(p.Handle, physical.Local)), count(e.Files), count(e.Rows), count(e.Bytes))
	}
	return nil
}

// contents returns all the partitions of a table.
func (b *binder) contents(name ast.Name) (*catalog.Table, []contents.Partition, error) {
	t, err := b.readable(name, false)
	if err != nil {
		return nil, nil, err
	}
	partitions, err := b.partitions(t, nil)
	for _, p := range partitions {
		err = cmp.Or(err, p.Err)
	}
	return t, partitions, err
}

func (b *binder) showHistory() error {
	commits, oldest, err := b.History()
	rows := b.values("SHOW HISTORY", countField("version"), vec.Field{Name: "time", Type: types.Of(types.Timestamp)}, textField("kind"), textField("tables"),
		countField("rows_added"), countField("rows_removed"), countField("files_added"), countField("files_removed"),
		countField("bytes_added"), countField("bytes_removed"), vec.Field{Name: "readable", Type: types.Of(types.Boolean)}, textField("id"))
	for _, c := range commits {
		var tables []string
		for _, name := range c.Tables {
			tables = append(tables, parser.QuoteName(name))
		}
		rows.Append(count(c.Version), types.IntValue(types.Timestamp, c.Time.UnixMicro()), types.TextValue(strings.Join(c.Kinds, ", ")), textOrNull(strings.Join(tables, ", ")),
			count(c.Added.Rows), count(c.Removed.Rows), count(c.Added.Files), count(c.Removed.Files),
			count(c.Added.Bytes), count(c.Removed.Bytes), types.BoolValue(c.Version >= oldest), types.TextValue(c.ID))
	}
	return err
}

func (b *binder) describe(name ast.Name) error {
	t, err := b.readable(name, false)
	if err != nil {
		return err
	}
	constraints := map[catalog.ColumnID][]string{}
	for _, k := range t.Constraints {
		for _, id := range k.Columns {
			constraints[id] = append(constraints[id], b.constraintRule(t, &k).Definition())
		}
	}
	nullable := vec.Field{Name: "nullable", Type: types.Of(types.Boolean)}
	rows := b.values("DESCRIBE "+t.Name, textField("column"), textField("type"), nullable, textField("default"), textField("constraints"))
	for _, c := range t.Columns {
		typ := types.TextValue(c.Type.String())
		typ.Valid = c.Type.Kind != types.Null
		rows.Append(types.TextValue(c.Name), typ, types.BoolValue(!c.NotNull), textOrNull(c.Default), textOrNull(strings.Join(constraints[c.ID], ", ")))
	}
	return nil
}

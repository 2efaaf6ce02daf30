package plan

import (
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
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
	b.plan.Statement, b.plan.Result = statement, fields
	b.add(1, &Values{rows}, nil, &Output{Limit: -1}).Main = true
	return rows
}

func (b *binder) show(s *parser.Show) error {
	switch {
	case s.Settings:
		b.showSettings()
		return nil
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
		rows.Append(types.TextValue(t.Name), types.TextValue(string(t.Kind)), count(int64(len(t.Columns))), count(e.Rows), count(e.Files), count(e.Bytes))
	}
	return nil
}

func (b *binder) showFiles(name parser.Name) error {
	t, err := b.table(name)
	if err != nil {
		return err
	}
	files, err := b.Files(t)
	rows := b.values("SHOW FILES FROM "+t.Name, textField("path"), textField("partition"), countField("rows"), countField("bytes"))
	for _, f := range files {
		rows.Append(types.TextValue(f.Path), types.TextValue(f.Partition), count(f.Rows), count(f.Bytes))
	}
	return err
}

func (b *binder) describe(name parser.Name) error {
	t, err := b.table(name)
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
		rows.Append(types.TextValue(c.Name), types.TextValue(c.Type.String()), types.BoolValue(!c.NotNull), textOrNull(c.Default), textOrNull(strings.Join(constraints[c.ID], ", ")))
	}
	return nil
}

package catalog

import (
	"slices"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
)

// Catalog is the tables of one version of a database, in the order that they were created. Its
// zero is empty.
type Catalog struct{ tables []*Table }

// Tables returns every table. The caller must not change the list.
func (c Catalog) Tables() []*Table { return c.tables }

// ByID returns a table, or nil.
func (c Catalog) ByID(id ID) *Table {
	if i := slices.IndexFunc(c.tables, func(t *Table) bool { return t.ID == id }); i >= 0 {
		return c.tables[i]
	}
	return nil
}

// ByName returns a table, or an error that suggests the nearest name.
func (c Catalog) ByName(name string) (*Table, error) {
	if t := c.named(name); t != nil {
		return t, nil
	}
	var names []string
	for _, t := range c.tables {
		names = append(names, t.Name)
	}
	e := errs.Unknown("table", name, names)
	if e.Table = name; len(names) == 0 {
		e.Hint = "this database has no tables yet; check its path, or CREATE TABLE first"
	}
	return nil, e
}

func (c Catalog) named(name string) *Table {
	name = Fold(name)
	if i := slices.IndexFunc(c.tables, func(t *Table) bool { return Fold(t.Name) == name }); i >= 0 {
		return c.tables[i]
	}
	return nil
}

// Has reports whether a table has a name. Unlike ByName, it spends nothing on a suggestion.
func (c Catalog) Has(name string) bool { return c.named(name) != nil }

// With returns the catalog with one more table.
func (c Catalog) With(t *Table) (Catalog, error) {
	if c.Has(t.Name) {
		return c, nameTaken(t.Name, "drop it first, or write CREATE TABLE IF NOT EXISTS")
	}
	next := Catalog{append(slices.Clip(c.tables), t)}
	return next, validate(t, next.ByID)
}

// Replacing returns the catalog with another definition of a table that it has.
func (c Catalog) Replacing(t *Table) (Catalog, error) {
	if other := c.named(t.Name); other != nil && other.ID != t.ID {
		return c, nameTaken(t.Name, "drop or rename it first")
	}
	next := Catalog{slices.Clone(c.tables)}
	next.tables[slices.Index(c.tables, c.ByID(t.ID))] = t
	return next, validate(t, next.ByID)
}

func nameTaken(name, hint string) error {
	return &errs.Error{Code: errs.Bind, Message: "there is a table " + errs.Quote(name) + " already", Hint: hint, Table: name}
}

// Of returns the catalog of tables that were read from storage, if it is sound.
func Of(tables []*Table) (Catalog, error) {
	c, byID := Catalog{tables}, make(map[ID]*Table, len(tables))
	for _, t := range slices.Backward(tables) { // the first of an id counts, as for ByID
		byID[t.ID] = t
	}
	for _, t := range tables {
		if err := validate(t, func(id ID) *Table { return byID[id] }); err != nil {
			return c, err
		}
	}
	return c, nil
}

// validate checks what the rest of the engine relies on without looking.
func validate(t *Table, byID func(ID) *Table) error {
	if len(t.Columns) == 0 && t.Kind != External {
		return errs.New(errs.Bind, "table %q has no columns", t.Name)
	}
	var last ColumnID
	for _, column := range t.Columns {
		if column.ID <= last || column.Type.Kind == types.Null {
			return errs.New(errs.Bind, "column %q has no type, or an id that is out of order", column.Name)
		}
		if last = column.ID; column.Initial == nil {
			continue
		}
		if _, misfit := types.Parse(*column.Initial, column.Type); misfit != nil {
			return errs.New(errs.Bind, "the initial value of column %q does not fit its type", column.Name)
		}
	}
	if slices.Contains(t.Positions(t.OrderBy), -1) {
		return errs.New(errs.Bind, "table %q is ordered by a column that it lacks", t.Name)
	}
	for _, p := range t.PartitionBy {
		if at := t.Position(p.Column); at < 0 || t.Kind != External && p.Fit(t.Columns[at]) != nil {
			return errs.New(errs.Bind, "table %q cannot be partitioned as it says", t.Name)
		}
	}
	for _, k := range t.Constraints {
		if !slices.Contains(ConstraintKinds, k.Kind) || slices.Contains(t.Positions(k.Columns), -1) || k.Kind != Check && len(k.Columns) == 0 {
			return errs.New(errs.Bind, "constraint %q does not fit table %q", k.Name, t.Name)
		}
		if k.Kind == Reference || k.Kind == Cardinality {
			if parent := byID(k.Parent); parent == nil || !parent.hasKeyFor(t.Pick(k.Columns)) {
				return errs.New(errs.Bind, "the parent of constraint %q is gone, or has another key", k.Name)
			}
		}
	}
	return nil
}

// MayReferTo reports whether the column's values can be looked up among those of a key's column.
func (c Column) MayReferTo(key Column) bool {
	return c.Type == key.Type || c.Type.IsInteger() && key.Type.IsInteger()
}

func (t *Table) hasKeyFor(columns []Column) bool {
	return !slices.Contains(t.Positions(t.Key()), -1) && slices.EqualFunc(columns, t.Pick(t.Key()), Column.MayReferTo)
}

// Without returns the catalog without a table, to which no other may refer.
func (c Catalog) Without(id ID) (Catalog, error) {
	for _, t := range c.tables {
		for _, k := range t.Constraints {
			if k.Parent == id && t.ID != id {
				e := errs.New(errs.Bind, "table %s refers to %s", errs.Quote(t.Name), errs.Quote(c.ByID(id).Name))
				e.Table, e.Constraint = t.Name, k.Name
				return c, errs.Hinted(e, "drop %s first", errs.Quote(t.Name))
			}
		}
	}
	return Catalog{slices.DeleteFunc(slices.Clone(c.tables), func(t *Table) bool { return t.ID == id })}, nil
}

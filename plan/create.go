package plan

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

// definition is a table in the making.
type definition struct {
	*binder
	columnIndex
	constraints []written
	names       map[string]bool // of constraints, folded
}

func newTable(name string) *catalog.Table {
	return &catalog.Table{ID: catalog.ID(strings.ToLower(rand.Text()[:16])), Name: name, Kind: catalog.Plain}
}

func (b *binder) create(s *ast.CreateTable) (err error) {
	b.plan.Statement = "CREATE TABLE " + s.Name.Text
	if s.IfNotExists && b.Catalog().Has(s.Name.Text) {
		return nil
	}
	t := newTable(s.Name.Text)
	d := &definition{binder: b, columnIndex: indexColumns(t), names: map[string]bool{}}
	var fill func() error
	switch {
	case s.External || s.Location != nil:
		err = d.external(s)
	case s.As != nil:
		if fill, err = d.createAs(s); err == nil {
			err = d.own(s)
		}
	case s.Items == nil && s.Ends == nil:
		err = errs.Hinted(errs.New(errs.Syntax, "the table has no columns"), "list them in parentheses, or add AS and a query")
	default:
		err = d.own(s)
	}
	if b.plan.Create = t; err == nil {
		_, err = b.Catalog().With(t)
	}
	if err == nil && fill != nil {
		err = fill()
	}
	return b.src.Locate(s.Name.Offset, err)
}

// own defines a table whose rows the database holds.
func (d *definition) own(s *ast.CreateTable) (err error) {
	t := d.columnIndex.table
	if err := d.ends(s); err != nil {
		return err
	}
	for _, item := range s.Items {
		if item.Constraint != nil {
			d.constraints = append(d.constraints, tableConstraint(item.Constraint))
		} else if err := d.addColumn(item.Column); err != nil {
			return err
		}
	}
	if err := d.bindConstraints(); err != nil {
		return err
	}
	if err := d.cardinality(s); err != nil {
		return err
	}
	if s.Node {
		if t.Kind = catalog.Node; t.Key() == nil {
			return d.refuse(s.Name.Offset, "a node table must have a primary key", "add PRIMARY KEY to the column that identifies a node")
		}
	}
	if t.OrderBy, err = d.columnIDs(d.columnIndex, s.OrderBy); err != nil {
		return err
	}
	return d.partitionBy(s.PartitionBy)
}

// external defines a table over another program's folder.
func (d *definition) external(s *ast.CreateTable) error {
	if !s.External || s.Location == nil || s.OrderBy != nil || s.Cardinality != nil || s.As != nil {
		hint := "write CREATE EXTERNAL TABLE name LOCATION 'folder' [PARTITION BY ...]"
		return d.refuse(s.Name.Offset, "an external table, and no other, has a LOCATION; its files give it its columns and their order", hint)
	}
	t := d.columnIndex.table
	folder, err := d.text(*s.Location)
	if err != nil {
		return err
	}
	var levels []string
	if t.Location, levels, err = d.Locate(d.Inputs.Path(folder)); err != nil {
		return d.src.Locate(s.Location.Offset(), err)
	}
	t.Kind = catalog.External
	parts := s.PartitionBy
	for i := 0; s.PartitionBy == nil && i < len(levels); i++ {
		at := s.Location.Offset()
		parts = append(parts, ast.Part{Func: string(catalog.ByValue), Column: ast.Name{Text: levels[i], Offset: at}})
	}
	for _, p := range parts {
		if _, known := d.positions[fold(p.Column)]; !known {
			if err := d.append(p.Column, catalog.Column{Type: types.Of(types.Text)}); err != nil {
				return err
			}
		}
	}
	if err := d.partitionBy(parts); err != nil {
		return err
	}
	scheme := t.Scheme()
	for i := range min(len(levels), len(scheme)) {
		if catalog.Fold(levels[i]) != catalog.Fold(scheme[i].Name) {
			return d.refuse(parts[0].Pos.Offset, fmt.Sprintf("the folders have the levels %s, not %s", physical.List(levels), physical.List(scheme.Names())), "name the parts in the order of the folders, or leave PARTITION BY out")
		}
	}
	if len(levels) > len(scheme) {
		return d.refuse(parts[0].Pos.Offset, fmt.Sprintf("the folders have the levels %s, and PARTITION BY gives only %s", physical.List(levels), physical.List(scheme.Names())), "add the missing parts, or leave PARTITION BY out")
	}
	return nil
}

// ends gives an edge table its src and dst.
func (d *definition) ends(s *ast.CreateTable) error {
	if s.Edge != (s.Ends != nil) {
		return d.refuse(s.Name.Offset, "an edge table, and no other, starts with FROM and TO", "write CREATE EDGE TABLE name (FROM a TO b, ...)")
	}
	if !s.Edge {
		return nil
	}
	d.columnIndex.table.Kind = catalog.Edge
	for i, end := range []ast.Name{s.Ends.From, s.Ends.To} {
		parent, err := d.binder.table(end)
		if err != nil {
			return err
		}
		if len(parent.Key()) != 1 {
			return d.refuse(end.Offset, fmt.Sprintf("table %s cannot end an edge", errs.Quote(parent.Name)), "an end needs a primary key of one column")
		}
		name := ast.Name{Text: []string{"src", "dst"}[i], Offset: end.Offset}
		if err := d.append(name, catalog.Column{Type: parent.Pick(parent.Key())[0].Type, NotNull: true}); err != nil {
			return err
		}
		d.constraints = append(d.constraints, written{kind: catalog.Reference, offset: end.Offset, columns: []ast.Name{name}, parent: &ast.Reference{Table: end}})
	}
	return nil
}

func (d *definition) append(name ast.Name, c catalog.Column) error {
	t := d.columnIndex.table
	if _, twice := d.positions[fold(name)]; twice {
		return d.columnTaken(name)
	}
	if len(t.Columns) == catalog.MaxColumns {
		return d.src.Locate(name.Offset, errs.Hinted(errs.New(errs.Limit, "a table has at most %d columns", catalog.MaxColumns), "split it"))
	}
	c.ID, c.Name = t.NextColumn(), name.Text
	d.positions[fold(name)], t.Columns = len(t.Columns), append(t.Columns, c)
	return nil
}

func (d *definition) columnTaken(name ast.Name) error {
	return d.refuse(name.Offset, fmt.Sprintf("the table has a column %s already", errs.Quote(name.Text)), "rename one; names ignore case")
}

func (d *definition) addColumn(s *ast.Column) (err error) {
	var c catalog.Column
	if c.Type, err = d.typeOf(s.Type); err != nil {
		return err
	}
	for i := range s.Rules {
		switch rule := &s.Rules[i]; {
		case rule.NotNull:
			c.NotNull = true
		case rule.Default != nil && c.Default != "":
			return d.refuse(rule.Pos.Offset, "the column has a DEFAULT already", "keep one")
		case rule.Default != nil:
			if _, err := d.defaultValue(rule.Default.Expr, c.Type); err != nil {
				return err
			}
			c.Default = rule.Default.Text(d.src)
		case rule.PrimaryKey || rule.Unique || rule.Check != nil || rule.References != nil:
			d.constraints = append(d.constraints, columnConstraint(s.Name, rule))
		}
	}
	return d.append(s.Name, c)
}

func (b *binder) drop(s *ast.DropTable) (err error) {
	b.plan.Statement = "DROP TABLE " + s.Name.Text
	if b.plan.Drop, err = b.table(s.Name); err != nil {
		if s.IfExists {
			return nil
		}
		return err
	}
	_, err = b.Catalog().Without(b.plan.Drop.ID)
	return b.src.Locate(s.Name.Offset, err)
}

package plan

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/physical"
)

// Within a row, a malformed record comes first; then each column's value and its NOT NULL; then
// the constraints, in the catalog's order.

func notNullRule(t *catalog.Table, column int) *physical.Rule {
	r := physical.ValueRule(t, column)
	r.Code, r.Constraint, r.Rank = errs.NotNull, t.Name+"_"+r.Columns[0]+"_not_null", r.Rank+1
	return r
}

func (b *binder) constraintRule(t *catalog.Table, k *catalog.Constraint) *physical.Rule {
	r := &physical.Rule{Code: errs.Code(k.Kind), Table: t.Name, Constraint: k.Name, Columns: catalog.Names(t.Pick(k.Columns)), Text: k.Check}
	r.Rank = 1 + 2*len(t.Columns) + slices.IndexFunc(t.Constraints, func(o catalog.Constraint) bool { return o.Name == k.Name })
	if k.Parent != "" {
		r.Parent = b.parentOf(t, k).Name
	}
	if old := b.Catalog().ByID(t.ID); old != nil {
		r.Added = old.Revision < t.Revision
	}
	if k.Kind == catalog.Cardinality {
		r.Text = k.Bounds()
	}
	return r
}

func (b *binder) checkRows(t *catalog.Table) (*physical.CheckRows, error) {
	c, x := &physical.CheckRows{}, indexColumns(t)
	for i, column := range t.Columns {
		if column.NotNull {
			c.NotNull = append(c.NotNull, physical.RowCheck{Rule: notNullRule(t, i), Positions: []int{i}})
		}
	}
	for _, k := range t.Constraints {
		if k.Kind != catalog.Check {
			continue
		}
		in, e, err := b.stored(k.Check)
		if err != nil {
			return nil, err
		}
		test, err := in.check(e, x)
		if err != nil {
			return nil, err
		}
		c.Checks = append(c.Checks, physical.RowCheck{Rule: b.constraintRule(t, &k), Positions: t.Positions(k.Columns), Test: test})
	}
	return c, nil
}

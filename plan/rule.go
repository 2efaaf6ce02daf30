package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
)

// Rule is one thing that a row can get wrong.
type Rule struct {
	Code       errs.Code
	Table      string
	Constraint string
	Columns    []string
	Parent     string // the table that a reference or a cardinality is about
	Text       string // a CHECK's expression, or a cardinality's bounds
	Added      bool   // the statement adds it with a column, and the rows that it judges are stored

	// Of all faults, the refusal is that of the lowest tier, then the first row, then the lowest
	// rank. Rules that need the whole input have a tier above 0.
	Tier, Rank int
	// Round is that of the Validate which judges the rule for a ledger; 0 for a rule about one row.
	Round int
}

// Within a row, a malformed record comes first; then each column's value and its NOT NULL; then
// the constraints, in the catalog's order.

// RecordRule returns the rule that a record be well formed.
func RecordRule(t *catalog.Table) *Rule { return &Rule{Table: t.Name} }

// OfRecord reports whether r is that rule.
func (r *Rule) OfRecord() bool { return r.Code == "" }

// ValueRule returns the rule that a value fit the type of its column.
func ValueRule(t *catalog.Table, column int) *Rule {
	return &Rule{Code: errs.Value, Table: t.Name, Columns: []string{t.Columns[column].Name}, Rank: 1 + 2*column}
}

func notNullRule(t *catalog.Table, column int) *Rule {
	r := ValueRule(t, column)
	r.Code, r.Constraint, r.Rank = errs.NotNull, t.Name+"_"+r.Columns[0]+"_not_null", r.Rank+1
	return r
}

func (b *binder) constraintRule(t *catalog.Table, k *catalog.Constraint) *Rule {
	r := &Rule{Code: errs.Code(k.Kind), Table: t.Name, Constraint: k.Name, Columns: catalog.Names(t.Pick(k.Columns)), Text: k.Check}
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

// Definition spells the rule as CREATE TABLE would.
func (r *Rule) Definition() string {
	switch r.Code {
	case errs.Check:
		return "CHECK (" + r.Text + ")"
	case errs.Key:
		return "PRIMARY KEY " + list(r.Columns)
	case errs.Unique:
		return "UNIQUE " + list(r.Columns)
	case errs.Reference:
		return fmt.Sprintf("FOREIGN KEY %s REFERENCES %s", list(r.Columns), r.Parent)
	case errs.Cardinality:
		return "CARDINALITY " + r.Text
	}
	return "NOT NULL"
}

func (r *Rule) String() string { return r.Constraint + ": " + r.Definition() }

// CheckRows judges each row by itself.
type CheckRows struct {
	NotNull []RowCheck // of one column each
	Checks  []RowCheck
}

// RowCheck is a rule about some columns of one row.
type RowCheck struct {
	*Rule
	Positions []int
	Test      *expr.Expr // a row fails where this is false
}

// Describe implements Node.
func (c *CheckRows) Describe() (name, detail string) {
	var parts, required []string
	for _, check := range c.NotNull {
		required = append(required, check.Columns[0])
	}
	if required != nil {
		parts = append(parts, "NOT NULL "+list(required))
	}
	for _, check := range c.Checks {
		parts = append(parts, check.String())
	}
	return "CheckRows", strings.Join(parts, "; ")
}

// steps returns the node, unless it has nothing to check.
func (c *CheckRows) steps() []Node {
	if len(c.NotNull)+len(c.Checks) == 0 {
		return nil
	}
	return []Node{c}
}

func (b *binder) checkRows(t *catalog.Table) (*CheckRows, error) {
	c, x := &CheckRows{}, indexColumns(t)
	for i, column := range t.Columns {
		if column.NotNull {
			c.NotNull = append(c.NotNull, RowCheck{Rule: notNullRule(t, i), Positions: []int{i}})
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
		c.Checks = append(c.Checks, RowCheck{b.constraintRule(t, &k), t.Positions(k.Columns), test})
	}
	return c, nil
}

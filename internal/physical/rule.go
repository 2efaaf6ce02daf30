package physical

import (
	"fmt"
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

// RecordRule returns the rule that a record be well formed.
func RecordRule(t *catalog.Table) *Rule { return &Rule{Table: t.Name} }

// OfRecord reports whether r is that rule.
func (r *Rule) OfRecord() bool { return r.Code == "" }

// ValueRule returns the rule that a value fit the type of its column.
func ValueRule(t *catalog.Table, column int) *Rule {
	return &Rule{Code: errs.Value, Table: t.Name, Columns: []string{t.Columns[column].Name}, Rank: 1 + 2*column}
}

// Definition spells the rule as CREATE TABLE would.
func (r *Rule) Definition() string {
	switch r.Code {
	case errs.Check:
		return "CHECK (" + r.Text + ")"
	case errs.Key:
		return "PRIMARY KEY " + List(r.Columns)
	case errs.Unique:
		return "UNIQUE " + List(r.Columns)
	case errs.Reference:
		return fmt.Sprintf("FOREIGN KEY %s REFERENCES %s", List(r.Columns), r.Parent)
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
		parts = append(parts, "NOT NULL "+List(required))
	}
	for _, check := range c.Checks {
		parts = append(parts, check.String())
	}
	return "CheckRows", strings.Join(parts, "; ")
}

// Steps returns the node, unless it has nothing to check.
func (c *CheckRows) Steps() []Node {
	if len(c.NotNull)+len(c.Checks) == 0 {
		return nil
	}
	return []Node{c}
}

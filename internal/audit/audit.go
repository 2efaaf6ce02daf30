// Package audit works out which constraints a commit has to judge.
package audit

import (
	"github.com/penstockdb/penstock/catalog"
)

// Check is a constraint that a commit has to judge on stored rows, because no statement could.
type Check struct {
	Table      *catalog.Table
	Constraint *catalog.Constraint
	Min, Max   bool // which bounds of a cardinality
}

// Owed returns the audits that a transaction owes after its changes, which are in order.
func Owed(c catalog.Catalog, changes []Touch) []Check {
	return audits(c, func(a *Check) bool {
		t, k, owed := a.Table.ID, a.Constraint, false
		for _, change := range changes {
			switch {
			case k.Kind == catalog.Reference && change.Table == t && change.Whole:
				owed = false // these rows found their parents when they came
			case k.Kind == catalog.Reference && change.Table == k.Parent:
				owed = owed || change.Removed
			case k.Kind == catalog.Cardinality && k.Min > 0:
				owed = owed || change.Table == k.Parent && change.Added && !change.SameKeys || change.Table == t && (change.Removed || change.Whole)
			}
		}
		a.Min = true
		return owed
	})
}

// OwedAfterRace returns the further audits owed by a transaction that commits on top of changes
// which it did not see. Each side kept every constraint, so only their meeting can break one.
func OwedAfterRace(c catalog.Catalog, ours, theirs []Touch) []Check {
	we, they := merged(ours), merged(theirs)
	return audits(c, func(a *Check) bool {
		t, k := a.Table.ID, a.Constraint
		meet := func(test func(x, y map[catalog.ID]Touch) bool) bool { return test(we, they) || test(they, we) }
		switch k.Kind {
		case catalog.PrimaryKey, catalog.Unique:
			return we[t].Added && they[t].Added
		case catalog.Reference:
			return meet(func(x, y map[catalog.ID]Touch) bool { return x[t].Added && y[k.Parent].Removed })
		case catalog.Cardinality:
			thins := func(x map[catalog.ID]Touch) bool { return x[k.Parent].Added || x[t].Removed || x[t].Whole }
			a.Max, a.Min = k.Max > 0 && we[t].Added && they[t].Added, k.Min > 0 && thins(we) && thins(they)
			return a.Max || a.Min
		}
		return false
	})
}

func merged(changes []Touch) map[catalog.ID]Touch {
	out := map[catalog.ID]Touch{}
	for _, c := range changes {
		t := out[c.Table]
		out[c.Table] = Touch{Table: c.Table, Added: t.Added || c.Added, Removed: t.Removed || c.Removed, Whole: t.Whole || c.Whole}
	}
	return out
}

func audits(c catalog.Catalog, owed func(*Check) bool) (out []Check) {
	for _, t := range c.Tables() {
		for i := range t.Constraints {
			if a := (Check{Table: t, Constraint: &t.Constraints[i]}); owed(&a) {
				out = append(out, a)
			}
		}
	}
	return out
}

// Touch is what a change did to the rows of a table, as far as constraints care.
type Touch struct {
	Table    catalog.ID
	Added    bool
	Removed  bool // a primary key, or an edge of some row, may be gone
	SameKeys bool // each added row took the place of one with its primary key
	Whole    bool // every row that the table now has was checked by this change
}

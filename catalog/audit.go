package catalog

// Audit is a constraint that a commit has to judge on stored rows, because no statement could.
type Audit struct {
	Table      *Table
	Constraint *Constraint
	Min, Max   bool // which bounds of a cardinality
}

// Owed returns the audits that a transaction owes after its changes, which are in order.
func (c Catalog) Owed(changes []Touch) []Audit {
	return c.audits(func(a *Audit) bool {
		t, k, owed := a.Table.ID, a.Constraint, false
		for _, change := range changes {
			switch {
			case k.Kind == Reference && change.Table == t && change.Whole:
				owed = false // these rows found their parents when they came
			case k.Kind == Reference && change.Table == k.Parent:
				owed = owed || change.Removed
			case k.Kind == Cardinality && k.Min > 0:
				owed = owed || change.Table == k.Parent && change.Added && !change.SameKeys || change.Table == t && (change.Removed || change.Whole)
			}
		}
		a.Min = true
		return owed
	})
}

// OwedAfterRace returns the further audits owed by a transaction that commits on top of changes
// which it did not see. Each side kept every constraint, so only their meeting can break one.
func (c Catalog) OwedAfterRace(ours, theirs []Touch) []Audit {
	we, they := merged(ours), merged(theirs)
	return c.audits(func(a *Audit) bool {
		t, k := a.Table.ID, a.Constraint
		meet := func(test func(x, y map[ID]Touch) bool) bool { return test(we, they) || test(they, we) }
		switch k.Kind {
		case PrimaryKey, Unique:
			return we[t].Added && they[t].Added
		case Reference:
			return meet(func(x, y map[ID]Touch) bool { return x[t].Added && y[k.Parent].Removed })
		case Cardinality:
			thins := func(x map[ID]Touch) bool { return x[k.Parent].Added || x[t].Removed || x[t].Whole }
			a.Max, a.Min = k.Max > 0 && we[t].Added && they[t].Added, k.Min > 0 && thins(we) && thins(they)
			return a.Max || a.Min
		}
		return false
	})
}

func merged(changes []Touch) map[ID]Touch {
	out := map[ID]Touch{}
	for _, c := range changes {
		t := out[c.Table]
		out[c.Table] = Touch{Table: c.Table, Added: t.Added || c.Added, Removed: t.Removed || c.Removed, Whole: t.Whole || c.Whole}
	}
	return out
}

func (c Catalog) audits(owed func(*Audit) bool) (out []Audit) {
	for _, t := range c.tables {
		for i := range t.Constraints {
			if a := (Audit{Table: t, Constraint: &t.Constraints[i]}); owed(&a) {
				out = append(out, a)
			}
		}
	}
	return out
}

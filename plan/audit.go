package plan

import "github.com/penstockdb/penstock/catalog"

// BindAudit plans the judging of constraints on stored rows. A key can clash only among the
// segments that were added after version since.
func BindAudit(audits []catalog.Audit, since int64, env Env) (*Plan, error) {
	b := &binder{Env: env, plan: &Plan{Statement: "COMMIT"}}
	for _, a := range audits {
		if err := b.audit(a, since); err != nil {
			return nil, err
		}
	}
	return b.plan, nil
}

func (b *binder) audit(a catalog.Audit, since int64) error {
	t, k := a.Table, a.Constraint
	rule, scan, own := b.constraintRule(t, k), &Scan{Table: t}, &KeySet{Table: t, Columns: k.Columns}
	var parents *KeySet
	if parent := b.parentOf(t, k); parent != nil {
		parents = &KeySet{Table: parent, Columns: parent.Key()}
	}
	var checks []KeyCheck
	switch k.Kind {
	case catalog.Reference:
		checks = append(checks, KeyCheck{rule, own, parents, 1})
	case catalog.Cardinality:
		if a.Max {
			checks = append(checks, KeyCheck{rule, own, nil, k.Max})
		}
		if proved, err := b.minimumFollows(t, k); err != nil {
			return err
		} else if a.Min && !proved {
			checks = append(checks, KeyCheck{rule, parents, own, k.Min})
		} else {
			parents = nil
		}
	default:
		scan.After, checks = since, append(checks, KeyCheck{rule, own, nil, 1})
	}
	if checks == nil {
		return nil
	}
	workers, err := b.scanKeys(scan, own)
	if err == nil && parents != nil {
		var more int
		more, err = b.scanKeys(&Scan{Table: parents.Table}, parents)
		workers = max(workers, more)
	}
	b.validate(workers, checks)
	return err
}

// minimumFollows proves a minimum cardinality by counting. Every edge leaves some row and none has
// more than the maximum, so if the edges are as many as that allows, each row has the maximum.
func (b *binder) minimumFollows(t *catalog.Table, k *catalog.Constraint) (bool, error) {
	edges, err := b.Extent(t)
	if err != nil {
		return false, err
	}
	nodes, err := b.Extent(b.Catalog().ByID(k.Parent))
	return nodes.Rows == 0 || k.Max > 0 && edges.Rows == k.Max*nodes.Rows, err
}

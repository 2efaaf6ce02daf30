package plan

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/contents"
	"github.com/penstockdb/penstock/internal/physical"
)

// keyPlan is the sets and checks of a write, as its constraints add to them.
type keyPlan struct {
	own        keySets // take the stored rows as well as the new
	indexed    keySets // parents that are probed as the rows come
	later      keySets // parents that are read after the rows, for just their keys
	collect    physical.CollectKeys
	references physical.CheckReferences
	checks     []physical.KeyCheck
}

func (p *keyPlan) sinks() (sinks []physical.Node) {
	if p.references.References != nil {
		sinks = append(sinks, &p.references)
	}
	if p.collect.Uses != nil {
		sinks = append(sinks, &p.collect)
	}
	return sinks
}

func (p *keyPlan) ownSet(t *catalog.Table, columns []catalog.ColumnID) *physical.KeySet {
	set, fresh := p.own.of(t, columns)
	if fresh {
		p.collect.Uses = append(p.collect.Uses, physical.KeyUse{Set: set, Positions: t.Positions(columns)})
	}
	return set
}

// planKeys leaves out the constraints on columns that the write does not change, since the rows
// kept those before.
func (b *binder) planKeys(w *write) (*keyPlan, error) {
	p, t := &keyPlan{collect: physical.CollectKeys{New: true}}, w.table
	for i := range t.Constraints {
		switch k := &t.Constraints[i]; {
		case !w.changes(k.Columns), w.skips != nil && w.skips(k):
		case k.Kind == catalog.PrimaryKey, k.Kind == catalog.Unique, k.Kind == catalog.Cardinality && k.Max > 0:
			p.checks = append(p.checks, physical.KeyCheck{Rule: b.constraintRule(t, k), Keys: p.ownSet(t, k.Columns), Bound: max(1, k.Max)})
		case k.Kind == catalog.Reference:
			if err := b.planReference(p, w, k); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func (b *binder) planReference(p *keyPlan, w *write, k *catalog.Constraint) error {
	// An index of a large parent costs more than a few rows can repay.
	const largeParent, parentsPerRow = 1 << 16, 64
	// Each task of a divided load would read again a parent whose index may not fit in memory.
	const indexShare = 128
	t, parent, rule := w.table, b.Catalog().ByID(k.Parent), b.constraintRule(w.table, k)
	children := physical.KeyUse{Set: &physical.KeySet{Table: t, Columns: k.Columns}, Positions: t.Positions(k.Columns)}
	check := physical.KeyCheck{Rule: rule, Keys: children.Set, Bound: 1}
	parents, err := b.Extent(parent)
	switch {
	case err != nil:
	case parent == t:
		// A row may name a parent that comes after it, so this waits for the whole input.
		rule.Tier, check.In = 1, p.ownSet(t, t.Key())
		p.collect.Uses = append(p.collect.Uses, children)
	case parents.Rows > largeParent && w.rows < parents.Rows/parentsPerRow, b.Cluster != nil && parents.Rows > b.MemoryLimit/indexShare:
		check.In, _ = p.later.of(parent, parent.Key())
		p.collect.Uses = append(p.collect.Uses, children)
	default:
		check.In, err = b.indexParent(p, parent)
		p.references.References = append(p.references.References, physical.Reference{Rule: rule, KeyUse: children, Parents: check.In})
	}
	p.checks = append(p.checks, check)
	return err
}

func (b *binder) indexParent(p *keyPlan, parent *catalog.Table) (*physical.KeySet, error) {
	set, fresh := p.indexed.of(parent, parent.Key())
	if !fresh {
		return set, nil
	}
	set.Indexed = true
	workers, err := b.scanKeys(&physical.Scan{Table: parent, Unless: set}, set)
	b.add(workers, &physical.KeyShards{Sets: []*physical.KeySet{set}}, nil, &physical.IndexKeys{Set: set})
	return set, err
}

// scanStored adds the pipelines that gather the stored keys which the new ones could meet. It returns
// the most workers that filled any set.
func (b *binder) scanStored(p *keyPlan, w *write, stored contents.Extent) (workers int, _ error) {
	workers = w.input.workers
	scans := mapped(p.later, func(set *physical.KeySet) keySets { return keySets{set} })
	if p.own != nil && stored.Rows > 0 && w.kind != physical.Overwrite {
		scans = append(scans, p.own)
	}
	for _, sets := range scans {
		scan := &physical.Scan{Table: sets[0].Table}
		if scan.Table == w.table {
			scan.Without = w.removal
		}
		for _, c := range p.checks {
			filled := c.Keys
			if c.In != nil {
				filled = c.In
			}
			if slices.Contains(sets, filled) {
				c.Keys.Bounded, filled.Meets = true, append(filled.Meets, c.Keys)
				scan.Near = append(scan.Near, physical.Near{Set: c.Keys, Column: scan.Table.Pick(filled.Columns)[0]})
			}
		}
		scanning, err := b.scanKeys(scan, sets...)
		if err != nil {
			return 0, err
		}
		workers = max(workers, scanning)
	}
	return workers, nil
}

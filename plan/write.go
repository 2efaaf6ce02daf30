package plan

import (
	"fmt"

	"github.com/penstockdb/penstock/catalog"
)

// StageFiles encodes its rows into files that no manifest names yet. They come in the order of
// their partitions, and each partition's rows of one slice become a row group.
type StageFiles struct {
	Table       *catalog.Table
	Levels      []int // where a batch has the value of each level
	TargetBytes int64
}

// Describe implements Node.
func (s *StageFiles) Describe() (name, detail string) {
	return "StageFiles", s.Table.Name + " as Parquet"
}

// Publish makes the staged files durable, and hands them to the transaction.
type Publish struct {
	Table    *catalog.Table
	Replace  bool
	AtCommit []*Rule // what the commit will have to judge
}

// Describe implements Node.
func (p *Publish) Describe() (name, detail string) {
	detail = "append to " + p.Table.Name
	if p.Replace {
		detail = "replace the rows of " + p.Table.Name
	}
	for _, r := range p.AtCommit {
		detail += fmt.Sprintf("; at commit %s", r)
	}
	return "Publish", detail
}

// write is new rows on their way into a table. Every statement that adds rows takes this one path.
type write struct {
	table   *catalog.Table
	replace bool
	workers int
	source  Node // of all the table's columns
	checks  *CheckRows
}

// keyPlan is the sets and checks of a write, as its constraints add to them.
type keyPlan struct {
	own        keySets // take the stored rows as well as the new
	parents    keySets
	collect    CollectKeys
	references CheckReferences
	checks     []KeyCheck
}

func (b *binder) write(w write) error {
	t, keys := w.table, &keyPlan{collect: CollectKeys{New: true}}
	stored, err := b.Extent(t)
	if err != nil {
		return err
	}
	for _, k := range t.Constraints {
		if err := b.planKeys(keys, t, &k); err != nil {
			return err
		}
	}

	var sinks []Node
	transforms := w.checks.steps()
	if keys.references.References != nil {
		sinks = append(sinks, &keys.references)
	}
	if keys.collect.Uses != nil {
		sinks = append(sinks, &keys.collect)
	}
	order, stage := b.arrange(t)
	if order.partition != nil {
		transforms = append(transforms, order.partition)
	}
	if scheme := t.Scheme(); scheme.Fixed() == 0 {
		sinks = append(sinks, &LimitPartitions{t, stage.Levels})
	}
	if order.sort != nil {
		sinks = append(sinks, order.sort)
	} else {
		sinks = append(sinks, stage)
	}
	b.add(w.workers, w.source, transforms, sinks...).Main = true

	workers := w.workers
	if keys.own != nil && stored.Rows > 0 && !w.replace {
		scan := &Scan{Table: t}
		for _, c := range keys.checks {
			if own := c.Keys; c.In == nil || c.In.Table == t {
				if own.Bounded = true; c.In != nil {
					own = c.In
				}
				scan.Near = append(scan.Near, Near{c.Keys, t.Pick(own.Columns)[0]})
			}
		}
		scanning, err := b.scanKeys(scan, keys.own...)
		if err != nil {
			return err
		}
		workers = max(workers, scanning)
	}
	publish := &Publish{Table: t, Replace: w.replace}
	for _, a := range b.Catalog().Owed([]catalog.Touch{{Table: t.ID, Added: true, Removed: w.replace && stored.Rows > 0, Whole: w.replace}}) {
		publish.AtCommit = append(publish.AtCommit, b.constraintRule(a.Table, a.Constraint))
	}
	if order.sort == nil {
		b.validate(workers, keys.checks, publish)
	} else {
		b.validate(workers, keys.checks)
		b.add(w.workers, order.sort, nil, stage, publish)
	}
	return nil
}

func (p *keyPlan) ownSet(t *catalog.Table, columns []catalog.ColumnID) *KeySet {
	set, fresh := p.own.of(t, columns)
	if fresh {
		p.collect.Uses = append(p.collect.Uses, KeyUse{set, t.Positions(columns)})
	}
	return set
}

func (b *binder) planKeys(p *keyPlan, t *catalog.Table, k *catalog.Constraint) error {
	rule := b.constraintRule(t, k)
	switch {
	case k.Kind == catalog.PrimaryKey, k.Kind == catalog.Unique, k.Kind == catalog.Cardinality && k.Max > 0:
		p.checks = append(p.checks, KeyCheck{Rule: rule, Keys: p.ownSet(t, k.Columns), Bound: max(1, k.Max)})
	case k.Kind == catalog.Reference:
		children := KeyUse{&KeySet{Table: t, Columns: k.Columns}, t.Positions(k.Columns)}
		check := KeyCheck{Rule: rule, Keys: children.Set, Bound: 1}
		if k.Parent == t.ID {
			// A row may name a parent that comes after it, so this waits for the whole input.
			rule.Tier, check.In = 1, p.ownSet(t, t.Key())
			p.collect.Uses = append(p.collect.Uses, children)
		} else {
			var err error
			if check.In, err = b.indexParent(p, b.Catalog().ByID(k.Parent)); err != nil {
				return err
			}
			p.references.References = append(p.references.References, Reference{rule, children, check.In})
		}
		p.checks = append(p.checks, check)
	}
	return nil
}

func (b *binder) indexParent(p *keyPlan, parent *catalog.Table) (*KeySet, error) {
	set, fresh := p.parents.of(parent, parent.Key())
	if !fresh {
		return set, nil
	}
	set.Indexed = true
	workers, err := b.scanKeys(&Scan{Table: parent, Unless: set}, set)
	b.add(workers, &KeyShards{[]*KeySet{set}}, nil, &IndexKeys{set})
	return set, err
}

package operators

import (
	"fmt"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// checkReferences probes the parents that have an index, and collects the keys for the others.
type checkReferences struct {
	*collectKeys
	probes  []probe
	verdict *verdict
}

type probe struct {
	physical.Reference
	layout keys.Layout
	index  *keys.Index
}

func newCheckReferences(r *run, node *physical.CheckReferences) *checkReferences {
	c, unindexed := &checkReferences{verdict: &r.verdict}, &physical.CollectKeys{New: true}
	for _, ref := range node.References {
		if parents := r.set(ref.Parents); parents.index != nil {
			c.probes = append(c.probes, probe{ref, r.set(ref.Set).Layout, &parents.index.Index})
		} else {
			unindexed.Uses = append(unindexed.Uses, ref.KeyUse)
		}
	}
	c.collectKeys = newCollectKeys(r, unindexed)
	return c
}

type probePart struct {
	*collectPart
	sink *checkReferences
}

func (c *checkReferences) Part(t *exec.Task) exec.Part { return probePart{c.part(t), c} }

func (p probePart) Push(t *exec.Task, b *vec.Batch) error {
	for _, probe := range p.sink.probes {
		p.local.keys.Encode(b, probe.Positions, probe.layout)
		p.sink.verdict.reportRows(t, probe.Rule, probe.index.Missing(&p.local.keys), func(row int) *errs.Error {
			return noParent(probe.Rule, valuesAt(b, probe.Positions, row))
		})
	}
	return p.collectPart.Push(t, b)
}

func noParent(rule *physical.Rule, key []types.Value) *errs.Error {
	hint := fmt.Sprintf("correct the value, or load that row into %s first", rule.Parent)
	if rule.Parent == rule.Table {
		hint = "correct the value, or add that row"
	}
	return broken(rule, key, "is not a key of table "+rule.Parent, hint)
}

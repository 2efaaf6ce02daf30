package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/physical"
)

// markReplaced judges one share of the primary keys a slice. Stored rows come first, so one that a
// new row replaces is the first holder of a repeated key.
type markReplaced struct {
	idle
	run    *run
	set    *keys.Set
	shards *keyShards
}

func newMarkReplaced(r *run, node *physical.MarkReplaced, shards *keyShards) *markReplaced {
	r.ledger.startRound(node.Round)
	r.ledger.out.DropStored()
	return &markReplaced{run: r, set: &r.set(node.Keys).Set, shards: shards}
}

// Part returns the sink itself: marks go to the ledger, so parts need no state.
func (m *markReplaced) Part(*exec.Task) exec.Part { return m }

func (m *markReplaced) Seal(t *exec.Task) error {
	ledger := m.run.ledger
	return m.run.judge(t).Repeated(m.set, &ledger.out, m.shards.share(t), 1, func(o *keys.Offence) {
		if !o.First.New {
			ledger.replace(t, o.First)
		}
	})
}

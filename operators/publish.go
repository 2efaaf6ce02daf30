package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/storage"
)

// publish comes after validate, so its Finish runs only if every check passed.
type publish struct {
	idle
	*physical.Publish
	run *run
}

func (*publish) Part(*exec.Task) exec.Part { return idle{} }

func (p *publish) Finish(t *exec.Task) error {
	r, change := p.run, &storage.Change{Kind: changeKinds[p.Kind], Table: p.Table, Add: p.run.staged, KeepsKeys: p.KeepsKeys}
	added, removed := storage.ExtentOf(change.Add).Rows, int64(0)
	if removal := r.removal(p.Removal); removal != nil {
		change.Swaps, removed = removal.swaps, removal.rows
	}
	countFiles(t, change.Add)
	// Of the rows that a write removes, either all come back or none does.
	replaced := min(added, removed)
	if !p.Aside {
		r.result.Changed = &physical.RowCounts{Table: p.Table.Name, Inserted: added - replaced, Updated: replaced, Deleted: removed - replaced}
	}
	if added+removed == 0 && (r.result.Load == nil || p.Aside) {
		return nil
	}
	r.change(change)
	return r.Stage.Sync()
}

var changeKinds = map[physical.WriteKind]storage.Kind{
	physical.Append: storage.Append, physical.Overwrite: storage.Overwrite, physical.Merge: storage.Merge, physical.Update: storage.Update, physical.Delete: storage.Delete,
}

// countFiles adds new files to an operator's metrics.
func countFiles(t *exec.Task, segments []storage.Segment) {
	t.Produced(0)
	for i := range segments {
		t.Produced(segments[i].Rows)
		t.Count("files", 1)
		t.Count("bytes", segments[i].Bytes)
	}
}

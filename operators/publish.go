package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// publish comes after validate, so its Finish runs only if every check passed.
type publish struct {
	idle
	*plan.Publish
	run *run
}

func (*publish) Part(*exec.Task) exec.Part { return idle{} }

func (p *publish) Finish(t *exec.Task) error {
	change := &storage.Change{Kind: storage.Append, Table: p.Table, Add: p.run.staged}
	if p.Replace {
		change.Kind = storage.Overwrite
	}
	countFiles(t, change.Add)
	p.run.result.Changes = append(p.run.result.Changes, change)
	return p.run.Stage.Sync()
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

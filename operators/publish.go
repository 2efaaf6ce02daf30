package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// publish follows validate in its pipeline, so its Finish runs only if every check passed.
type publish struct {
	idle
	*plan.Publish
	run *run
}

func (*publish) Part(*exec.Task) exec.Part { return idle{} }

func (p *publish) Finish(t *exec.Task) error {
	change := &storage.Change{Table: p.Table, Replace: p.Replace, Add: p.run.staged.segments}
	t.Produced(0)
	for _, s := range change.Add {
		t.Produced(s.Rows)
		t.Count("files", 1)
		t.Count("bytes", s.Bytes)
	}
	p.run.result.Changes = append(p.run.result.Changes, change)
	return p.run.Stage.Sync()
}

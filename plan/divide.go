package plan

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/physical"
)

// Cluster says that other machines can run tasks of a statement.
type Cluster struct {
	// Obstacle, if set, is why they cannot this time.
	Obstacle string
	// Inputs is set where a task is bound: it has the windows that the task reads, as the client mapped them.
	Inputs []physical.CSVInput
}

// takeInputs gives a task's source the inputs that its client has opened.
func (b *binder) takeInputs(source *physical.CSVSource, o *loadOptions) (err error) {
	source.Inputs = slices.Clone(b.Cluster.Inputs)
	for i := range source.Inputs {
		if in := &source.Inputs[i]; in.Window.To == 0 { // a whole file may be a stream
			if in.File, err = b.Inputs.Identify(in.File, o.encoding); err != nil {
				return err
			}
		}
	}
	source.Defaults, err = b.defaults(source.Table)
	return err
}

// divide shares the plan among machines, or warns that it runs here.
func (b *binder) divide(s *ast.Statement) {
	if b.Cluster == nil || s.Load == nil && s.Compact == nil {
		return
	}
	switch obstacle := b.obstacle(s); {
	case obstacle != "":
		b.warn("%s runs locally, because %s", b.plan.Statement, obstacle)
	case s.Load != nil:
		b.divideLoad()
	case b.plan.Compaction.Inputs().Files > 0:
		b.plan.Division = &physical.Division{}
	}
}

func (b *binder) obstacle(s *ast.Statement) string {
	p := b.plan
	switch {
	case b.Cluster.Obstacle != "":
		return b.Cluster.Obstacle
	case s.Compact != nil && p.Compaction.Table.Kind == catalog.External:
		return "an external table is committed partition by partition"
	case s.Compact != nil:
		return ""
	case s.Load.Parquet:
		return "only CSV is divided"
	case p.Ledger != nil:
		return "REJECTS and CHECK ONLY gather their faults in one place"
	case p.Create != nil:
		return "MODE CREATE is not divided"
	}
	source := p.Pipelines[slices.IndexFunc(p.Pipelines, func(p physical.Pipeline) bool { return p.Main })].Source
	switch csv, ok := source.(*physical.CSVSource); {
	case !ok || p.Publish().Kind == physical.Merge:
		return "MODE MERGE is not divided"
	case csv.Table.OrderBy != nil:
		return "the table's ORDER BY sorts all the rows at once"
	case slices.ContainsFunc(csv.Inputs, func(in physical.CSVInput) bool { return in.Pipe }):
		return "no other machine can read a pipe"
	}
	return ""
}

// divideLoad gives each pipeline its role, and moves the verdict and Publish to one of the client's own.
func (b *binder) divideLoad() {
	p, d := b.plan, &physical.Division{}
	publish, last := p.Publish(), &p.Pipelines[len(p.Pipelines)-1]
	last.Sinks = last.Sinks[:len(last.Sinks)-1]
	for i := range p.Pipelines {
		pipeline := &p.Pipelines[i]
		pipeline.Role = physical.ByRange
		switch source := pipeline.Source.(type) {
		case *physical.CSVSource:
			d.Source = source
		case *physical.Scan:
			if d.Source != nil {
				pipeline.Role = physical.ByStored
			}
		case *physical.KeyShards:
			if d.Source != nil {
				pipeline.Role = physical.ByShard
				d.Sets = slices.DeleteFunc(slices.Clone(source.Sets), func(s *physical.KeySet) bool { return slices.Contains(source.Standby, s) })
			}
		}
	}
	for _, set := range d.Sets {
		set.Meets = nil // no one task has all the new keys
	}
	b.add(1, &physical.KeyShards{}, nil, &physical.Validate{}, publish)
	p.Division = d
}

package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/keys"
)

// shardingPart turns a slice into runs of a set with payloads: the rows of a join, or the states
// of groups. It has its worker's collector until Seal.
type shardingPart struct {
	idle
	set       *keys.Set
	collector *keys.Collector
	runs      []*keys.Run
}

func newShardingPart(set *keys.Set, collector *keys.Collector) shardingPart {
	collector.Reset()
	return shardingPart{set: set, collector: collector}
}

// runBytes is how much a part gathers before it gives that up as a run, which may spill. A join can
// make any number of rows of a slice, so no part may wait for the end of its own.
func (r *run) runBytes() int64 { return max(64<<10, r.SliceBytes/2) }

func (p *shardingPart) Seal(t *exec.Task) error {
	run, err := p.collector.Seal(p.set, keys.Position{}, t.Mem)
	p.collector.Reset()
	p.runs = append(p.runs, run)
	return err
}

func (p *shardingPart) Merge(*exec.Task) error {
	for _, run := range p.runs {
		p.set.Append(run)
	}
	return nil
}

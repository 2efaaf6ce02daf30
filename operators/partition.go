package operators

import (
	"hash/maphash"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
)

// partition passes each batch on with a column more for each of its levels.
type partition struct{ *physical.Partition }

type partitioner struct {
	levels []*vec.Vector
	out    vec.Batch
}

func (p partition) Apply(t *exec.Task, b *vec.Batch, push exec.Push) error {
	local := exec.Local(t, func() *partitioner {
		local := &partitioner{}
		for _, l := range p.Levels {
			local.levels = append(local.levels, vec.New(l.Type))
		}
		return local
	})
	local.out = vec.Batch{Rows: b.Rows, Columns: append(local.out.Columns[:0], b.Columns...)}
	for i := range p.Levels {
		l := &p.Levels[i]
		local.out.Columns = append(local.out.Columns, l.Apply(b.Columns[l.Position], local.levels[i]))
	}
	return push(&local.out)
}

var hashSeed = maphash.MakeSeed()

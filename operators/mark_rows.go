package operators

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/vec"
)

// markRows is its own part, since marks come out the same in any order.
type markRows struct {
	idle
	column  int
	removal *removal
}

func (m *markRows) Part(*exec.Task) exec.Part { return m }

func (m *markRows) Push(t *exec.Task, b *vec.Batch) error {
	r := m.removal
	r.mu.Lock()
	defer r.mu.Unlock()
	var group *marks
	slice, grown := int64(-1), 0
	for _, id := range vec.Values[int64](b.Columns[m.column]) {
		if id>>rowIDBits != slice {
			slice = id >> rowIDBits
			g := r.scanned[slice][0]
			if group = r.of(g); group == nil {
				group = &marks{}
				r.groups[groupName{g.segment.Path, g.index}] = group
			}
		}
		row := int(uint32(id))
		for ; 8*len(group.bits) <= row; grown++ {
			group.bits = append(group.bits, 0)
		}
		bitutil.SetBit(group.bits, row)
		group.rows++
	}
	r.rows += int64(b.Rows)
	return t.Mem.Reserve(int64(grown))
}

package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// count is the breaker behind count(*).
type count struct{ rows int64 }

type countPart struct {
	idle
	sink *count
	rows int64
}

func (c *count) Part(*exec.Task) exec.Part { return &countPart{sink: c} }

func (p *countPart) Push(_ *exec.Task, b *vec.Batch) error {
	p.rows += int64(b.Rows)
	return nil
}

func (p *countPart) Merge(*exec.Task) error {
	p.sink.rows += p.rows
	return nil
}

func (*count) Finish(t *exec.Task) error {
	t.Produced(1)
	return nil
}

func (*count) Slices(*exec.Task) (int, error) { return 1, nil }

func (c *count) Read(_ *exec.Task, push exec.Push) error {
	b := vec.NewBatch([]types.Type{types.Of(types.BigInt)})
	b.Append(types.IntValue(types.BigInt, c.rows))
	return push(b)
}

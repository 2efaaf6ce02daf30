package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
)

// project computes columns. Like filter, it passes the rows before the first that fails.
type project struct{ *physical.Project }

type projector struct {
	columns []*expr.Evaluator
	out     vec.Batch
}

func (p project) Apply(t *exec.Task, b *vec.Batch, push exec.Push) error {
	local := exec.Local(t, func() *projector {
		local := &projector{}
		for _, e := range p.Columns {
			local.columns = append(local.columns, e.Evaluator())
		}
		return local
	})
	local.out = vec.Batch{Rows: b.Rows, Columns: local.out.Columns[:0]}
	var size int64
	for i, column := range local.columns {
		v, failure := column.Eval(b)
		if failure != nil {
			if failure.Row > 0 {
				if err := p.Apply(t, b.Copy(0, failure.Row), push); err != nil {
					return err
				}
			}
			if p.Into != nil {
				return physical.InColumn(failure.Err, p.Into, i)
			}
			return failure.Err
		}
		local.out.Columns, size = append(local.out.Columns, v), size+column.Size()
	}
	if err := t.Scratch(size); err != nil {
		return err
	}
	return push(&local.out)
}
